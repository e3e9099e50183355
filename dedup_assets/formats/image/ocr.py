"""Reads the text in a picture: offline, on one thread, and at any angle.

The page is turned upright once, not each line by itself, so that the lines of one printed row share a height.
"""

import math
from typing import NamedTuple

import cv2
import numpy as np
from PIL import Image

from dedup_assets.formats.base import UNREAD
from dedup_assets.formats.image import other_scripts
from dedup_assets.formats.image.detection import crop, detect_lines, from_top_left, rotated, sides_of, text_angle
from dedup_assets.formats.image.reading_order import OcrLine, blocks_in_order
from dedup_assets.formats.image.recognition import LineReading, recognise
from dedup_assets.records import Block

MIN_CONFIDENCE = 0.5
ORIENTATION_LINES, ORIENTATION_LENGTH, ORIENTATION_LEAD = 12, 8, 15
"""Pieces of the longest lines, so many heights long, are read both ways up until one way leads by so many letters."""
MIN_UNREAD = 5
"""In line heights, which is two words. Less writing that is passed over may be a logo or a signature."""
DOUBTFUL_SHARE = 0.5
"""Where more of the text is doubtful, it is a script that the network mistakes for its own, or too faint to read."""

cv2.setNumThreads(1)


class OcrPage(NamedTuple):
    blocks: list[Block]
    size: tuple[int, int]
    """Width and height in points, upright."""


def read_picture(picture: Image.Image, page: int, points_per_pixel: float, languages: tuple[str, ...] = ()) -> OcrPage:
    """The text of an RGB picture, with boxes on the page turned upright and straight. `languages` are Tesseract's."""
    pixels = cv2.cvtColor(np.asarray(picture), cv2.COLOR_RGB2BGR)
    corners = detect_lines(pixels)
    angle = text_angle(corners)
    if _upside_down(pixels, from_top_left(corners, angle), languages):
        angle += math.pi
    corners = from_top_left(corners, angle)
    size = np.array(picture.size[::-1] if round(angle / (math.pi / 2)) % 2 else picture.size)
    upright = (rotated(corners - np.array(picture.size) / 2, angle) + size / 2) * points_per_pixel
    readings = _read_lines(pixels, corners, languages)
    lines = [_line(reading, placed) for reading, placed in zip(readings, upright, strict=True) if reading.text]
    width, height = (max(1, round(side * points_per_pixel)) for side in size)
    return OcrPage(blocks_in_order(lines, page), (width, height))


def _upside_down(pixels: np.ndarray, corners: np.ndarray, languages: tuple[str, ...]) -> bool:
    lead = 0
    for line in corners[np.argsort(-sides_of(corners)[:, 0])[:ORIENTATION_LINES]]:
        strip = crop(pixels, line)
        length = ORIENTATION_LENGTH * len(strip)
        piece = strip[:, max(0, strip.shape[1] - length) // 2 :][:, :length]
        lead += _sure_letters(_read(np.rot90(piece, 2), languages)) - _sure_letters(_read(piece, languages))
        if abs(lead) >= ORIENTATION_LEAD:
            break
    return lead > 0


def _sure_letters(reading: LineReading) -> int:
    return 0 if reading.is_doubtful else sum(map(str.isalnum, reading.text))


def _read_lines(pixels: np.ndarray, corners: np.ndarray, languages: tuple[str, ...]) -> list[LineReading]:
    readings = [_read_line(crop(pixels, line), languages) for line in corners]
    if any(each.other_script for each in readings):
        for at, each in enumerate(readings):
            if other_scripts.may_be_mistaken(each):
                readings[at] = other_scripts.read_again(crop(pixels, corners[at]), each, languages)
    return _marked(readings, [length / height for length, height in sides_of(corners)])


def _read_line(strip: np.ndarray, languages: tuple[str, ...]) -> LineReading:
    """A doubtful line, such as a margin note, is tried turned too."""
    sideways = strip.shape[0] > 2 * strip.shape[1]
    best = _read(strip, languages)
    if sideways or (best.is_doubtful and not best.unread):
        for quarters in (1, 3) if sideways else (2,):
            other = recognise(np.rot90(strip, quarters))
            # A turned 6 is a fine 9, so only a longer reading may overrule the page.
            if other.is_sure and len(other.text) > 3 and (other.confidence > best.confidence or len(best.text) <= 3):
                best = other
    return best


def _read(strip: np.ndarray, languages: tuple[str, ...]) -> LineReading:
    reading = recognise(strip)
    return other_scripts.read_again(strip, reading, languages) if languages and not reading.is_sure else reading


def _marked(readings: list[LineReading], lengths: list[float]) -> list[LineReading]:
    """A line with writing that was not read gets no confidence. Where a page has much of that, it also gets a mark."""
    doubtful = sum(length for each, length in zip(readings, lengths, strict=True) if not each.is_sure)
    is_doubtful = doubtful > max(DOUBTFUL_SHARE * sum(lengths), 2 * MIN_UNREAD)
    is_unread = sum(each.unread for each in readings) >= MIN_UNREAD
    marked = []
    for each in readings:
        text = each.text if each.confidence >= MIN_CONFIDENCE else ""
        if (is_unread and each.unread) or (is_doubtful and not each.is_sure):
            marked.append(LineReading(text if UNREAD in text else f"{text} {UNREAD}".lstrip(), 0.0))
        else:
            marked.append(
                LineReading(" ".join(text.replace(UNREAD, "").split()), 0.0 if each.unread else each.confidence)
            )
    return marked


def _line(reading: LineReading, corners: np.ndarray) -> OcrLine:
    """Makes a line's box. Heights are taken at its middle, so that a remaining tilt does not make it taller."""
    left, right = corners[:, 0].min(), corners[:, 0].max()
    top, bottom = corners[:2, 1].mean(), corners[2:, 1].mean()
    return OcrLine(reading.text, round(reading.confidence, 3), float(left), float(top), float(right), float(bottom))
