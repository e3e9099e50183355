"""Reads a line in Cyrillic, Arabic, Korean or another script with Tesseract, from the `ocr-languages` extra."""

import os
import re
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING

import cv2
import numpy as np
from PIL import Image

from dedup_assets.formats.image.language_packs import LATIN, folder_with
from dedup_assets.formats.image.reading_order import is_right_to_left
from dedup_assets.formats.image.recognition import LineReading

if TYPE_CHECKING:
    from tesserocr import PyTessBaseAPI

HEIGHT = 64
"""In pixels."""
MIN_CONFIDENCE = 0.5
SURE_WORD = 0.8
"""Only words of this confidence overrule a sure reading in Latin letters."""

_OTHER_WORD = re.compile(r"[^\W\d_\0-\u036f\u1e00-\u2e7f]{2}")
_LATIN_WORD = re.compile("[A-Za-z]{2}")
_ONLY_LATIN = frozenset("DFGQRSVZdfglqsvz")
_NUMBER = re.compile("[0-9]+(?:[.,:/-][0-9]+)*")
_DIRECTION_MARKS = re.compile("[\u200e\u200f]")
_SPACED_BY_SYLLABLE = ("kor", "Hangul", "chi", "jpn", "tha")
"""Tesseract puts a space after each of their characters, unless it is told to keep those of the picture."""


def may_be_mistaken(reading: LineReading) -> bool:
    """Whether a sure reading has only letters that Cyrillic ones resemble, as `TOBAP` has."""
    has_letters = any(map(str.isalpha, reading.text))
    return reading.is_sure and not reading.other_script and has_letters and _ONLY_LATIN.isdisjoint(reading.text)


def read_again(strip: np.ndarray, first: LineReading, languages: tuple[str, ...]) -> LineReading:
    """The surest reading that has words in another script; else `first`, whose reader is better at Latin and figures.

    Each language is tried by itself, since Tesseract mixes up the letters of those that it is given together.
    """
    grey = cv2.cvtColor(strip, cv2.COLOR_BGR2GRAY)
    width = max(1, round(grey.shape[1] * HEIGHT / len(grey)))
    grey = cv2.resize(grey, (width, HEIGHT), interpolation=cv2.INTER_CUBIC)
    has_latin = not first.is_sure and _LATIN_WORD.search(first.text)
    readings = []
    for choice in [*languages, *(f"{each}+{LATIN}" for each in languages if has_latin)]:
        text, words = _read(_engine(folder_with(languages), choice), grey)
        if not _OTHER_WORD.search(text) or fmean(words) < MIN_CONFIDENCE:
            continue
        if not first.is_sure or (min(words) >= SURE_WORD and _NUMBER.findall(text) == _NUMBER.findall(first.text)):
            readings.append(LineReading(text, fmean(words), other_script=True))
    if not readings:
        return first
    names = re.findall("[A-Za-z]{3,}", first.text)
    return _with_numbers_of(first, max(readings, key=lambda each: (sum(map(each.text.count, names)), each.confidence)))


def _with_numbers_of(first: LineReading, reading: LineReading) -> LineReading:
    """Where the readers differ on a number, the line is doubted, and the first reader's number is taken if it fits."""
    numbers, others = _NUMBER.findall(first.text), _NUMBER.findall(reading.text)
    if sorted(numbers) == sorted(others):
        return reading
    text = reading.text
    if len(numbers) == len(others) and not first.is_doubtful:
        in_order = reversed(numbers) if is_right_to_left(text) else iter(numbers)
        text = _NUMBER.sub(lambda _: next(in_order), text)
    return reading._replace(text=text, confidence=min(reading.confidence, SURE_WORD))


def _read(engine: "PyTessBaseAPI", grey: np.ndarray) -> tuple[str, list[float]]:
    """A line's text, and the confidence of each word."""
    from tesserocr import PSM

    framed = np.pad(grey, ((HEIGHT // 8,), (HEIGHT // 4,)), constant_values=np.median(grey))
    tries = []
    # Tesseract often misses the baseline of Arabic. It is then given the line as it is, which suits others less.
    for mode, pixels in ((PSM.SINGLE_LINE, framed), (PSM.RAW_LINE, grey)):
        engine.SetPageSegMode(mode)
        engine.SetImage(Image.fromarray(pixels))
        text = " ".join(_DIRECTION_MARKS.sub("", engine.GetUTF8Text()).split())
        tries.append((text, [each / 100 for each in engine.AllWordConfidences()] or [0.0]))
        if min(tries[-1][1]) >= SURE_WORD:
            break
    return max(tries, key=lambda each: fmean(each[1]))


@cache
def _engine(folder: Path, languages: str) -> "PyTessBaseAPI":
    from tesserocr import PyTessBaseAPI

    keeps_spaces = languages.startswith(_SPACED_BY_SYLLABLE)
    variables = {"debug_file": os.devnull, "preserve_interword_spaces": str(int(keeps_spaces))}
    return PyTessBaseAPI(str(folder), languages, variables=variables)
