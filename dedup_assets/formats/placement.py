"""Where a page's values stand among its other lines.

A PDF's text comes in the order in which it was drawn, so an `X` in another box or an amount in another column
can leave the text as it was. Lines are named by the number of characters before them, which no reflow changes.
"""

import unicodedata
from collections.abc import Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from msgspec import Struct

from dedup_assets.records import Block, Box, Kind

MAX_VALUE = 40
"""Characters. A longer line that follows the one above it is prose, and may stand anywhere."""
PROSE_LINE = 24
"""Characters that most lines in a column of prose exceed."""
LEEWAY = 10
"""Points by which a line may move sideways, as another font moves it."""


class Spot(Struct, array_like=True, frozen=True):
    length: int
    beside: int | None
    """Where the line to its left ends."""
    below: int | None
    """Where the row above it ends; None at the top of a page."""
    left: int
    right: int
    """Both from the page's left margin."""
    in_flow: bool
    """It has a row to itself, and follows the row above."""

    def agrees(self, other: "Spot") -> bool:
        left, right = self.left - other.left, self.right - other.right
        return (
            self.beside == other.beside
            and (self.below == other.below or None in (self.below, other.below))
            and min(abs(left), abs(right), abs(left + right) / 2) <= LEEWAY
        )


class Placement(Struct, array_like=True):
    spots: dict[int, Spot]
    regular: bool
    """The text alone tells where everything is: it was drawn in reading order, and no row skips a column."""
    abreast: dict[int, list[int]] = {}
    """For a page of prose in columns, by its first line: how many lines each row has. They may be a table's cells."""

    def agrees(self, other: "Placement") -> bool:
        if any(other.abreast.get(start, rows) != rows for start, rows in self.abreast.items()):
            return False
        for start in self.spots.keys() | other.spots.keys():
            one, another = self.spots.get(start), other.spots.get(start)
            if one and another and one.length == another.length:
                if not one.agrees(another):
                    return False
            elif any(spot and not spot.in_flow for spot in (one, another)):
                return False
        return True


class _Line(NamedTuple):
    page: int
    box: Box
    start: int
    end: int


def place(blocks: list[Block]) -> Placement:
    placement = Placement({}, regular=True)
    for _, lines in groupby(_lines(blocks), key=lambda line: line.page):
        page = list(lines)
        columns = _prose_columns(page)
        if len(columns) > 1:
            placement.abreast[page[0].start] = [len(row) for row in _rows(page)]
        for column in columns:
            _place_page(column, placement)
    return placement


def _prose_columns(lines: list[_Line]) -> list[list[_Line]]:
    """The columns of a page that is set like a newspaper; any other page is one column."""
    tops = [at for at in range(1, len(lines)) if lines[at].box[3] < lines[at - 1].box[1]]
    columns = [lines[start:end] for start, end in pairwise([0, *tops, len(lines)])]
    beside = all(one[-1].box[2] < min(line.box[0] for line in other) for one, other in pairwise(columns))
    level = all(abs(column[0].box[1] - lines[0].box[1]) < 4 for column in columns)
    return columns if beside and level and all(map(_is_prose, columns)) else [lines]


def _is_prose(lines: list[_Line]) -> bool:
    return len(lines) > 3 and sum(line.end - line.start > PROSE_LINE for line in lines) > 2 * len(lines) / 3


def _place_page(lines: list[_Line], placement: Placement) -> None:
    margin = min(line.box[0] for line in lines)
    above: list[_Line] = []
    for row in _rows(lines):
        below = above[-1].end if above else None
        expected = lines[0].start if below is None else below
        skips = len(row) < len(above) and (len(row) > 1 or row[0].box[0] > above[0].box[2])
        beside = None
        for line in row:
            follows = line.start == expected
            placement.regular &= follows and not skips
            in_flow = follows and len(row) == 1 and not skips
            if not in_flow or line.end - line.start <= MAX_VALUE:
                left, right = line.box[0] - margin, line.box[2] - margin
                placement.spots[line.start] = Spot(line.end - line.start, beside, below, left, right, in_flow)
            beside = expected = line.end
        above = row


def _lines(blocks: list[Block]) -> Iterator[_Line]:
    count = 0
    for block in blocks:
        if block.kind in (Kind.FIELD, Kind.COMMENT):
            continue
        for text, box in zip(block.text.split("\n"), block.boxes, strict=False):
            if length := len("".join(unicodedata.normalize("NFKC", text).replace("-", "").split())):
                yield _Line(block.page, box, count, count + length)
                count += length


def _rows(lines: list[_Line]) -> Iterator[list[_Line]]:
    """From the top down, each from left to right."""
    row: list[_Line] = []
    for line in sorted(lines, key=lambda line: line.box[1] + line.box[3]):
        if row and (line.box[1] + line.box[3]) - (row[0].box[1] + row[0].box[3]) > 8:
            yield sorted(row, key=lambda line: line.box[0])
            row = []
        row.append(line)
    yield sorted(row, key=lambda line: line.box[0])
