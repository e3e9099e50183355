"""Finds an invoice's number, date or total again: by the caption beside or above it, or else by its place."""

import re
from collections.abc import Iterable, Iterator
from datetime import date
from decimal import Decimal
from typing import NamedTuple

from msgspec import Struct

from dedup_assets.invoices.learning.sheet import Sheet, fixed_words
from dedup_assets.invoices.numbers import normalise_number
from dedup_assets.invoices.page.layout import CONFIDENT, PageLines, TextLine
from dedup_assets.text.dates import DateOrder

_CAPTION_WORDS = 5
_CONFIDENT_NUMBER = 0.95
_NEAR = 4
"""Points by which a value without a caption may have moved."""


class Spot(NamedTuple):
    """A value on a page."""

    value: str | date | Decimal | None
    """None where it cannot be read with confidence."""
    page: PageLines
    line: TextLine
    start: int


class Anchor(Struct, frozen=True, array_like=True):
    """What marks the place of a value. Any one caption is enough, and the place counts only where there is none."""

    before: str = ""
    left: str = ""
    above: str = ""
    place: tuple[int, int, int] | None = None
    """Its line's left, right and top on the first page."""

    def meets(self, other: "Anchor") -> bool:
        if self.place and other.place:
            left, right, top = (abs(a - b) <= _NEAR for a, b in zip(self.place, other.place, strict=True))
            return top and (left or right)
        pairs = (self.before, other.before), (self.left, other.left), (self.above, other.above)
        return any(own and own == theirs for own, theirs in pairs)


def anchor_of(sheet: Sheet, spot: Spot) -> Anchor:
    page, line = spot.page, spot.line
    if before := _caption(line, spot.start):
        return Anchor(before=before)
    is_amount = isinstance(spot.value, Decimal)
    beside = [each for each in page.row(line) if each.left < line.left and each.text.strip(":=. ")][::-1]
    # A row of sums may have a currency or a rate between caption and amount.
    left = next(filter(None, map(_caption, beside if is_amount else beside[:1])), "")
    over = page.above(line)
    above = _caption(over) if over and not over.has_digits and not (left and is_amount) else ""
    if left or above or is_amount or page is not sheet.first:
        return Anchor(left=left, above=above)
    return Anchor(place=(round(line.left), round(line.right), round(line.top)))


def find(sheet: Sheet, anchors: Iterable[Anchor], spots: Iterable[Spot]) -> Spot | None:
    """The value that stands at every one of the anchors. None if one is missing, or if they do not agree."""
    anchored = [(anchor_of(sheet, spot), spot) for spot in spots]
    found = [[spot for its, spot in anchored if anchor.meets(its)] for anchor in anchors]
    values = {spot.value for each in found for spot in each}
    return found[0][0] if all(found) and len(values) == 1 and None not in values else None


def shape_of(number: str) -> str:
    """A pattern for the numbers of its series: the same separators, and parts of about the same kind and length."""
    pattern = ""
    for at, part in enumerate(re.split(r"([\W_]+)", number)):
        if at % 2 or not part:
            pattern += re.escape(part)
        else:
            kind = r"\d" if part.isdigit() else r"[^\W\d_]" if part.isalpha() else r"[^\W_]"
            pattern += f"{kind}{{{max(len(part) - 1, 1)},{len(part) + 1}}}"
    return pattern


def numbers(sheet: Sheet, shape: str) -> Iterator[Spot]:
    pattern = re.compile(rf"(?<![\w/-])(?<!\d[.,]){shape}(?![\w%]|[./,-]\w)", re.IGNORECASE)
    for page, line in sheet.lines():
        for match in pattern.finditer(line.text) if line.has_digits else ():
            in_date = any(day.start <= match.start() and match.end() <= day.end for day in line.dates)
            if not in_date and any(map(str.isdigit, match[0])):
                value = normalise_number(match[0]) if line.confident(_CONFIDENT_NUMBER) else None
                yield Spot(value, page, line, match.start())


def dates(sheet: Sheet, order: DateOrder | None) -> Iterator[Spot]:
    """`order` is passed over where the sheet's own dates prove another."""
    if order is not DateOrder.YEAR_FIRST and proven_orders(sheet) - {order}:
        order = None
    for page, line in sheet.lines():
        for day in line.dates:
            yield Spot(day.resolve(order) if line.confident(CONFIDENT) else None, page, line, day.start)


def proven_orders(sheet: Sheet) -> set[DateOrder]:
    return {day.order for _, line in sheet.lines() for day in line.dates if day.order}


def amounts(sheet: Sheet, mark: str | None) -> Iterator[Spot]:
    """The last figure of each line, and any other that is written as money."""
    for page, line in sheet.lines():
        for figure in line.figures:
            if figure is line.figures[-1] or line.is_priced(figure):
                clear = line.confident(CONFIDENT) and not figure.dashed
                yield Spot(figure.value(mark) if clear else None, page, line, figure.start)


def _caption(line: TextLine, end: int | None = None) -> str:
    """The last fixed words before `end`. A currency is no caption."""
    text = line.folded[:end]
    for start, stop, _ in line.currencies:
        text = text[:start] + " " * len(text[start:stop]) + text[stop:]
    return " ".join(fixed_words(text).split()[-_CAPTION_WORDS:])
