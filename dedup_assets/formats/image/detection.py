"""Finds the lines of text in a picture, each as four corners, and the direction in which they run."""

import math

import cv2
import numpy as np

from dedup_assets.formats.image import networks

DETECTION_PIXELS = 640_000
"""Lines are found at this area, which is 960 pixels down an A4 page and more down a long receipt."""
MAX_DETECTION_PIXELS = 3_000_000
MIN_LINE_HEIGHT = 11
"""In pixels. Where lines come out lower they run together, so they are looked for again in a larger picture."""
MAX_LINES = 5_000
EDGE_CHANCE, MEAN_CHANCE = 0.3, 0.5
"""How likely to be text the edge of a line is, and its pixels are on average."""
WIDENING = 1.6
"""The network marks only a line's core, which is widened by this many times its area over its perimeter."""


def detect_lines(pixels: np.ndarray) -> np.ndarray:
    """Four corners for each line of text."""
    area = pixels.shape[0] * pixels.shape[1]
    scale = min(2.0, math.sqrt(DETECTION_PIXELS / area))
    corners = _detect_at(pixels, scale)
    if len(corners) and (line_height := _line_height(corners)) * scale < MIN_LINE_HEIGHT:
        larger = min(2.0, math.sqrt(MAX_DETECTION_PIXELS / area), 1.5 * MIN_LINE_HEIGHT / max(line_height, 1))
        if larger > 1.2 * scale:
            return _detect_at(pixels, larger)
    return corners


def _line_height(corners: np.ndarray) -> float:
    """The typical height of a line. Boxes in small print are too tall, so the step between lines counts too."""
    sample = corners[:: len(corners) // 100 + 1]
    distances = np.linalg.norm(sample[:, None] - corners[None], axis=3).min(axis=2)
    steps = np.where(distances > 0, distances, np.inf).min(axis=1)
    return float(min(np.median(steps), np.median(sides_of(corners).min(axis=1))))


def _detect_at(pixels: np.ndarray, scale: float) -> np.ndarray:
    size = np.array(pixels.shape[1::-1])
    searched = np.clip(np.round(size * scale / 32), 1, 256).astype(int) * 32  # the network takes multiples of 32
    small = cv2.resize(pixels, searched.tolist(), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    return _boxes(networks.run(networks.DETECTOR, small)[0]) * (size / searched)


def _boxes(chances: np.ndarray) -> np.ndarray:
    """The corners of each patch of pixels that are likely to be text."""
    marked = cv2.dilate((chances > EDGE_CHANCE).astype(np.uint8), np.ones((2, 2), np.uint8))
    boxes = []
    for outline in cv2.findContours(marked, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        middle, (width, height), angle = core = cv2.minAreaRect(outline)
        if min(width, height) >= 3 and crop(chances, cv2.boxPoints(core)).mean() >= MEAN_CHANCE:
            margins = WIDENING * width * height / (width + height)
            boxes.append(cv2.boxPoints((middle, (width + margins, height + margins), angle)))
    return np.array(boxes[:MAX_LINES], float).reshape(-1, 4, 2)


def sides_of(corners: np.ndarray) -> np.ndarray:
    """The lengths of the two sides that meet in each line's first corner."""
    return np.linalg.norm(corners[:, [1, 3]] - corners[:, [0]], axis=2)


def text_angle(corners: np.ndarray) -> float:
    """The direction in which most of the text runs, in radians; it may be out by half a turn."""
    sides = sides_of(corners)
    weights = np.maximum(sides.max(axis=1) - 2 * sides.min(axis=1), 0)  # a short word points nowhere
    if not weights.any():
        return 0.0
    along = corners[np.arange(len(corners)), np.where(sides.argmax(axis=1), 3, 1)] - corners[:, 0]
    # Doubling makes a direction and its opposite one angle.
    doubled = np.exp(2j * np.arctan2(along[:, 1], along[:, 0]))
    rough = (doubled * weights).sum()
    offsets = np.angle(doubled * rough.conjugate())
    order = np.argsort(offsets)
    shares = np.cumsum(weights[order] ** 2)
    return float(np.angle(rough) + offsets[order[np.searchsorted(shares, shares[-1] / 2)]]) / 2


def rotated(points: np.ndarray, angle: float) -> np.ndarray:
    cos, sin = math.cos(angle), math.sin(angle)
    return points @ np.array([[cos, -sin], [sin, cos]])


def from_top_left(corners: np.ndarray, angle: float) -> np.ndarray:
    """The same corners, clockwise from the one that is top left when the page is upright."""
    first = rotated(corners, angle).sum(axis=2).argmin(axis=1)
    return corners[np.arange(len(corners))[:, None], (first[:, None] + np.arange(4)) % 4]


def crop(pixels: np.ndarray, corners: np.ndarray) -> np.ndarray:
    """The area between four corners, straightened so that the first is top left."""
    width, height = (max(1, round(side)) for side in sides_of(corners[None])[0])
    target = np.array([[0, 0], [width, 0], [0, height]], np.float32)
    transform = cv2.getAffineTransform(corners[[0, 1, 3]].astype(np.float32), target)
    return cv2.warpAffine(pixels, transform, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE)
