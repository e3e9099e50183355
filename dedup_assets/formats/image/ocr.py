"""Reads the text in a picture with RapidOCR's models: offline, on one thread, and at any angle.

RapidOCR's own pipeline turns each line upright by itself and leaves the boxes where they were. Here the page is
turned instead, once, so that the lines of one printed row share a height.
"""

import math
import re
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple

import cv2
import numpy as np
from PIL import Image
from rapidocr import RapidOCR

from dedup_assets.formats.image.reading_order import OcrLine, blocks_in_order
from dedup_assets.records import Block

DETECTION_PIXELS = 640_000
"""Lines are found at this area, which is 960 pixels down an A4 page and more down a long receipt."""
MAX_DETECTION_PIXELS = 3_000_000
MIN_LINE_HEIGHT = 11
"""In pixels. Where lines come out lower they run together, so they are looked for again in a larger picture."""
MIN_CONFIDENCE = 0.5
HIGH_CONFIDENCE = 0.85
ORIENTATION_LINES = 7
"""So many of the longest lines decide whether the page is upside down."""

SETTINGS = {
    "Global.log_level": "critical",
    "EngineConfig.onnxruntime.intra_op_num_threads": 1,
    "EngineConfig.onnxruntime.inter_op_num_threads": 1,
    # The picture arrives at the size at which it is to be searched.
    "Global.use_preprocess_img": False,
    "Global.use_vertical_padding": False,
    "Det.limit_type": "max",
    "Det.limit_side_len": 100_000,
    "Det.max_candidates": 5_000,
    # Lines are read one by one at their own width: in a batch, most of the work goes into padding.
    "Rec.rec_batch_num": 1,
    "Rec.rec_img_shape": [3, 48, 32],
}

_DATE_BEFORE_TIME = re.compile(r"(?<!\d)(\d{1,2}[./-]\w{1,3}[./-](?:(?:19|20)\d\d|\d\d)|\d{4}-\d\d-\d\d)(?=\d\d?:\d\d)")


class OcrPage(NamedTuple):
    blocks: list[Block]
    size: tuple[int, int]
    """Width and height in points, upright."""


def read_picture(picture: Image.Image, page: int, points_per_pixel: float) -> OcrPage:
    """The text of an RGB picture, with boxes on the page turned upright and straight."""
    pixels = cv2.cvtColor(np.asarray(picture), cv2.COLOR_RGB2BGR)
    corners = _detect_lines(pixels)
    angle = _text_angle(corners)
    if _upside_down(pixels, _from_top_left(corners, angle)):
        angle += math.pi
    corners = _from_top_left(corners, angle)
    size = np.array(picture.size[::-1] if round(angle / (math.pi / 2)) % 2 else picture.size)
    upright = (_rotated(corners - np.array(picture.size) / 2, angle) + size / 2) * points_per_pixel
    lines = []
    for found, placed in zip(corners, upright, strict=True):
        text, confidence = _read_line(_crop(pixels, found))
        if text and confidence >= MIN_CONFIDENCE:
            lines.append(_line(text, confidence, placed))
    width, height = (max(1, round(side * points_per_pixel)) for side in size)
    return OcrPage(blocks_in_order(lines, page), (width, height))


@cache
def _engine() -> Callable[..., Any]:
    """RapidOCR, which is called for one step at a time. The type of its result depends on the step."""
    cv2.setNumThreads(1)
    return RapidOCR(params=SETTINGS)


def _detect_lines(pixels: np.ndarray) -> np.ndarray:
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
    return float(min(np.median(steps), np.median(_sides(corners).min(axis=1))))


def _detect_at(pixels: np.ndarray, scale: float) -> np.ndarray:
    size = np.array(pixels.shape[1::-1])
    searched = np.clip(np.round(size * scale / 32), 1, 256).astype(int) * 32  # the network takes multiples of 32
    small = cv2.resize(pixels, searched.tolist(), interpolation=cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC)
    found = _engine()(small, use_det=True, use_cls=False, use_rec=False).boxes
    return np.empty((0, 4, 2)) if found is None else found * (size / searched)


def _sides(corners: np.ndarray) -> np.ndarray:
    """The lengths of the two sides that meet in each line's first corner."""
    return np.linalg.norm(corners[:, [1, 3]] - corners[:, [0]], axis=2)


def _text_angle(corners: np.ndarray) -> float:
    """The direction in which most of the text runs, in radians; it may be out by half a turn."""
    sides = _sides(corners)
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


def _rotated(points: np.ndarray, angle: float) -> np.ndarray:
    cos, sin = math.cos(angle), math.sin(angle)
    return points @ np.array([[cos, -sin], [sin, cos]])


def _from_top_left(corners: np.ndarray, angle: float) -> np.ndarray:
    """The same corners, clockwise from the one that is top left when the page is upright."""
    first = _rotated(corners, angle).sum(axis=2).argmin(axis=1)
    return corners[np.arange(len(corners))[:, None], (first[:, None] + np.arange(4)) % 4]


def _upside_down(pixels: np.ndarray, corners: np.ndarray) -> bool:
    longest = corners[np.argsort(-_sides(corners)[:, 0])[:ORIENTATION_LINES]]
    strips = (_crop(pixels, line) for line in longest)
    votes = (_engine()(strip, use_det=False, use_cls=True, use_rec=False).cls_res[0] for strip in strips)
    return sum(score if label == "180" else -score for label, score in votes) > 0


def _crop(pixels: np.ndarray, corners: np.ndarray) -> np.ndarray:
    width, height = (max(1, round(side)) for side in _sides(corners[None])[0])
    target = np.array([[0, 0], [width, 0], [width, height], [0, height]], np.float32)
    transform = cv2.getPerspectiveTransform(corners.astype(np.float32), target)
    return cv2.warpPerspective(
        pixels, transform, (width, height), flags=cv2.INTER_CUBIC, borderMode=cv2.BORDER_REPLICATE
    )


def _read_line(strip: np.ndarray) -> tuple[str, float]:
    """The text of one line and its confidence. A doubtful one, such as a margin note, is tried turned too."""
    sideways = strip.shape[0] > 2 * strip.shape[1]
    best = _recognise(strip)
    if best[1] < HIGH_CONFIDENCE or sideways:
        for quarters in (1, 3) if sideways else (2,):
            other = _recognise(np.ascontiguousarray(np.rot90(strip, quarters)))
            # A turned 6 is a fine 9, so only a longer reading may overrule the page.
            if other[1] >= HIGH_CONFIDENCE and len(other[0]) > 3 and (other[1] > best[1] or len(best[0]) <= 3):
                best = other
    return best


def _recognise(strip: np.ndarray) -> tuple[str, float]:
    result = _engine()(strip, use_det=False, use_cls=False, use_rec=True)
    text = " ".join(result.txts[0].split()) if result.txts else ""
    return _DATE_BEFORE_TIME.sub(r"\1 ", text), float(result.scores[0])


def _line(text: str, confidence: float, corners: np.ndarray) -> OcrLine:
    """Makes a line's box. Heights are taken at its middle, so that a remaining tilt does not make it taller."""
    left, right = corners[:, 0].min(), corners[:, 0].max()
    top, bottom = corners[:2, 1].mean(), corners[2:, 1].mean()
    return OcrLine(text, round(confidence, 3), float(left), float(top), float(right), float(bottom))
