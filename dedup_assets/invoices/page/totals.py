"""The invoice's total: with tax, and before anything that was paid or carried over."""

import re
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from itertools import combinations, takewhile
from typing import NamedTuple

from dedup_assets.invoices.amounts import Figure
from dedup_assets.invoices.page.amount_labels import Role, role_of
from dedup_assets.invoices.page.layout import Line, Page, Reading

_SUMS = Role.GROSS, Role.TOTAL, Role.DUE
_LETTERS = re.compile(r"[^\W\d_]{2,}")
_SUFFIX = re.compile(
    r" \(?(?:ttc|ht|brutto|netto|(?:in|ex)[ck]l?\.? ?(?:vat|gst|tax|mwst|ust|btw|moms)|iva incl\w*)[.)]*$"
)
_NEARBY = 12
"""How many of the amounts before a total are tried as its parts."""


class Amount(NamedTuple):
    role: Role
    figure: Figure
    line: Line
    label: Line


class _Sum(NamedTuple):
    role: Role
    value: Decimal
    amount: Amount


def find_amounts(page: Page) -> list[Amount]:
    """The amounts whose label says what they are, from the top down."""
    return [amount for line in page.lines for amount in _amounts_of(page, line)]


def decimal_mark(pages: list[Page]) -> str | None:
    marks = Counter(figure.decimal_mark for page in pages for line in page.lines for figure in line.figures)
    return max((mark for mark in ".," if marks[mark]), key=marks.__getitem__, default=None)


def read_total(amounts: list[Amount], decimals: int, mark: str | None) -> tuple[Reading[Decimal], Amount] | None:
    valued = ((each, each.figure.value(decimals, mark)) for each in amounts)
    sums = [_Sum(each.role, value, each) for each, value in valued if value is not None]
    best = _stated(sums) or _implied(sums)
    if best is None:
        return None
    best, sums = _finished(best, sums)
    same = [each for each in sums if each.value == best.value]
    legible = any(each.amount.line.confident() for each in same)
    sure = legible and not best.amount.figure.dashed and _undisputed(best, sums)
    return Reading(best.value, best.amount.line, sure), best.amount


def _stated(sums: list[_Sum]) -> _Sum | None:
    """Sections and tax tables have totals too, but none is larger than the whole."""
    for role in _SUMS:
        if found := [each for each in sums if each.role is role and (each.value or role is not Role.DUE)]:
            return max(reversed(found), key=lambda each: abs(each.value))
    return None


def _implied(sums: list[_Sum]) -> _Sum | None:
    """Receipts may name their total `Paid` or `Net total`."""
    named = [each for each in sums if each.role in (Role.SOME_TOTAL, Role.PAID, Role.NET) and each.value]
    return max(reversed(named), key=lambda each: abs(each.value), default=None)


def _finished(best: _Sum, sums: list[_Sum]) -> tuple[_Sum, list[_Sum]]:
    """Follows a total down to a later one that adds tax or charges to it, takes a discount off, or rounds it.

    The later one inherits the role, and the earlier one turns out to be a subtotal.
    """
    start, sums = sums.index(best), list(sums)
    for at in range(start + 1, min(start + _NEARBY, len(sums))):
        later, between = sums[at], sums[start + 1 : at]
        if later.role not in (*_SUMS, Role.NET) or later.value == best.value:
            continue
        change = abs(later.value) - abs(best.value)
        roles = {each.role for each in between if each.value}
        if roles & {Role.PAID, Role.CARRIED, Role.TENDER}:
            break
        rounded = abs(change) < 1 and (Role.ROUNDING in roles or "round" in later.amount.label.folded)
        taxed = best.role is not Role.GROSS and change > 0 and later.role in _SUMS and roles & {Role.TAX, Role.CHARGE}
        discounted = best.role is Role.TOTAL and later.role is not Role.NET and _discounted(-change, between)
        if rounded or taxed or discounted:
            sums[start] = best._replace(role=Role.NET)
            sums[at] = later._replace(role=best.role)
            best, start = sums[at], at
    return best, sums


def _discounted(change: Decimal, between: list[_Sum]) -> bool:
    discount = sum(abs(each.value) for each in between if each.role is Role.DISCOUNT)
    tax = sum(abs(each.value) for each in between if each.role is Role.TAX)
    return bool(discount) and change in (discount, discount - tax)


def _undisputed(best: _Sum, sums: list[_Sum]) -> bool:
    roles = {each.role for each in sums if each.value}
    if _adds_up(best, sums):
        later = sums[sums.index(best) :]
        return not any(each.role is Role.GROSS and abs(each.value) > abs(best.value) + 1 for each in later)
    if best.role not in _SUMS:
        settled = {each.role for each in sums if each.value == best.value}
        only_sum = best.role is Role.PAID and roles <= {Role.PAID, Role.TAX, Role.TENDER}
        return only_sum or (len(settled) > 1 and not settled.isdisjoint({Role.PAID, Role.TENDER}))
    if best.role is Role.DUE and roles & {Role.PAID, Role.CARRIED}:
        return False
    last = max(at for at, each in enumerate(sums) if each.value == best.value)
    for at, each in enumerate(sums):
        larger = abs(each.value) > abs(best.value) + 1
        if larger and each.role in _SUMS and at > last and Role.CARRIED not in roles:
            return False
        if each.role is best.role and abs(abs(each.value) - abs(best.value)) > 1 and each.role is not Role.DUE:
            return False
    return True


def _adds_up(best: _Sum, sums: list[_Sum]) -> bool:
    """Whether it is a net amount plus taxes, as the page gives them."""
    at = sums.index(best)
    near = sums[max(at - _NEARBY, 0) : at + _NEARBY]
    taxes = [abs(each.value) for each in near if each.role in (Role.TAX, Role.CHARGE) and each.value][-6:]
    rounding = max((abs(each.value) for each in near if each.role is Role.ROUNDING), default=0)
    nets = {abs(each.value) for each in near if each.role in (Role.NET, Role.TOTAL)}
    added = {sum(some) for count in (1, 2, 3) for some in combinations(taxes, count)}
    return any(abs(net + tax - abs(best.value)) <= min(rounding, 1) for net in nets for tax in added)


def _amounts_of(page: Page, line: Line) -> Iterator[Amount]:
    """A label owns the amount after it in its line, else the last of those beside it, else the one below it."""
    if len(line.text) > 200 or not _LETTERS.search(line.text):
        return
    start, role, beside = 0, None, _beside(page, line)
    for figure in line.figures:
        if _is_money(line, figure) and (role := role_of(_wording(line, start, figure.start), line.scanned)):
            # In `VAT on 112.90   16.94`, the figure within the label is not the amount.
            if not (beside and figure is line.figures[-1] and role is Role.TAX):
                yield Amount(role, figure, line, line)
                start = figure.end
        elif figure.decimal_mark:
            start = figure.end
    if start and not line.folded[start:].strip(" .:)").endswith(tuple("abcdefghijklmnopqrstuvwxyz%")):
        return
    suffix = _SUFFIX.search(beside[-1].folded) if beside else None
    role = role_of(_wording(line, start, len(line.text)) + (suffix[0] if suffix else ""), line.scanned)
    if role is None or (start and not beside):
        return
    role = _with_line_above(page, line, role)
    if beside:
        sizes = [abs(each.figures[-1].value() or Decimal()) for each in beside]
        # The foot of a tax table ends with the tax, which is less than the amount before it.
        partial = role is Role.TOTAL and sizes[-1] < max(sizes) and beside[-2].figures[-1].decimal_mark
        yield Amount(Role.SOME_TOTAL if partial else role, beside[-1].figures[-1], beside[-1], line)
    elif (under := page.below(line, gap=1.2)) and _is_priced(under):
        if not _in_item_row(page, line, under):
            yield Amount(role, under.figures[-1], under, line)
        elif role is Role.GROSS and (foot := _foot_of_column(page, line)):
            yield Amount(role, foot.figures[-1], foot, line)


def _wording(line: Line, start: int, end: int) -> str:
    """A label without the date in it (`Amount due by 3 May 2026`), but with an `incl. VAT` after its amount."""
    text = line.folded[:end]
    for day in line.dates:
        text = text[: day.start].ljust(day.end) + text[day.end :] if day.end <= end else text
    suffix = _SUFFIX.search(line.folded, end)
    return text[start:] + (suffix[0] if suffix else "")


def _foot_of_column(page: Page, head: Line) -> Line | None:
    """The last amount under a heading, if it is the sum of the others, as in a table of tax rates."""
    cells = list(takewhile(_is_priced, page.column(head, _NEARBY, gap=2.5)))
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
