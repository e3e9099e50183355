"""What differs between two texts, word by word, laid out in rows for two columns.

Paragraph breaks are layout and no difference, so a PDF can be compared with its own plain text.
"""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterator
from difflib import Match
from enum import StrEnum
from itertools import groupby, pairwise
from operator import itemgetter

from msgspec import Struct

from dedup_assets.records import NormalisedText
from dedup_assets.text.alignment import matches
from dedup_assets.text.boilerplate import BoilerplateModel, body_spans

MAX_CHARACTERS = 2_000_000
"""Of each text, about 600 pages. The rest is not compared, and `Diff.cut` says so."""
CONTEXT = 24
"""The most unchanged words of its paragraph that are shown on either side of a change."""

_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3000-\u30ff\u3400-\u9fff\uff01-\uff0f\uff1a-\uff1f"
_STOPS = ".,;:!?"
# Two tabs are an empty cell, which moves a value to another column.
_WORD = re.compile(rf"([{_UNSPACED}]|[^\s{_UNSPACED}]*[^\s{_UNSPACED}{_STOPS}]|[{_STOPS}]+|\t\t+)")
_DIGIT = re.compile(r"\d")
_LETTER = re.compile(r"\w")


class DiffKind(StrEnum):
    SAME = "same"
    FIGURE = "figure"
    WORD = "word"
    SIGN = "sign"


class ChangeCounts(Struct):
    """How many figures, words and signs differ. One that is replaced by another counts once."""

    figures: int = 0
    words: int = 0
    signs: int = 0

    def __bool__(self) -> bool:
        return bool(self.figures or self.words or self.signs)

    def __str__(self) -> str:
        """Returns a phrase such as `2 figures and 1 word`. Punctuation is named only if no word differs."""
        counts = {"figure": self.figures, "word": self.words, "sign": 0 if self.words else self.signs}
        return " and ".join(f"{count:,} {name}{'s' * (count != 1)}" for name, count in counts.items() if count)

    def add(self, removed: list[DiffKind], added: list[DiffKind]) -> None:
        figures = max(removed.count(DiffKind.FIGURE), added.count(DiffKind.FIGURE))
        signs = removed.count(DiffKind.SIGN), added.count(DiffKind.SIGN)
        self.figures += figures
        self.words += max(len(removed) - signs[0], len(added) - signs[1]) - figures
        self.signs += max(signs)


DiffSpan = tuple[DiffKind, str]


class DiffRow(Struct):
    """The same stretch of both texts."""

    left: list[DiffSpan]
    right: list[DiffSpan]
    words: int
    changed: bool
    boilerplate: bool
    """All that changed in it is boilerplate; or, if nothing did, all of it is."""


class DiffSection(Struct):
    rows: list[DiffRow]
    folded: bool


class Diff(Struct):
    sections: list[DiffSection]
    in_body: ChangeCounts
    in_boilerplate: ChangeCounts
    cut: bool


class _DiffSide:
    def __init__(self, normalised: NormalisedText, model: BoilerplateModel) -> None:
        kept, end = body_spans(normalised, model), -2
        self.words: list[str] = []
        self.spaces: list[str] = []
        """What stands before each word."""
        self.starts = [0]
        self.own = bytearray()
        """1 for each word that is not boilerplate."""
        for paragraph in normalised.text[:MAX_CHARACTERS].split("\n\n"):
            pieces = _WORD.split(f"\n{paragraph}")
            self.spaces += pieces[:-1:2]
            self.words += pieces[1::2]
            self.starts.append(len(self.words))
            start, end = end + 2, end + 2 + len(paragraph)
            after = bisect_right(kept, start, key=itemgetter(1))
            in_body = after < len(kept) and kept[after][0] < end
            self.own += bytes([in_body or len(normalised.text) > MAX_CHARACTERS]) * (len(pieces) // 2)

    def text(self, start: int, end: int) -> str:
        return "".join(map(str.__add__, self.spaces[start:end], self.words[start:end]))

    def spans(self, start: int, marks: list[DiffKind]) -> Iterator[DiffSpan]:
        for mark, run in groupby(marks):
            end = start + len(list(run))
            yield DiffKind.SAME, self.spaces[start]
            yield mark, self.words[start] + (self.text(start + 1, end) if end > start + 1 else "")
            start = end

    def to_paragraph_end(self, at: int) -> int:
        return self.starts[bisect_left(self.starts, at)] - at

    def from_paragraph_start(self, at: int) -> int:
        return at - self.starts[bisect_right(self.starts, at) - 1]


class _RowBuilder:
    """Makes rows of the changes and the unchanged runs, which it is given in turn."""

    def __init__(self, left: _DiffSide, right: _DiffSide) -> None:
        self._left, self._right = left, right
        self.rows: list[DiffRow] = []
        self.in_body, self.in_boilerplate = ChangeCounts(), ChangeCounts()
        self._row = DiffRow([], [], 0, False, True)

    def change(self, left: range, right: range) -> None:
        sides = (self._left, left), (self._right, right)
        removed, added = ([_mark(word) for word in side.words[at.start : at.stop]] for side, at in sides)
        own = any(any(side.own[at.start : at.stop]) for side, at in sides)
        (self.in_body if own else self.in_boilerplate).add(removed, added)
        self._row.left += self._left.spans(left.start, removed)
        self._row.right += self._right.spans(right.start, added)
        self._row.words += max(len(left), len(right))
        self._row.changed = True
        self._row.boilerplate &= not own

    def unchanged(self, match: Match, *, change_follows: bool) -> None:
        """Adds a common run. Its two ends stay with the changes beside them, as far as their paragraphs go."""
        i, j, length = match
        after = max(self._left.to_paragraph_end(i), self._right.to_paragraph_end(j))
        before = max(self._left.from_paragraph_start(i + length), self._right.from_paragraph_start(j + length))
        head = min(after, CONTEXT, length) if self._row.changed else 0
        tail = length - (min(before, CONTEXT) if change_follows else 0)
        if tail < head:
            self._keep(match, 0, length)
            return
        self._keep(match, 0, head)
        self.end_row()
        self._keep(match, head, tail)
        self._row.boilerplate = not any(self._left.own[i + head : i + tail])
        self.end_row()
        self._keep(match, tail, length)

    def end_row(self) -> None:
        if self._row.words:
            self._row.left, self._row.right = _merge_spans(self._row.left), _merge_spans(self._row.right)
            self.rows.append(self._row)
        self._row = DiffRow([], [], 0, False, True)

    def _keep(self, match: Match, start: int, end: int) -> None:
        self._row.left.append((DiffKind.SAME, self._left.text(match.a + start, match.a + end)))
        self._row.right.append((DiffKind.SAME, self._right.text(match.b + start, match.b + end)))
        self._row.words += end - start


def diff(
    left: NormalisedText, right: NormalisedText, left_model: BoilerplateModel, right_model: BoilerplateModel
) -> Diff:
    """Compares two texts word by word. Each model is the boilerplate learned for that text's source."""
    a, b = _DiffSide(left, left_model), _DiffSide(right, right_model)
    layout = _RowBuilder(a, b)
    end = Match(len(a.words), len(b.words), 0)
    for match, following in pairwise([Match(0, 0, 0), *matches(a.words, b.words), end]):
        removed = range(match.a + match.size, following.a)
        added = range(match.b + match.size, following.b)
        layout.unchanged(match, change_follows=bool(removed or added))
        if removed or added:
            layout.change(removed, added)
    layout.end_row()
    cut = max(len(left.text), len(right.text)) > MAX_CHARACTERS
    return Diff(list(_sections(layout.rows)), layout.in_body, layout.in_boilerplate, cut)


def _mark(word: str) -> DiffKind:
    if word.isalpha():
        return DiffKind.WORD
    return DiffKind.FIGURE if _DIGIT.search(word) else DiffKind.WORD if _LETTER.search(word) else DiffKind.SIGN


def _merge_spans(spans: list[DiffSpan]) -> list[DiffSpan]:
    """Joins neighbours with one mark, and strips the space before the row's first word."""
    joined: list[DiffSpan] = []
    for mark, text in spans:
        if joined and joined[-1][0] is mark:
            joined[-1] = mark, joined[-1][1] + text
        elif text := text if joined else text.lstrip("\n "):
            joined.append((mark, text))
    return joined


def _sections(rows: list[DiffRow]) -> Iterator[DiffSection]:
    for quiet, run in groupby(rows, lambda row: row.boilerplate or not row.changed):
        together = list(run)
        worth_folding = sum(row.words for row in together) > CONTEXT // 2 or any(row.boilerplate for row in together)
        yield DiffSection(together, quiet and worth_folding)
