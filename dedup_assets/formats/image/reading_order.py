"""Puts lines that are known only by their place into columns, rows and paragraphs."""

from collections import Counter
from itertools import groupby
from typing import NamedTuple
from unicodedata import bidirectional

from dedup_assets.records import Block, Box, Kind

MIN_COLUMN_LINES = 4
MIN_PROSE_SHARE = 0.6
PROSE_WIDTH = 9
"""In line heights. Labels, figures and addresses are shorter, and are read across the page, row by row."""


class OcrLine(NamedTuple):
    text: str
    confidence: float
    left: float
    top: float
    right: float
    bottom: float

    @property
    def height(self) -> float:
        return self.bottom - self.top

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def box(self) -> Box:
        left, top, right, bottom = (max(0, round(side)) for side in (self.left, self.top, self.right, self.bottom))
        return left, top, right, bottom

    @property
    def is_prose(self) -> bool:
        return self.right - self.left >= PROSE_WIDTH * self.height


def blocks_in_order(lines: list[OcrLine], page: int) -> list[Block]:
    """Makes a page's blocks. Columns of prose are read one after the other, and all else row by row.

    A page that is mostly in Arabic or Hebrew letters is read from the right, by ordering its mirror image.
    """
    seen = _mirrored if is_right_to_left("".join(line.text for line in lines)) else list
    parts = []
    for region in _regions(sorted(seen(lines), key=lambda line: line.middle)):
        for is_table, rows in groupby(_rows(region), key=lambda row: len(row) > 1):
            if is_table:
                parts += [(Kind.TABLE_ROW, row) for row in rows]
            else:
                parts += [(Kind.PARAGRAPH, part) for part in _paragraphs([row[0] for row in rows])]
    return [_block(kind, seen(part), page) for kind, part in parts]


def is_right_to_left(text: str) -> bool:
    directions = Counter(map(bidirectional, text))
    return directions["AL"] + directions["R"] > directions["L"]


def _mirrored(lines: list[OcrLine]) -> list[OcrLine]:
    return [line._replace(left=-line.right, right=-line.left) for line in lines]


def _regions(lines: list[OcrLine]) -> list[list[OcrLine]]:
    """Cuts at the gutter with most prose on both sides: what is above it, its left, its right, what is below."""
    best_score, best_parts = MIN_COLUMN_LINES - 1, None
    for gutter in sorted({round((line.left + line.height / 2) / 3) * 3 for line in lines if line.is_prose}):
        start = 0
        for crosses, run in groupby(lines, key=lambda line: line.left + line.height < gutter < line.right):
            beside = list(run)
            if not crosses:
                left = [line for line in beside if line.left + line.right < 2 * gutter]
                right = [line for line in beside if line.left + line.right >= 2 * gutter]
                score = min(_prose_beside(left, right), _prose_beside(right, left))
                if score > best_score:
                    best_score, best_parts = score, [lines[:start], left, right, lines[start + len(beside) :]]
            start += len(beside)
    return [region for part in best_parts for region in _regions(part)] if best_parts else [lines]


def _prose_beside(column: list[OcrLine], other: list[OcrLine]) -> int:
    """How many lines of running text a column has at the height of another; 0 if it is mostly something else."""
    if not other:
        return 0
    level = [line for line in column if other[0].top <= line.middle <= other[-1].bottom]
    prose = sum(line.is_prose for line in level)
    return prose if prose >= MIN_PROSE_SHARE * len(level) else 0


def _rows(lines: list[OcrLine]) -> list[list[OcrLine]]:
    rows: list[list[OcrLine]] = []
    for line in lines:
        if rows and _fits_row(line, rows[-1]):
            rows[-1].append(line)
        else:
            rows.append([line])
    return [_cells(sorted(row, key=lambda line: line.left)) for row in rows]


def _fits_row(line: OcrLine, row: list[OcrLine]) -> bool:
    nearest = min(row, key=lambda other: max(other.left - line.right, line.left - other.right))
    height = min(line.height, nearest.height)
    overlap = min(line.right, nearest.right) - max(line.left, nearest.left)
    return abs(line.middle - nearest.middle) < height / 2 and overlap < 1.5 * height


def _cells(row: list[OcrLine]) -> list[OcrLine]:
    """Joins the pieces of a row that are no more than a space apart."""
    cells = row[:1]
    for piece in row[1:]:
        last = cells[-1]
        if piece.left - last.right < 0.3 * min(piece.height, last.height):
            cells[-1] = OcrLine(
                f"{last.text} {piece.text}",
                min(last.confidence, piece.confidence),
                last.left,
                min(last.top, piece.top),
                max(last.right, piece.right),
                max(last.bottom, piece.bottom),
            )
        else:
            cells.append(piece)
    return cells


def _paragraphs(lines: list[OcrLine]) -> list[list[OcrLine]]:
    paragraphs = [lines[:1]]
    for line in lines[1:]:
        above = paragraphs[-1][-1]
        close = line.top - above.bottom < 0.6 * min(line.height, above.height)
        if close and line.left < above.right and above.left < line.right:
            paragraphs[-1].append(line)
        else:
            paragraphs.append([line])
    return paragraphs


def _block(kind: Kind, lines: list[OcrLine], page: int) -> Block:
    text, confidences = "\n".join(line.text for line in lines), tuple(line.confidence for line in lines)
    return Block(kind, text, page, tuple(line.box for line in lines), confidences=confidences)
