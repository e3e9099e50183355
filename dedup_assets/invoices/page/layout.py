"""Lines with places, and what stands beside and below them. Formats without geometry are laid out on a grid."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, groupby
from statistics import median
from typing import Generic, NamedTuple, TypeVar

from dedup_assets.invoices.amounts import Figure, find_figures
from dedup_assets.invoices.currencies import IN_USE, find_currencies
from dedup_assets.invoices.invoice import FieldOrigin, FieldSource
from dedup_assets.invoices.page.labels import Label, find_labels
from dedup_assets.invoices.page.vocabulary import Meaning
from dedup_assets.records import Block, Kind, Structure
from dedup_assets.text.dates import DateMatch, find_dates
from dedup_assets.text.folding import fold

T = TypeVar("T")

CONFIDENT = 0.9
_CELL = re.compile(r"[^\s|](?:[^\s|]| {1,2}(?=[^\s|]))*")
_FILLER = re.compile(r"[\s:.#°º=_*)：-]*")
_CZECH_NUMBER = re.compile(r"\b[čČ](?=\.)")
MAX_LINE = 2000
MAX_LINES = 20_000
"""A line counts once more for each 200 characters. Of a longer file only this much is read, and its total is unsure."""
_REACH = 80
"""How many lines around a line are searched for its neighbours, so that a huge table costs linear time."""
_ROW, _LETTER, _COLUMN = 10, 5, 1000


@dataclass(eq=False)
class TextLine:
    """A line of text, or one cell of it where wide gaps part it."""

    text: str
    page: int
    left: float
    top: float
    right: float
    bottom: float
    confidence: float | None = None
    on_grid: bool = False
    heading: bool = False

    @cached_property
    def folded(self) -> str:
        return fold(self.text)

    @cached_property
    def labels(self) -> list[Label]:
        # Without its accent, the Czech `č.` for `no.` could not be told from an initial.
        folded = fold(_CZECH_NUMBER.sub("n", self.text)) if "c." in self.folded else self.folded
        return find_labels(folded, self.scanned)

    @cached_property
    def dates(self) -> list[DateMatch]:
        return find_dates(self.folded)

    @cached_property
    def figures(self) -> list[Figure]:
        """The numbers that are no part of a date."""
        found = find_figures(self.folded)
        return [each for each in found if not any(day.start <= each.start < day.end for day in self.dates)]

    @property
    def prices(self) -> list[Figure]:
        return [figure for figure in self.figures if figure.decimal_mark]

    @cached_property
    def currencies(self) -> list[tuple[int, int, tuple[str, ...]]]:
        return list(find_currencies(self.text))

    @cached_property
    def height(self) -> float:
        return max(self.bottom - self.top, 1)

    @property
    def middle(self) -> float:
        return (self.top + self.bottom) / 2

    @property
    def source(self) -> FieldSource:
        box = round(self.left), round(self.top), round(self.right), round(self.bottom)
        origin = FieldOrigin.OCR if self.scanned else FieldOrigin.PAGE
        return FieldSource(origin, self.page or None, None if self.on_grid else box)

    @property
    def scanned(self) -> bool:
        return self.confidence is not None

    def confident(self, least: float = CONFIDENT) -> bool:
        return self.confidence is None or self.confidence >= least

    def is_priced(self, figure: Figure) -> bool:
        """Whether the figure is written as money: with two decimals, as `12,-`, or next to a currency in common use."""
        beside = (codes for start, end, codes in self.currencies if figure.touches(start, end))
        return bool(figure.decimal_mark) or figure.whole or any(codes[0] in IN_USE for codes in beside)

    def x_at(self, offset: int) -> float:
        return self.left + (self.right - self.left) * offset / len(self.text)

    def skip_filler(self, offset: int) -> int:
        """The offset past the colon, dots and spaces that follow a label."""
        return _FILLER.match(self.text, offset).end()  # type: ignore[union-attr]


class Slot(NamedTuple):
    """Where a value may start."""

    line: TextLine
    offset: int
    below: bool = False

    @property
    def text(self) -> str:
        return self.line.text[self.offset :]


class FieldValue(NamedTuple, Generic[T]):
    """A field's value, and the line that it was read in."""

    value: T
    line: TextLine
    sure: bool = True


class PageLines:
    """A page's lines from the top down, and which of them are neighbours."""

    def __init__(self, lines: list[TextLine]) -> None:
        self.lines = sorted(lines, key=lambda line: (line.middle, line.left))
        self.number = lines[0].page
        self.line_height = median(line.height for line in lines)
        self._middles = [line.middle for line in self.lines]
        self._rows: dict[TextLine, list[TextLine]] = {}

    def labelled(self, *meanings: Meaning) -> Iterator[tuple[TextLine, Label]]:
        return ((line, label) for line in self.lines for label in line.labels if label.meaning in meanings)

    def row(self, line: TextLine) -> list[TextLine]:
        """The lines at its height, itself among them, from left to right."""
        if line not in self._rows:
            reach = line.height + self.line_height
            first, at, last = (bisect_left(self._middles, line.middle + step) for step in (-reach, 0, reach))
            near = self.lines[max(first, at - _REACH) : min(last, at + _REACH)]
            level = [line, *(other for other in near if _level(line, other))]
            self._rows[line] = sorted(level, key=lambda each: each.left)
        return self._rows[line]

    def right_of(self, line: TextLine) -> list[TextLine]:
        return [other for other in self.row(line) if other.left > line.left and other.text.strip(":=. ")]

    def left_of(self, line: TextLine) -> TextLine | None:
        return next((each for each in self.row(line)[::-1] if each.left < line.left and each.text.strip(":=. ")), None)

    def is_large(self, line: TextLine) -> bool:
        return line.heading or line.height >= 1.25 * self.line_height

    def below(self, line: TextLine, gap: float = 1.6, span: tuple[float, float] | None = None) -> TextLine | None:
        """The next line in its column, at most `gap` line heights down."""
        at = bisect_left(self._middles, line.middle + line.height / 2)
        return _in_column(line, self.lines[at : at + _REACH], gap, span)

    def above(self, line: TextLine, gap: float = 1.6) -> TextLine | None:
        at = bisect_left(self._middles, line.middle - line.height / 2)
        return _in_column(line, self.lines[max(at - _REACH, 0) : at][::-1], gap, None)

    def column(self, line: TextLine, count: int, gap: float = 1.6) -> list[TextLine]:
        """Up to `count` lines that follow it downwards without a break."""
        lines = [line]
        while len(lines) <= count and (following := self.below(lines[-1], gap)):
            lines.append(following)
        return lines[1:]

    def slots(self, line: TextLine, label: Label) -> Iterator[Slot]:
        """Where a label's value may be: after it in its line, or else in the next cell and then below."""
        offset = line.skip_filler(label.end)
        following = next((each for each in line.labels if each.start == offset), None)
        # A second label is either a translation (`Factura / Invoice`) or the head of the next column.
        if offset < len(line.text):
            yield Slot(line, offset)
            if not following:
                return
        else:
            for other in self.right_of(line)[:1]:
                yield Slot(other, other.skip_filler(0))
        under = self.below(line, span=(line.x_at(label.start), line.x_at(label.end)))
        if under:
            yield Slot(under, under.skip_filler(0), below=True)


def _level(a: TextLine, b: TextLine) -> bool:
    height = min(a.height, b.height)
    if a is b or min(a.bottom, b.bottom) - max(a.top, b.top) <= 0.45 * height:
        return False
    return min(a.right, b.right) - max(a.left, b.left) < min(height, a.right - a.left, b.right - b.left)


def _in_column(line: TextLine, others: list[TextLine], gap: float, span: tuple[float, float] | None) -> TextLine | None:
    left, right = span or (line.left, line.right)
    found = [
        other
        for other in others
        if other.left < right
        and left < other.right
        and max(other.top - line.bottom, line.top - other.bottom) <= gap * max(line.height, other.height)
        and other.height < 5 * line.height
    ]
    nearest = [other for other in found if abs(other.middle - found[0].middle) < other.height / 2]
    return max(nearest, key=lambda other: min(right, other.right) - max(left, other.left), default=None)


def is_mail(structure: Structure) -> bool:
    return structure.media_type.startswith(("message/", "application/vnd.ms-outlook"))


def shown_blocks(structure: Structure) -> list[Block]:
    """The blocks to lay out. A mail's subject and sender are left out, as they are no title and no supplier."""
    sizes = accumulate(block.text.count("\n") + 1 + len(block.text) // 200 for block in structure.blocks)
    blocks = structure.blocks[: bisect_right(list(sizes), MAX_LINES)]
    return [block for block in blocks if not (block.kind is Kind.FIELD and is_mail(structure))]


def lay_out(blocks: Iterable[Block]) -> Iterator[PageLines]:
    """Lays blocks out page by page, so that a reader can stop early."""
    shown = (block for block in blocks if block.kind not in (Kind.DELETED, Kind.COMMENT))
    for _, on_page in groupby(shown, key=lambda block: block.page):
        if lines := _lines(on_page):
            yield PageLines(lines)


def _lines(blocks: Iterable[Block]) -> list[TextLine]:
    lines: list[TextLine] = []
    row_top = bottom = 0
    last_row = None
    for block in blocks:
        texts = block.text.split("\n")
        if len(block.boxes) == len(texts):
            confidences = block.confidences or [None] * len(texts)
            for text, box, confidence in zip(texts, block.boxes, confidences, strict=False):
                lines += _cells(TextLine(text, block.page, *box, confidence))
                bottom = max(bottom, box[3])
            continue
        row = block.cell[:2] if block.cell else None
        if row is None or row != last_row:
            row_top = bottom + (0 if row and last_row else _ROW // 2)
        last_row = row
        for index, text in enumerate(texts):
            across = block.kind is Kind.TABLE_ROW
            left = _COLUMN * (index if across else block.cell[2] if block.cell else 0)
            top = row_top + (0 if across else _ROW * index)
            text = text.replace("\t", "  \t").expandtabs()
            box = left, top, left + min(_LETTER * len(text), _COLUMN - 1), top + _ROW
            lines += _cells(TextLine(text, block.page, *box, on_grid=True, heading=block.kind is Kind.HEADING))
            bottom = max(bottom, top + _ROW)
    return lines


def _cells(line: TextLine) -> Iterator[TextLine]:
    for cell in _CELL.finditer(line.text[:MAX_LINE].replace("\xa0", " ").replace("\u202f", " ")):
        yield replace(line, text=" ".join(cell[0].split()), left=line.x_at(cell.start()), right=line.x_at(cell.end()))
