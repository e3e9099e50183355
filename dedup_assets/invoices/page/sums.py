"""Pairs the amounts on a page with their labels."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import takewhile
from typing import NamedTuple

from dedup_assets.invoices.amounts import Figure
from dedup_assets.invoices.page.amount_labels import SUMS, Role, role_of
from dedup_assets.invoices.page.layout import PageLines, TextLine
from dedup_assets.invoices.page.vocabulary import Meaning

_LETTERS = re.compile(r"[^\W\d_]{2,}")
_SUFFIX = re.compile(
    r" \(?(?:ttc|ht|brutto|netto|(?:in|ex)[ck]l?\.? ?(?:vat|gst|tax|mwst|ust|btw|moms)|iva incl\w*)[.)]*$"
)
_MAX_RATES = 12


class Amount(NamedTuple):
    role: Role
    figure: Figure
    line: TextLine
    label: TextLine
    signed: Decimal = Decimal()
    """What the figure is worth. `read_total` fills it in, as it depends on the currency."""

    @property
    def size(self) -> Decimal:
        return abs(self.signed)


def find_amounts(page: PageLines) -> list[Amount]:
    """The amounts whose label says what they are, from the top down."""
    found = [amount for line in page.lines for amount in _amounts_of(page, line)]
    return found if any(amount.role in SUMS for amount in found) else found + _unlabelled_total(page, found)


def _unlabelled_total(page: PageLines, found: list[Amount]) -> list[Amount]:
    """The figure under the tax, if it is that tax plus a net amount."""
    tax = next((amount for amount in reversed(found) if amount.role is Role.TAX), None)
    cell = page.below(tax.line, gap=3, span=(tax.label.left, tax.line.right)) if tax else None
    if not (tax and cell and _is_priced(cell)):
        return []
    net = cell.figures[-1].value() - tax.figure.value()
    proved = any(amount.role is Role.NET and amount.figure.value() == net for amount in found)
    return [Amount(Role.TOTAL, cell.figures[-1], cell, cell)] if proved else []


def _amounts_of(page: PageLines, line: TextLine) -> Iterator[Amount]:
    """The amounts of a line's labels: the one after each, else the last beside the line, else the one below it."""
    if len(line.text) > 200 or not _LETTERS.search(line.text):
        return
    start, beside = 0, _beside(page, line)
    for figure in line.figures:
        role = role_of(_label_text(line, start, figure.start), line.scanned) if _is_money(line, figure) else None
        if beside and figure is line.figures[-1] and (role is Role.TAX or figure.digits.isdigit()):
            continue  # In `VAT on 112.90   16.94` and `Card 4412   16.94`, the figure is part of the label.
        if role:
            yield Amount(role, figure, line, line)
        if role or figure.decimal_mark:
            start = figure.end
    suffix = _SUFFIX.search(beside[-1].folded) if beside else None
    role = role_of(_label_text(line, start, len(line.text)) + (suffix[0] if suffix else ""), line.scanned)
    if role and beside:
        role = _kind_of_total(page, line, beside) if role is Role.TOTAL else role
        yield Amount(role, beside[-1].figures[-1], beside[-1], line)
    elif role and not start and (under := _under(page, line, role)):
        yield Amount(role, under.figures[-1], under, line)


def _kind_of_total(page: PageLines, label: TextLine, cells: list[TextLine]) -> Role:
    """What `Total` is in its place. `Sub` may stand over it, and a tax table's foot ends with the smaller tax."""
    above = page.above(label, gap=0.2)
    if above and above.folded in ("sub", "sub-") and not _beside(page, above):
        return Role.NET
    sizes = [abs(each.figures[-1].value()) for each in cells]
    return Role.SOME_TOTAL if sizes[-1] < max(sizes) and cells[-2].figures[-1].decimal_mark else Role.TOTAL


def _under(page: PageLines, label: TextLine, role: Role) -> TextLine | None:
    cell = page.below(label, gap=2)
    if cell is None or not _is_priced(cell) or any(each.meaning is Meaning.BARE_NUMBER for each in cell.labels):
        return None
    if not _in_item_row(page, label, cell):
        return cell
    return _foot_of_column(page, label) if role is Role.GROSS else None


def _label_text(line: TextLine, start: int, end: int) -> str:
    """A label without the date in it (`Amount due by 3 May 2026`), but with an `incl. VAT` after its amount."""
    text = line.folded[:end]
    for day in line.dates:
        text = text[: day.start].ljust(day.end) + text[day.end :] if day.end <= end else text
    suffix = _SUFFIX.search(line.folded, end)
    return text[start:] + (suffix[0] if suffix else "")


def _foot_of_column(page: PageLines, head: TextLine) -> TextLine | None:
    """The last amount under a heading, if it is the sum of the others, as in a table of tax rates.

    Where the column goes on to take off what was paid, it ends before that.
    """
    column = list(takewhile(_is_priced, page.column(head, _MAX_RATES, gap=2.5)))
    cells = list(takewhile(lambda cell: all(role_of(each.folded) is not Role.PAID for each in page.row(cell)), column))
    if len(cells) == 1 < len(column):
        return cells[0]
    values = [cell.figures[-1].value() for cell in cells]
    return cells[-1] if len(cells) > 1 and values[-1] == sum(values[:-1]) else None


def _beside(page: PageLines, line: TextLine) -> list[TextLine]:
    """The amounts to its right, up to the next label. A quantity with its unit is no label."""
    cells = []
    for other in page.right_of(line):
        if _is_amount_cell(other):
            cells.append(other)
        elif _has_words(other) and not (other.text[0].isdigit() and len(other.text) < 12):
            break
    return cells


def _is_priced(line: TextLine) -> bool:
    return _is_amount_cell(line) and (not line.figures[-1].digits.isdigit() or line.is_priced(line.figures[-1]))


def _has_words(line: TextLine) -> bool:
    """Whether it has words other than currencies and the short tax codes of till receipts."""
    currencies = {start for start, _, _ in line.currencies}
    words = _LETTERS.finditer(_SUFFIX.sub("", line.folded) if line.figures else line.text)
    return any(len(word[0]) > 2 and word.start() not in currencies for word in words)


def _is_amount_cell(line: TextLine) -> bool:
    return bool(line.figures) and not line.dates and not _has_words(line) and _is_money(line, line.figures[-1])


def _is_money(line: TextLine, figure: Figure) -> bool:
    """Whether a figure may be money. A whole number is only beside a currency or at the end of its cell."""
    before, after = line.text[: figure.start], line.text[figure.end :]
    if (re.search(r"\w[-/]$", before[-2:]) and not figure.negative) or re.match(r"[-/]\w", after):
        return False
    if re.search(r"[.,]\d{4}$", figure.digits):
        return False
    if line.is_priced(figure):
        return True
    plain = figure.digits.isdigit() and (len(figure.digits) > 7 or before[-1:].isalpha() or figure.digits[0] == "0")
    return not plain and not after.strip()


def _in_item_row(page: PageLines, head: TextLine, cell: TextLine) -> bool:
    """Whether `Total` heads a column of items, rather than one box in a row of sums."""
    among_sums = any(role_of(each.folded) in (Role.NET, Role.TAX) for each in page.row(head) if each is not head)
    boxed = among_sums and not any(map(_has_words, page.row(cell)))
    continued = (following := page.below(cell)) is not None and _is_amount_cell(following)
    return continued or (not boxed and sum(map(_is_amount_cell, page.row(cell))) > 1)
