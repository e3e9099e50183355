"""The invoice's lines: the rows whose amounts add up to one of its sums."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import combinations, groupby
from typing import NamedTuple

from dedup_assets.invoices.amounts import Figure, to_minor
from dedup_assets.invoices.invoice import InvoiceLine
from dedup_assets.invoices.page.layout import PageLines, TextLine
from dedup_assets.invoices.page.sums import SUMS, Amount, Role

_NO_ITEMS = *SUMS, Role.NET, Role.TAX, Role.CARRIED, Role.PAID, Role.TENDER
_MAX_SUMS, _MAX_COLUMNS = 12, 3
_CENT = Decimal("0.01")


class Items(NamedTuple):
    amounts: list[Amount]
    sum: Amount


def find_items(amounts: list[Amount]) -> list[Items]:
    """Each amount that is the sum of all the rows above it in one column, the earliest first."""
    rows = _rows(amounts)
    is_item = [
        not any(each.role in _NO_ITEMS and each.caption.bottom > each.line.middle for each in row) for row in rows
    ]
    closing = [at for at in range(len(rows)) if not is_item[at] or at >= len(rows) - 3]
    found = []
    for at in closing[-_MAX_SUMS:]:
        above = [row for row, item in zip(rows[:at], is_item, strict=False) if item]
        for target in (each for each in rows[at] if each.signed and each.role not in (Role.TAX, Role.CARRIED)):
            # A discount or carriage may stand between the items and their sum.
            ends = (end for end in range(len(above), max(len(above) - 3, 0), -1))
            tried = (column for end in ends for column in _columns(above[:end]))
            column = next((each for each in tried if abs(sum(item.signed for item in each)) == target.size), None)
            if column and (len(column) > 1 or target.role is not Role.UNKNOWN or target is amounts[-1]):
                found.append(Items(column, target))
    return found


def _rows(amounts: list[Amount]) -> list[list[Amount]]:
    rows: list[list[Amount]] = []
    for amount in amounts:
        line, last = amount.line, rows[-1][-1].line if rows else None
        if last and last.page == line.page and abs(last.middle - line.middle) < line.height / 2:
            rows[-1].append(amount)
        else:
            rows.append([amount])
    return rows


def _columns(rows: list[list[Amount]]) -> Iterator[list[Amount]]:
    """The amounts above each of the last row's, from the right."""
    for anchor in rows[-1][: -_MAX_COLUMNS - 1 : -1]:
        left, right = _span(anchor)
        level = ([each for each in row if _span(each)[0] < right and left < _span(each)[1]] for row in rows)
        yield [found[-1] for found in level if found]


def _span(amount: Amount) -> tuple[float, float]:
    slack = amount.line.height / 4
    return amount.line.x_at(amount.figure.start) - slack, amount.line.x_at(amount.figure.end) + slack


def invoice_lines(
    items: Items, pages: list[PageLines], mark: str | None, decimals: int, sign: int
) -> tuple[InvoiceLine, ...]:
    """The items as a ledger takes them, or none if one of them is faint. Their sum is given that `sign`."""
    sign *= 1 if sum(each.signed for each in items.amounts) > 0 else -1
    by_number = {page.number: page for page in pages}
    lines = []
    for number, amounts in groupby(items.amounts, key=lambda each: each.line.page):
        for amount in amounts:
            row, minor = by_number[number].row(amount.line), to_minor(amount.signed, decimals)
            if minor is None or not amount.line.confident():
                return ()
            quantity, price = _factors(row, amount, mark)
            lines.append(
                InvoiceLine(
                    description=_description(row), quantity=quantity, unit_price=price, amount_minor=sign * minor
                )
            )
    return tuple(lines)


def _factors(row: list[TextLine], amount: Amount, mark: str | None) -> tuple[str | None, str | None]:
    """The quantity and the unit price: two figures of the row whose product is its amount."""
    figures = [(line, each) for line in row for each in line.figures if (line, each) != (amount.line, amount.figure)]
    for later, earlier in combinations(figures[:-9:-1], 2):
        (_, quantity), (_, price) = sorted((earlier, later), key=lambda each: _priced(*each))
        if abs(abs(quantity.value(mark) * price.value(mark)) - amount.size) < _CENT:
            unit = price.value(mark)
            return f"{quantity.value(mark).normalize():f}", f"{unit if price.decimal_mark else unit.normalize():f}"
    return None, None


def _priced(line: TextLine, figure: Figure) -> tuple[bool, bool]:
    return line.is_priced(figure), bool(line.currencies)


def _description(row: list[TextLine]) -> str:
    texts = (line.text[: line.prices[0].start].rstrip(" €$£-") if line.prices else line.text for line in row)
    return max(["", *texts], key=lambda text: len(re.findall(r"[^\W\d_]", text)))
