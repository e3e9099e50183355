"""Reads one line of Latin, Chinese or Japanese text, and marks the writing in it that it passes over."""

import re
from functools import cache
from itertools import pairwise
from typing import NamedTuple

import cv2
import numpy as np

from dedup_assets.formats.base import UNREAD
from dedup_assets.formats.image import networks

HEIGHT = 32
"""In pixels. The network is meant for 48, and reads as well from 32 while the line stays as wide as at 48."""
STEP = 8
"""The network gives a character, or a blank, for each so many pixels of width."""
STEPS_PER_HEIGHT = 6
WORD_STEPS = 8
"""So many blanks in a row have room for a word."""
HIGH_CONFIDENCE, HIGH_TESSERACT_CONFIDENCE = 0.85, 0.75
SURE_BLANK = 0.8
"""The network is sure of its blanks over a script that it does not know, and unsure over faint print."""

_DATE_BEFORE_TIME = re.compile(r"(?<!\d)(\d{1,2}[./-]\w{1,3}[./-](?:(?:19|20)\d\d|\d\d)|\d{4}-\d\d-\d\d)(?=\d\d?:\d\d)")


class LineReading(NamedTuple):
    text: str
    """With UNREAD for each stretch of writing that was passed over."""
    confidence: float
    unread: float = 0.0
    """The length of those stretches, in line heights."""
    other_script: bool = False
    """It is Tesseract's."""

    @property
    def is_doubtful(self) -> bool:
        return self.confidence < (HIGH_TESSERACT_CONFIDENCE if self.other_script else HIGH_CONFIDENCE)

    @property
    def is_sure(self) -> bool:
        return not (self.is_doubtful or self.unread)


def recognise(strip: np.ndarray) -> LineReading:
    steps = max(2, round(STEPS_PER_HEIGHT * strip.shape[1] / len(strip)))
    how = cv2.INTER_AREA if len(strip) > 2 * HEIGHT else cv2.INTER_LINEAR
    strip = cv2.resize(strip, (steps * STEP, HEIGHT), interpolation=how)
    chances = networks.run(networks.RECOGNISER, strip)
    best = chances.argmax(axis=1)
    chances = chances[np.arange(steps), best]
    starts = np.flatnonzero(np.diff(best, prepend=-1))  # a character may last for several steps
    alphabet = _alphabet()
    characters = {start: alphabet[best[start]] for start in starts.tolist() if best[start]}
    confidence = float(np.maximum.reduceat(chances, starts)[best[starts] > 0].mean()) if characters else 0.0
    unread = 0
    shown = [-1, *(step for step, character in characters.items() if character != " "), steps]
    for before, after in pairwise(shown):
        gap = slice(before + 2, after - 1)  # without the halves of the characters at its ends
        if after - before > WORD_STEPS and np.median(chances[gap]) > SURE_BLANK and _is_writing(strip, gap):
            characters[gap.start] = f" {UNREAD} "
            unread += after - before
    text = " ".join("".join(characters[step] for step in sorted(characters)).split())
    return LineReading(_DATE_BEFORE_TIME.sub(r"\1 ", text), confidence, unread / STEPS_PER_HEIGHT)


@cache
def _alphabet() -> list[str]:
    """The network's characters, between its blank and its space."""
    listed = networks.session(networks.RECOGNISER).get_modelmeta().custom_metadata_map["character"]
    return ["", *listed.split("\n"), " "]


def _is_writing(strip: np.ndarray, steps: slice) -> bool:
    """Whether ink rises and falls along these steps, as it does not in a space, a rule or a row of dots."""
    grey = cv2.cvtColor(strip, cv2.COLOR_BGR2GRAY)
    dark = cv2.threshold(grey, 0, 1, cv2.THRESH_BINARY_INV | cv2.THRESH_OTSU)[1]
    ink = dark[HEIGHT // 8 : -HEIGHT // 8, steps.start * STEP : steps.stop * STEP]
    edges_in_row = (ink[:, 1:] != ink[:, :-1]).sum(axis=1)
    return bool((edges_in_row >= ink.shape[1] / (2 * STEP)).sum() >= HEIGHT / 4)
