"""Tells a recompressed picture from a changed one.

Compression spreads a little error everywhere, while a changed figure or a tick is a large error in one place. So
the worst place decides, never a mean. A perceptual hash would miss such a change altogether.
"""

import io

import numpy as np
from PIL import Image, ImageFilter

MAX_SIDE = 1200

_BRIGHTNESS_LIMITS = ((1, 28), (4, 12))
"""Radius of a blur in pixels, and the difference that may remain after it, of 255."""
_COLOUR_LIMITS = ((2, 48), (8, 18))
_TILE = 8
_EDGE = 60
_MARGIN = 38
"""By how much the worst place may exceed the noise at edges; by less where there is hardly any noise."""


def packed(picture: Image.Image) -> bytes:
    scale = min(1, MAX_SIDE / max(picture.size))
    size = (max(round(picture.width * scale), 1), max(round(picture.height * scale), 1))
    buffer = io.BytesIO()
    picture.resize(size, Image.Resampling.BOX).save(buffer, "JPEG", quality=93, subsampling=0)
    return buffer.getvalue()


def alike(a: bytes, b: bytes) -> bool:
    one, other = (Image.open(io.BytesIO(each)).convert("YCbCr") for each in (a, b))
    # A copy with less resolution may have lost the very detail that differs.
    if one.size != other.size:
        return False
    first, second = np.asarray(one, np.int16), np.asarray(other, np.int16)
    brightness, blue, red = np.moveaxis(first - second, 2, 0)
    if _stands_out(np.abs(brightness), first[..., 0] + second[..., 0]):
        return False
    planes = ((brightness, _BRIGHTNESS_LIMITS), (blue, _COLOUR_LIMITS), (red, _COLOUR_LIMITS))
    return all(_worst(plane, radius) <= limit for plane, limits in planes for radius, limit in limits)


def _stands_out(difference: np.ndarray, brightness: np.ndarray) -> bool:
    """Whether one place differs far more than compression has made the picture's other edges differ."""
    errors, levels = _tiles(difference).max(axis=(1, 3)), _tiles(brightness)
    at_edges = errors[np.ptp(levels, axis=(1, 3)) > _EDGE]
    noise = float(np.percentile(at_edges, 90)) if at_edges.size else float(np.percentile(errors, 90))
    return bool(errors.max() > noise + min(_MARGIN, 8 + 3 * noise))


def _tiles(plane: np.ndarray) -> np.ndarray:
    padded = np.pad(plane, [(0, -side % _TILE) for side in plane.shape], mode="edge")
    return padded.reshape(len(padded) // _TILE, _TILE, -1, _TILE)


def _worst(difference: np.ndarray, radius: int) -> int:
    """The parts above and below zero are blurred alike, so that the result is symmetric."""
    above, below = (
        np.asarray(Image.fromarray(part.clip(0).astype(np.uint8)).filter(ImageFilter.BoxBlur(radius)), np.int16)
        for part in (difference, -difference)
    )
    return int(np.abs(above - below).max())
