"""Tells a recompressed picture from a changed one.

Compression spreads a little error everywhere, while a changed figure or a tick is a large error in one place. So
the worst place decides, never a mean. A perceptual hash would miss such a change altogether.
"""

import io

import numpy as np
from PIL import Image, ImageFilter

MAX_SIDE = 1200
MAX_ENLARGEMENT = 2.1
"""A copy with less resolution than this may have lost the very detail that differs."""

_BRIGHTNESS_LIMITS = ((0, 44), (1, 22), (4, 9))
"""Radius of a blur in pixels, and the difference that may remain after it, of 255."""
_COLOUR_LIMITS = ((2, 40), (8, 14))


def packed(picture: Image.Image) -> bytes:
    """Halving a picture takes out most of JPEG's noise."""
    scale = min(0.5, MAX_SIDE / max(picture.size))
    size = (max(round(picture.width * scale), 1), max(round(picture.height * scale), 1))
    buffer = io.BytesIO()
    picture.resize(size, Image.Resampling.BOX).save(buffer, "JPEG", quality=93, subsampling=0)
    return buffer.getvalue()


def alike(a: bytes, b: bytes) -> bool:
    one, other = (Image.open(io.BytesIO(each)).convert("YCbCr") for each in (a, b))
    size = (min(one.width, other.width), min(one.height, other.height))
    if max(one.width, other.width) > MAX_ENLARGEMENT * size[0]:
        return False
    first, second = (np.asarray(each.resize(size, Image.Resampling.LANCZOS), np.int16) for each in (one, other))
    brightness, blue, red = np.moveaxis(first - second, 2, 0)
    planes = ((brightness, _BRIGHTNESS_LIMITS), (blue, _COLOUR_LIMITS), (red, _COLOUR_LIMITS))
    return all(_worst(plane, radius) <= limit for plane, limits in planes for radius, limit in limits)


def _worst(difference: np.ndarray, radius: int) -> int:
    """The parts above and below zero are blurred alike, so that the result is symmetric."""
    above, below = (
        np.asarray(Image.fromarray(part.clip(0).astype(np.uint8)).filter(ImageFilter.BoxBlur(radius)), np.int16)
        for part in (difference, -difference)
    )
    return int(np.abs(above - below).max())
