"""Tells a picture that was compressed or drawn again from one that was changed.

Those spread a little error everywhere, while a changed figure or a tick is a large error in one place. So the worst
place decides, never a mean. A perceptual hash would miss such a change altogether.
"""

import io
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from dedup_assets.formats.image.reader import FORMATS, MAX_PIXELS, on_white

LEAST_RESOLUTION = 140 / 72
"""Pixels a point. A picture that was scaled down further may have lost the very detail that differs."""

_BLURS = (((4, 12),), ((2, 48), (8, 18)), ((2, 48), (8, 18)))
"""For brightness and the two planes of colour: the radius of a blur, and the difference that may remain, of 255."""
_FINE_BLUR, _FINE_LIMIT = 0.7, 26
"""The same for a blur that leaves a full stop standing. The limit is lower where the picture has little noise."""
_TILE, _EDGE = 8, 60
_TINT = 10
_NEIGHBOURS = np.ones((3, 3), np.uint8)

Point = tuple[int, int]
"""A column and a row of pixels."""

cv2.setNumThreads(1)  # Each core has a worker of its own.


class Tolerance(NamedTuple):
    flat: int
    """Levels by which two renderings may differ anywhere."""
    at_edges: float
    """The share of the contrast by which they may differ besides, where both have an edge."""


def pictures_alike(first: bytes, second: bytes, width: float) -> bool:
    """Whether two stored pictures, shown `width` points wide, are alike. False if one cannot be decoded."""
    try:
        files = [Image.open(io.BytesIO(each), formats=(*FORMATS, "PPM")) for each in (first, second)]
        small, large = sorted(files, key=lambda each: each.width)
        if large.width * large.height > 4 * MAX_PIXELS or any(getattr(each, "n_frames", 1) > 1 for each in files):
            return False
        if large.width > small.width + 1 and small.width < LEAST_RESOLUTION * width:
            return False
        if any(each.mode.startswith(("I", "F")) for each in files):  # Converting would cut off their levels.
            return False
        pixels = [np.asarray(on_white(each).resize(small.size, Image.Resampling.BOX)) for each in files]
    except (OSError, ValueError, SyntaxError, EOFError):
        return False
    return change_in_picture(pixels[0], pixels[1]) is None


def change_in_picture(first: np.ndarray, second: np.ndarray) -> Point | None:
    """Where two RGB pictures of one size differ by more than compression explains."""
    if np.array_equal(first, second):
        return None
    one, other = (cv2.cvtColor(each, cv2.COLOR_RGB2YCrCb).astype(np.int16) for each in (first, second))
    brightness = one[..., 0] + other[..., 0]
    planes = [_without_tint(plane, brightness >> 5) for plane in cv2.split(one - other)]
    for plane, blurs in zip(planes, _BLURS, strict=True):
        for radius, limit in blurs:
            if found := _worst(np.abs(cv2.blur(plane, (2 * radius + 1,) * 2)), limit):
                return found
    error = np.abs(cv2.GaussianBlur(planes[0].astype(np.float32), (0, 0), _FINE_BLUR))
    errors, at_edges = _tiles(error).max(axis=(1, 3)), np.ptp(_tiles(brightness), axis=(1, 3)) > _EDGE
    noise = float(np.percentile(errors[at_edges] if at_edges.any() else errors, 90))
    return _worst(error, min(_FINE_LIMIT, 6 + 2 * noise))


def _without_tint(difference: np.ndarray, tones: np.ndarray) -> np.ndarray:
    """Removes the small shift that another colour profile gives to all pixels of one tone."""
    mean = np.bincount(tones.ravel(), difference.ravel()) / np.bincount(tones.ravel()).clip(1)
    return difference - mean.clip(-_TINT, _TINT).astype(np.int16)[tones]


def change_in_drawing(first: np.ndarray, second: np.ndarray, tolerance: Tolerance) -> Point | None:
    """Where two renderings differ by more than a shift of one pixel explains."""
    if np.array_equal(first, second):
        return None
    low, other_low = cv2.erode(first, _NEIGHBOURS), cv2.erode(second, _NEIGHBOURS)
    high, other_high = cv2.dilate(first, _NEIGHBOURS), cv2.dilate(second, _NEIGHBOURS)
    excess = cv2.max(
        cv2.max(cv2.subtract(first, other_high), cv2.subtract(other_low, first)),
        cv2.max(cv2.subtract(second, high), cv2.subtract(low, second)),
    )
    contrast = cv2.min(cv2.subtract(high, low), cv2.subtract(other_high, other_low))
    return _worst(cv2.addWeighted(excess, 1, contrast, -tolerance.at_edges, 0), tolerance.flat)


def _worst(error: np.ndarray, limit: float) -> Point | None:
    if error.max() <= limit:
        return None
    row, column = np.unravel_index(error.argmax(), error.shape)[:2]
    return int(column), int(row)


def _tiles(plane: np.ndarray) -> np.ndarray:
    padded = np.pad(plane, [(0, -side % _TILE) for side in plane.shape], mode="edge")
    return padded.reshape(len(padded) // _TILE, _TILE, -1, _TILE)
