"""Pairs the amounts on a page with their labels."""

import re
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from itertools import takewhile
from typing import NamedTuple

from dedup_assets.invoices.amounts import Figure
from dedup_assets.invoices.page.amount_labels import SUMS, Role, role_of
from dedup_assets.invoices.page.labels import Meaning
from dedup_assets.invoices.page.layout import Line, Page

_LETTERS = re.compile(r"[^\W\d_]{2,}")
_SUFFIX = re.compile(
    r" \(?(?:ttc|ht|brutto|netto|(?:in|ex)[ck]l?\.? ?(?:vat|gst|tax|mwst|ust|btw|moms)|iva incl\w*)[.)]*$"
)
_MAX_RATES = 12


class Amount(NamedTuple):
    role: Role
    figure: Figure
    line: Line
    label: Line


def find_amounts(page: Page) -> list[Amount]:
    """The amounts whose label says what they are, from the top down."""
    found = [amount for line in page.lines for amount in _amounts_of(page, line)]
    return found if any(amount.role in SUMS for amount in found) else found + _unlabelled_total(page, found)


def _unlabelled_total(page: Page, found: list[Amount]) -> list[Amount]:
    """The figure under the tax, if it is that tax plus a net amount."""
    tax = next((amount for amount in reversed(found) if amount.role is Role.TAX), None)
    cell = page.below(tax.line, gap=3, span=(tax.label.left, tax.line.right)) if tax else None
    if not (tax and cell and _is_priced(cell)):
        return []
    net = (cell.figures[-1].value() or 0) - (tax.figure.value() or 0)
    proved = any(amount.role is Role.NET and amount.figure.value() == net for amount in found)
    return [Amount(Role.TOTAL, cell.figures[-1], cell, cell)] if proved else []


def decimal_mark(pages: list[Page]) -> str | None:
    marks = Counter(figure.decimal_mark for page in pages for line in page.lines for figure in line.figures)
    return max((mark for mark in ".," if marks[mark]), key=marks.__getitem__, default=None)


def _amounts_of(page: Page, line: Line) -> Iterator[Amount]:
    """A label owns the amount after it in its line, else the last of those beside it, else the one below it."""
    if len(line.text) > 200 or not _LETTERS.search(line.text):
        return
    start, beside = 0, _beside(page, line)
    for figure in line.figures:
        role = role_of(_wording(line, start, figure.start), line.scanned) if _is_money(line, figure) else None
        if beside and figure is line.figures[-1] and (role is Role.TAX or figure.digits.isdigit()):
            continue  # In `VAT on 112.90   16.94` and `Card 4412   16.94`, the figure is part of the label.
        if role:
            yield Amount(role, figure, line, line)
        if role or figure.decimal_mark:
            start = figure.end
    suffix = _SUFFIX.search(beside[-1].folded) if beside else None
    role = role_of(_wording(line, start, len(line.text)) + (suffix[0] if suffix else ""), line.scanned)
    if role and beside:
        yield _last_beside(line, _with_line_above(page, line, role), beside)
    elif role and not start and (under := _under(page, line, role)):
        yield Amount(role, under.figures[-1], under, line)


def _last_beside(label: Line, role: Role, cells: list[Line]) -> Amount:
    """The foot of a tax table ends with the tax, which is less than an amount before it and so no total."""
    sizes = [abs(each.figures[-1].value() or Decimal()) for each in cells]
    partial = role is Role.TOTAL and sizes[-1] < max(sizes) and cells[-2].figures[-1].decimal_mark
    return Amount(Role.SOME_TOTAL if partial else role, cells[-1].figures[-1], cells[-1], label)


def _under(page: Page, label: Line, role: Role) -> Line | None:
    cell = page.below(label, gap=2)
    if cell is None or not _is_priced(cell) or any(each.meaning is Meaning.BARE_NUMBER for each in cell.labels):
        return None
    if not _in_item_row(page, label, cell):
        return cell
    return _foot_of_column(page, label) if role is Role.GROSS else None


def _wording(line: Line, start: int, end: int) -> str:
    """A label without the date in it (`Amount due by 3 May 2026`), but with an `incl. VAT` after its amount."""
    text = line.folded[:end]
    for day in line.dates:
        text = text[: day.start].ljust(day.end) + text[day.end :] if day.end <= end else text
    suffix = _SUFFIX.search(line.folded, end)
    return text[start:] + (suffix[0] if suffix else "")


def _foot_of_column(page: Page, head: Line) -> Line | None:
    """The last amount under a heading, if it is the sum of the others, as in a table of tax rates.

    Where the column goes on to take off what was paid, it ends before that.
    """
    column = list(takewhile(_is_priced, page.column(head, _MAX_RATES, gap=2.5)))
    cells = list(takewhile(lambda cell: all(role_of(each.folded) is not Role.PAID for each in page.row(cell)), column))
    if len(cells) == 1 < len(column):
        return cells[0]
    values = [cell.figures[-1].value() or 0 for cell in cells]
    return cells[-1] if len(cells) > 1 and values[-1] == sum(values[:-1]) else None


def _with_line_above(page: Page, line: Line, role: Role) -> Role:
    """A label may be wrapped, as `Sub` over `Total`."""
    above = page.above(line, gap=0.2)
    if role is Role.TOTAL and above and above.folded in ("sub", "sub-") and not _beside(page, above):
        return Role.NET
    return role


def _beside(page: Page, line: Line) -> list[Line]:
    """The amounts to its right, up to the next label. A quantity with its unit is no label."""
    cells = []
    for other in page.right_of(line):
        if _is_amount_cell(other):
            cells.append(other)
        elif _has_words(other) and not (other.text[0].isdigit() and len(other.text) < 12):
            break
    return cells


def _is_priced(line: Line) -> bool:
    return _is_amount_cell(line) and (not line.figures[-1].digits.isdigit() or line.is_priced(line.figures[-1]))


def _has_words(line: Line) -> bool:
    """Other than currencies and the short tax codes of till receipts."""
    currencies = {start for start, _, _ in line.currencies}
    words = _LETTERS.finditer(_SUFFIX.sub("", line.folded) if line.figures else line.text)
    return any(len(word[0]) > 2 and word.start() not in currencies for word in words)


def _is_amount_cell(line: Line) -> bool:
    return bool(line.figures) and not line.dates and not _has_words(line) and _is_money(line, line.figures[-1])


def _is_money(line: Line, figure: Figure) -> bool:
    """A whole number is money only beside a currency, with grouped digits, or at the end of its cell."""
    before, after = line.text[: figure.start], line.text[figure.end :]
    if (re.search(r"\w[-/]$", before[-2:]) and not figure.negative) or re.match(r"[-/]\w", after):
        return False
    if re.search(r"[.,]\d{4}$", figure.digits):
        return False
    if line.is_priced(figure):
        return True
    plain = figure.digits.isdigit() and (len(figure.digits) > 7 or before[-1:].isalpha() or figure.digits[0] == "0")
    return not plain and not after.strip()


def _in_item_row(page: Page, head: Line, cell: Line) -> bool:
    """Whether `Total` heads a column of items, rather than one box in a row of sums."""
    heads = [role_of(each.folded) for each in page.row(head) if each is not head]
    if any(role in (Role.NET, Role.TAX) for role in heads) and not any(map(_has_words, page.row(cell))):
        return (following := page.below(cell)) is not None and _is_amount_cell(following)
    counted = sum(_is_amount_cell(each) for each in page.row(cell)) > 1
    following = page.below(cell)
    return counted or (following is not None and _is_amount_cell(following))
