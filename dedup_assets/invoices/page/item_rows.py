"""What the pages say of each item: the text in the row of its amount, and in the rows that run on under it."""

import re
from collections.abc import Iterator
from datetime import date
from itertools import dropwhile, islice, pairwise, takewhile, zip_longest

from dedup_assets.invoices.descriptions import MAX_ITEMS, by_amount
from dedup_assets.invoices.invoice import Descriptions
from dedup_assets.invoices.page.amount_labels import SUMS, Role
from dedup_assets.invoices.page.layout import Line, Page
from dedup_assets.invoices.page.parts import Sheet

Row = list[Line]

_STAMP = re.compile(
    r"\b(?:copy|duplicate|original|reprint|reminder|overdue|paid|received|approved|checked|entered|posted|booked|"
    r"scanned|printed|kopie|duplikat|bezahlt|eingegangen|gebucht|gepruft|copie|duplicata|payee?|acquittee|recu|copia|"
    r"duplicado|pagad[ao]|recibido|betaald|ontvangen|geboekt|pagat[ao]|ricevuto)\b"
)
_MAX_ROWS_BEFORE, _MAX_ROWS_AFTER = 3, 12


def descriptions(part: list[Sheet], addresses: set[Line]) -> Descriptions:
    """Scanned pages have none: OCR changes words, and reads the stamps and handwriting among them."""
    exact = (sheet for sheet in part if not any(line.scanned for line in sheet.page.lines))
    items = islice((item for sheet in exact for item in _items(sheet, addresses)), MAX_ITEMS)
    return by_amount((amount, _plain(line)) for amount, lines in items for line in lines)


def _items(sheet: Sheet, addresses: set[Line]) -> Iterator[tuple[int, list[Line]]]:
    """Text right above the first amount goes under 0: an invoice for one thing may price it only in its sums."""
    rows, sums = _rows(sheet.page), _sums(sheet)
    amounts = {at: amount for at, row in enumerate(rows) if (amount := _amount(row))}
    if not amounts:
        return
    header = addresses | {each.line for each in (sheet.kind, sheet.number, *sheet.dates[:1]) if each}
    before = takewhile(lambda row: _is_free_text(row, header), rows[: min(amounts)][::-1])
    yield 0, _unstamped(list(before))[:_MAX_ROWS_BEFORE][::-1]
    for at, following in zip_longest(amounts, list(amounts)[1:]):
        if sums.isdisjoint(rows[at]):
            under = rows[at + 1 : following] if following else _adjoining(rows[at:])
            own = [line for line in rows[at] if not _is_bare_stamp(line)]
            yield amounts[at], own + _unstamped(under[:_MAX_ROWS_AFTER])


def _sums(sheet: Sheet) -> set[Line]:
    """Before the first subtotal or total, `VAT return` and `Deposit` are items."""
    amounts = dropwhile(lambda each: each.role not in (*SUMS, Role.NET), sheet.amounts)
    return {line for each in amounts if each.role is not Role.CHARGE for line in (each.label, each.line)}


def _is_free_text(row: Row, header: set[Line]) -> bool:
    """Neither the heads of columns, nor an address, nor a label with its value."""
    return len(row) == 1 and row[0] not in header and not any(label.start == 0 for label in row[0].labels)


def _rows(page: Page) -> list[Row]:
    """A watermark is as high as several rows, and belongs to none."""
    rows: list[Row] = []
    for line in page.lines:
        if line.height > 2.5 * page.line_height:
            continue
        if rows and line in page.row(rows[-1][0]):
            rows[-1].append(line)
        else:
            rows.append([line])
    return [sorted(row, key=lambda line: line.left) for row in rows]


def _amount(row: Row) -> int:
    """The row's largest money in hundredths, or else a whole number that ends it in a cell of its own."""
    figures = [figure for line in row for figure in line.figures if line.is_priced(figure)]
    if not figures and len(row) > 1 and not any(line.labels for line in row):
        figures = [figure for figure in row[-1].figures if figure.digits == row[-1].text]
    return max((int(abs(value) * 100) for figure in figures if (value := figure.value())), default=0)


def _adjoining(rows: list[Row]) -> list[Row]:
    """Those that follow the first without a gap, which leaves out the page's foot."""
    close = takewhile(lambda two: two[1][0].top - two[0][0].bottom <= two[0][0].height, pairwise(rows))
    return [row for _, row in close]


def _unstamped(rows: list[Row]) -> list[Line]:
    return [line for row in rows for line in row if not _STAMP.match(line.folded)]


def _is_bare_stamp(line: Line) -> bool:
    """Beside an amount, `Copy paper` is an item."""
    return bool(_STAMP.match(line.folded)) and not re.search(r"[^\W\d_]{4}", _STAMP.sub("", _plain(line)))


def _plain(line: Line) -> str:
    """Without money, and with dates in one spelling, whichever of day and month comes first."""
    spans = [(each.start, each.end, "") for each in line.figures if line.is_priced(each)]
    spans += [(start, end, "") for start, end, _ in line.currencies]
    spans += [(each.start, each.end, _digits(min(each.readings))) for each in line.dates]
    parts, at = [], 0
    for start, end, spelling in sorted(spans):
        parts += [line.folded[at:start], spelling]
        at = max(at, end)
    return " ".join([*parts, line.folded[at:]])


def _digits(day: date) -> str:
    return f"{day.year}{min(day.month, day.day):02}{max(day.month, day.day):02}"
