"""The model to which every reader maps a file, and on which the same-text proof compares two.

A *position* is the number of letters before a place. Every character is a letter but white space and the hyphen, so
no reflow changes a position. A long file's sequences are packed, and should be read in order.
"""

import re
from bisect import bisect_right
from collections import deque
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from msgspec import Struct

from dedup_assets.text.long_texts import stretches, words_of

# What stands between two letters of `Model.text`, besides a space and a hyphen.
BREAK = "\n"
"""A line or paragraph ends."""
PROSE_BREAK = "\r"
"""The same, after a sentence of prose."""
WRAP = "\v"
"""A line of prose is full. It stands for a space, or for a break."""
TIGHT_WRAP = "\f"
"""The same after a dash or in a script without spaces, where it may also stand for nothing."""
HYPHENATION = "\xad"
"""A hyphen at a line's end, between letters. It may or may not belong to the word."""
JUMP = "\t"
"""In a PDF, the next letter neither follows nor begins the line below. Only a table explains that."""

GAP = re.compile(r"([\s\-\xad]+)")

MarkValue = str | float | tuple[float, ...]
"""Numbers are compared with a tolerance, as programs round them."""
TOLERANCE = 0.75
ANY = "any"
"""The value of a mark that the file leaves to whatever shows it, such as the weight of a web page's heading."""


class MarkSpan(NamedTuple):
    """Something that holds for the letters from `start` to `end`, or stands between two letters if these are equal."""

    start: int
    end: int
    value: MarkValue


class CellSpan(NamedTuple):
    start: int
    end: int
    row: int
    column: int
    rows: int = 1
    columns: int = 1


class Tab(NamedTuple):
    position: int
    times: int
    line: int
    """The position at which its line begins."""


class PrintedSpan(NamedTuple):
    """A stretch of letters on one line of a PDF, or a rule, in points from the top left corner of its page."""

    start: int
    end: int
    page: int
    left: float
    top: float
    right: float
    bottom: float


class PageGeometry(Struct):
    """Where a PDF puts things, since it has no tables, borders or alignment to state."""

    widths: list[float]
    pieces: list[PrintedSpan]
    rules: dict[PrintedSpan, str]
    """With their colours."""
    drawn: bool
    """It has rules, shading or jumps, whose exact extent only another PDF's pages can confirm."""


class Model(Struct):
    family: str
    """Formats that measure indents alike: `text`, `html`, `word processor`, `pdf`, ..."""
    text: str = ""
    marks: dict[str, Sequence[MarkSpan]] = {}
    """By kind, in order and not overlapping: `bold`, `link`, `picture`, ..."""
    styles: frozenset[str] = frozenset()
    """The kinds of mark that this format can state and others cannot. They count if both files can state them."""
    indents: Sequence[tuple[int, float]] = []
    """The position of each line that is known to begin there, with its indent in points."""
    items: Sequence[int] = []
    """The positions of the lines that begin with a bullet or a number."""
    tables: list[Sequence[CellSpan]] = []
    """Each with its cells that hold letters or are merged."""
    frames: list[MarkSpan] = []
    """Tables and paragraphs with borders. The value is their colour, if they are solid, alike and of full length."""
    pictures: list[bytes] = []
    """One for each mark of the kind `picture`."""
    places: Sequence[tuple[int, str]] = []
    """Where each page, line or paragraph begins, and what a person would call it."""
    tabs: Sequence[Tab] = []
    """Those between two letters of a line."""
    unknown: str = ""
    """The first thing in the file that is neither modelled nor inert."""
    remainder: dict[str, bytes] = {}
    """If there is such a thing: each part of the file as it is written, but for what is inert."""
    pages: PageGeometry | None = None

    def place(self, position: int) -> str:
        at = bisect_right(self.places, position, key=lambda place: place[0])
        return self.places[max(at - 1, 0)][1] if self.places else ""

    def excerpt(self, start: int, end: int, most: int = 60) -> str:
        """The words that hold these letters, or the two on either side of a position."""
        first, last = (start, end - 1) if end > start else (start - 1, start)
        position, shown = 0, ""
        for stretch in stretches(self.text):
            if (after := position + count_letters(stretch)) <= first:
                position = after
                continue
            for word in stretch.split():
                if position > last or len(shown) > most + 1:
                    break
                if (position := position + count_letters(word)) > first:
                    shown += " " + word.replace(HYPHENATION, "")
            if position < after:
                break
        shown = shown[1:]
        return shown if len(shown) <= most else f"{shown[: most - 1]}…"


class MarkCursor:
    """Looks marks up by positions that never fall."""

    def __init__(self, marks: Iterable[MarkSpan]) -> None:
        self._ahead = iter(marks)
        self._next = next(self._ahead, None)
        self._passed: deque[MarkSpan] = deque(maxlen=2)

    def latest(self, position: int) -> Sequence[MarkSpan]:
        """The last two marks that begin at or before a position."""
        while self._next and self._next.start <= position:
            self._passed.append(self._next)
            self._next = next(self._ahead, None)
        return self._passed

    def value_at(self, position: int) -> MarkValue | None:
        """The value of the mark that covers the letter after a position, if any does."""
        passed = self.latest(position)
        return passed[-1].value if passed and passed[-1].end > position else None


def value_at(marks: list[MarkSpan], position: int) -> MarkValue | None:
    """The value of the mark that covers the letter after a position, if any does."""
    at = bisect_right(marks, position, key=lambda mark: mark.start)
    return marks[at - 1].value if at and marks[at - 1].end > position else None


def count_letters(text: str) -> int:
    """Counts the letters of text that has been through `text.spelling.decomposed`."""
    if text.isalnum():
        return len(text)
    return sum(map(len, words_of(text))) - text.count("-") - text.count(HYPHENATION)
