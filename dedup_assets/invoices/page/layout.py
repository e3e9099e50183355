"""Lines with places, and what stands beside and below them. Formats without geometry are laid out on a grid."""

import re
import unicodedata
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import accumulate, groupby
from statistics import median

from dedup_assets.invoices.amounts import Figure, find_figures
from dedup_assets.invoices.currencies import IN_USE, find_currencies
from dedup_assets.invoices.invoice import FieldOrigin, FieldSource
from dedup_assets.invoices.page.vocabulary import Term
from dedup_assets.invoices.page.words import Word, find_words
from dedup_assets.records import Block, Kind, Structure
from dedup_assets.text.dates import DateMatch, find_dates
from dedup_assets.text.folding import fold

CONFIDENT = 0.9
_CELL = re.compile(r"[^\s|](?:[^\s|]| {1,2}(?=[^\s|]))*")
_LETTER_SPACED = re.compile(r"(?<!\S)(?:[^\W\d_]{1,2} ){2,}[^\W\d_]{1,2}(?![^\s:.#])")
_ACCENTS = dict(zip("¨´ˆ˜ˇ˚", "\u0308\u0301\u0302\u0303\u030c\u030a", strict=True))
_LOOSE_ACCENT = re.compile(r"[¨ˆ˜ˇ˚] ?[^\W\d_]|´[aeiouyıAEIOU]")
_CZECH_NUMBER = re.compile(r"\b[čČ](?=\.)")
MAX_LINE = 2000
MAX_LINES = 20_000
"""A line counts once more for each 200 characters. Of a longer file only this much is read, and its total is unsure."""
_CUT_CODE = re.compile(r"[A-Z\d][-/]$")
_MAX_WRAPPED_LINES = 400
_REACH = 80
"""How many lines around a line are searched for its neighbours, so that a huge table costs linear time."""
_WATERMARK = 2.5
"""A line that is so many times as high as most belongs to no row."""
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
    def words(self) -> list[Word]:
        # Without its accent, the Czech `č.` for `no.` could not be told from an initial.
        folded = fold(_CZECH_NUMBER.sub("n", self.text)) if "c." in self.folded else self.folded
        return find_words(folded, self.scanned)

    @cached_property
    def has_digits(self) -> bool:
        return bool(re.search(r"\d", self.text))

    @cached_property
    def dates(self) -> list[DateMatch]:
        return find_dates(self.folded) if self.has_digits else []

    @cached_property
    def figures(self) -> list[Figure]:
        """The numbers that are no part of a date."""
        found = find_figures(self.folded) if self.has_digits else []
        return [each for each in found if not any(day.start <= each.start < day.end for day in self.dates)]

    @cached_property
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


class PageLines:
    """A page's lines from the top down, and which of them are neighbours."""

    def __init__(self, lines: list[TextLine]) -> None:
        self.lines = sorted(lines, key=lambda line: (line.middle, line.left))
        self.number = lines[0].page
        self.line_height = median(line.height for line in lines)
        self._middles = [line.middle for line in self.lines]
        self._rows: dict[TextLine, list[TextLine]] = {}

    @cached_property
    def rows(self) -> list[list[TextLine]]:
        """Its lines row by row. Watermarks come last."""
        rows: list[list[TextLine]] = []
        watermarks = []
        for line in self.lines:
            if line.height > _WATERMARK * self.line_height:
                watermarks.append([line])
            elif rows and line in self.row(rows[-1][0]):
                rows[-1].append(line)
            else:
                rows.append([line])
        return [sorted(row, key=lambda line: line.left) for row in rows] + watermarks

    @cached_property
    def price_tops(self) -> list[float]:
        """Where the lines with money on them start."""
        return sorted(line.top for line in self.lines if any(map(line.is_priced, line.figures)))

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

    def above(self, line: TextLine, gap: float = 1.6, span: tuple[float, float] | None = None) -> TextLine | None:
        at = bisect_left(self._middles, line.middle - line.height / 2)
        return _in_column(line, self.lines[max(at - _REACH, 0) : at][::-1], gap, span)

    def column(self, line: TextLine, count: int, gap: float = 1.6) -> list[TextLine]:
        """Up to `count` lines that follow it downwards without a break."""
        lines = [line]
        while len(lines) <= count and (following := self.below(lines[-1], gap)):
            lines.append(following)
        return lines[1:]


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


def readable_blocks(structure: Structure) -> int:
    """How many of its blocks are within MAX_LINES."""
    sizes = accumulate(block.text.count("\n") + 1 + len(block.text) // 200 for block in structure.blocks)
    return bisect_right(list(sizes), MAX_LINES)


def shown_blocks(structure: Structure) -> list[Block]:
    """The blocks to lay out. A mail's subject and sender are no title and no supplier, and a PDF draws its form."""
    blocks = structure.blocks[: readable_blocks(structure)]
    return [block for block in blocks if not (block.kind is Kind.FIELD and (block.boxes or is_mail(structure)))]


def lay_out(blocks: Iterable[Block]) -> Iterator[PageLines]:
    """Lays blocks out page by page, so that a reader can stop early."""
    shown = (block for block in blocks if block.kind not in (Kind.DELETED, Kind.COMMENT))
    for _, on_page in groupby(shown, key=lambda block: block.page):
        if lines := _lines(on_page):
            yield _unwrapped(PageLines(lines))


def _unwrapped(page: PageLines) -> PageLines:
    """Joins the captions and numbers that a narrow cell has wrapped."""
    joined: dict[TextLine, TextLine | None] = {}
    for upper in page.lines[:_MAX_WRAPPED_LINES]:
        may_go_on = upper not in joined and (_is_wording(upper) or _CUT_CODE.search(upper.text))
        lower = page.below(upper, gap=0.4) if may_go_on else None
        same_type = lower and abs(upper.height - lower.height) < 0.2 * upper.height
        if lower and same_type and (whole := _whole_code(upper, lower) or _whole_caption(page, upper, lower)):
            joined[upper], joined[lower] = whole, None
    return PageLines([each for line in page.lines if (each := joined.get(line, line))]) if joined else page


def _whole_code(upper: TextLine, lower: TextLine) -> TextLine | None:
    goes_on = _CUT_CODE.search(upper.text) and lower.has_digits and " " not in lower.text and not lower.prices
    return replace(upper, text=upper.text + lower.text) if goes_on else None


def _whole_caption(page: PageLines, upper: TextLine, lower: TextLine) -> TextLine | None:
    """The caption in one line, level with its value."""
    if not (_is_wording(upper) and _is_wording(lower)):
        return None
    unfinished = upper.words[-1].means(Term.FILLER, Term.WITH, Term.WITHOUT) or upper.folded in ("sub", "sub-")
    between = replace(upper, top=upper.middle, bottom=lower.middle)
    values = {value for line in (upper, between, lower) for value in page.right_of(line)[:1]} - {upper, lower}
    if not ((unfinished or lower.text[0].islower()) and len(values) == 1 and (value := values.pop()).has_digits):
        return None
    text, left, right = f"{upper.text} {lower.text}", min(upper.left, lower.left), max(upper.right, lower.right)
    return replace(upper, text=text, left=left, right=right, top=value.top, bottom=value.top + upper.height)


def _is_wording(line: TextLine) -> bool:
    known = not line.has_digits and len(line.text) < 40 and not any(word.means(Term.UNKNOWN) for word in line.words)
    return known and bool(line.words)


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
        text = " ".join(_LETTER_SPACED.sub(_closed_up, _LOOSE_ACCENT.sub(_accented, cell[0])).split())
        box = line.x_at(cell.start()), line.top, line.x_at(cell.end()), line.bottom
        yield TextLine(text, line.page, *box, line.confidence, line.on_grid, line.heading)


def _accented(loose: re.Match[str]) -> str:
    """TeX draws an accent and then its letter, which gives `M¨uller`."""
    return unicodedata.normalize("NFC", loose[0][-1].replace("ı", "i") + _ACCENTS[loose[0][0]])


def _closed_up(spaced: re.Match[str]) -> str:
    """`INVOICE` for `I N VO I C E`, but `de la` stays as it is."""
    pieces = spaced[0].split()
    return "".join(pieces) if sum(len(piece) == 1 for piece in pieces) >= max(3, len(pieces) / 2) else spaced[0]
