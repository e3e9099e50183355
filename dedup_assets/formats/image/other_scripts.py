"""Reads a line in Cyrillic, Arabic, Korean or another script with Tesseract, from the `ocr-languages` extra."""

import math
import os
import re
from functools import cache
from pathlib import Path
from statistics import fmean
from typing import TYPE_CHECKING, NamedTuple

import cv2
import numpy as np
from PIL import Image
from rapidfuzz.distance import Levenshtein

from dedup_assets.formats.base import UNREAD
from dedup_assets.formats.image.language_packs import LATIN, folder_with
from dedup_assets.formats.image.recognition import LineReading, recognise

if TYPE_CHECKING:
    from tesserocr import PyTessBaseAPI

HEIGHT = 64
"""In pixels."""
MIN_CONFIDENCE = 0.5
SURE_WORD = 0.8
"""Only words of this confidence overrule a sure reading in Latin letters."""

_MARGIN = HEIGHT // 8
_OTHER_WORD = re.compile(r"[^\W\d_\0-\u036f\u1e00-\u2e7f]{2}")
_LATIN_WORD = re.compile("[A-Za-z]{2}")
_ONLY_LATIN = frozenset("DFGQRSVZdfglqsvz")
_NUMBER = re.compile(r"\d+(?:[.,:/-]\d+)*")
_DIRECTION_MARKS = re.compile("[\u200e\u200f]")
_SPACED_BY_SYLLABLE = ("kor", "Hangul", "chi", "jpn", "tha")
"""Tesseract puts a space after each of their characters, unless it is told to keep those of the picture."""


class _Word(NamedTuple):
    text: str
    confidence: float
    pixels: np.ndarray


class _Line(NamedTuple):
    text: str
    words: list[_Word]

    @property
    def confidence(self) -> float:
        return fmean(each.confidence for each in self.words) if self.words else 0.0

    @property
    def is_sure(self) -> bool:
        return min((each.confidence for each in self.words), default=0) >= SURE_WORD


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
        line = _read(_engine(folder_with(languages), choice), grey)
        if not _OTHER_WORD.search(line.text) or line.confidence < MIN_CONFIDENCE:
            continue
        if not first.is_sure or (line.is_sure and _NUMBER.findall(line.text) == _NUMBER.findall(first.text)):
            readings.append(line)
    if not readings:
        return first
    names = re.findall("[A-Za-z]{3,}", first.text)
    best = max(readings, key=lambda each: (sum(map(each.text.count, names)), each.confidence))
    if sorted(_NUMBER.findall(best.text)) == sorted(_NUMBER.findall(first.text)):
        return LineReading(best.text, best.confidence, other_script=True)
    return _with_numbers_checked(best)


def _with_numbers_checked(line: _Line) -> LineReading:
    """Shows the network each word with a number by itself, as it drops figures beside a script that it does not know.

    It settles one character. Where the two differ in more, as on Arabic-Indic digits, the word is unread.
    """
    done, rest = "", line.text
    for word in line.words:
        if not (numbers := _NUMBER.findall(word.text)) or word.text not in rest:
            continue
        alone = recognise(cv2.cvtColor(word.pixels, cv2.COLOR_GRAY2BGR))
        others = _NUMBER.findall(alone.text)
        if others == numbers:
            checked = word.text
        elif (
            len(others) == len(numbers) == 1 and Levenshtein.distance(*numbers, *others) == 1 and not alone.is_doubtful
        ):
            checked = word.text.replace(numbers[0], others[0])
        else:
            checked = UNREAD
        before, _, rest = rest.partition(word.text)
        done += before + checked
    text = done + rest
    confidence = line.confidence if text == line.text else min(line.confidence, SURE_WORD)
    return LineReading(text, confidence, math.inf if UNREAD in text else 0, other_script=True)


def _read(engine: "PyTessBaseAPI", grey: np.ndarray) -> _Line:
    from tesserocr import PSM, RIL, iterate_level

    framed = np.pad(grey, ((HEIGHT // 8,), (HEIGHT // 4,)), constant_values=np.median(grey))
    tries = []
    # Tesseract often misses the baseline of Arabic. It is then given the line as it is, which suits others less.
    for mode, pixels in ((PSM.SINGLE_LINE, framed), (PSM.RAW_LINE, grey)):
        engine.SetPageSegMode(mode)
        engine.SetImage(Image.fromarray(pixels))
        line = _Line(_plain(engine.GetUTF8Text()), [])
        for word in iterate_level(engine.GetIterator(), RIL.WORD) if line.text else ():
            left, _, right, _ = word.BoundingBox(RIL.WORD)
            shown = pixels[:, max(0, left - _MARGIN) : right + _MARGIN]
            line.words.append(_Word(_plain(word.GetUTF8Text(RIL.WORD)), word.Confidence(RIL.WORD) / 100, shown))
        tries.append(line)
        if line.is_sure:
            break
    return max(tries, key=lambda each: each.confidence)


def _plain(text: str) -> str:
    return " ".join(_DIRECTION_MARKS.sub("", text).split())


@cache
def _engine(folder: Path, languages: str) -> "PyTessBaseAPI":
    from tesserocr import PyTessBaseAPI

    keeps_spaces = languages.startswith(_SPACED_BY_SYLLABLE)
    variables = {"debug_file": os.devnull, "preserve_interword_spaces": str(int(keeps_spaces))}
    return PyTessBaseAPI(str(folder), languages, variables=variables)
