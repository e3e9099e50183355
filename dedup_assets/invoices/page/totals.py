"""The invoice's total: with tax, and before anything that was paid or carried over."""

import re
from collections import Counter
from collections.abc import Iterator
from decimal import Decimal
from itertools import combinations
from typing import NamedTuple

from dedup_assets.invoices.amounts import Figure
from dedup_assets.invoices.currencies import find_currencies
from dedup_assets.invoices.page.amount_labels import Role, role_of
from dedup_assets.invoices.page.layout import Line, Page, Reading

_SUMS = Role.GROSS, Role.TOTAL, Role.DUE
_LETTERS = re.compile(r"[^\W\d_]{2,}")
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
    best = _finished(best, sums)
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


def _finished(best: _Sum, sums: list[_Sum]) -> _Sum:
    """Follows a total down to a later one that adds tax or charges to it, takes a discount off, or rounds it."""
    start = sums.index(best)
    for at in range(start + 1, min(start + _NEARBY, len(sums))):
        later, between = sums[at], sums[start + 1 : at]
        if later.role not in (*_SUMS, Role.NET) or later.value == best.value:
            continue
        change = abs(later.value) - abs(best.value)
        roles = {each.role for each in between if each.value}
        if roles & {Role.PAID, Role.CARRIED, Role.TENDER}:
            break
        rounded = abs(change) < 1 and (Role.ROUNDING in roles or "round" in later.amount.label.folded)
        taxed = best.role is not Role.GROSS and change > 0 and later.role in _SUMS and Role.TAX in roles
        discounted = best.role is Role.TOTAL and later.role is not Role.NET and _discounted(-change, between)
        if rounded or taxed or discounted:
            best, start = later, at
    return best


def _discounted(change: Decimal, between: list[_Sum]) -> bool:
    discount = sum(abs(each.value) for each in between if each.role is Role.DISCOUNT)
    tax = sum(abs(each.value) for each in between if each.role is Role.TAX)
    return bool(discount) and change in (discount, discount - tax)


def _undisputed(best: _Sum, sums: list[_Sum]) -> bool:
    roles = {each.role for each in sums if each.value}
    if _adds_up(best, sums):
        return not any(each.role is Role.GROSS and abs(each.value) > abs(best.value) + 1 for each in sums)
    if best.role not in _SUMS:
        return best.role is Role.PAID and not roles & {Role.NET, Role.TAX, Role.SOME_TOTAL}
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
    taxes = [abs(each.value) for each in near if each.role is Role.TAX and each.value][-6:]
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
        if _is_money(line, figure) and (role := role_of(line.folded[start : figure.start])):
            # In `VAT on 112.90   16.94`, the figure within the label is not the amount.
            if not (beside and figure is line.figures[-1] and role is Role.TAX):
                yield Amount(role, figure, line, line)
                start = figure.end
        elif figure.decimal_mark:
            start = figure.end
    if start and not line.folded[start:].strip(" .:)").endswith(tuple("abcdefghijklmnopqrstuvwxyz%")):
        return
    role = role_of(line.folded[start:])
    if role is None or (start and not beside):
        return
    role = _with_line_above(page, line, role)
    if beside:
        yield Amount(role, beside.figures[-1], beside, line)
    elif (under := page.below(line, gap=1.2)) and _is_amount_cell(under) and not _in_item_row(page, line, under):
        yield Amount(role, under.figures[-1], under, line)


def _with_line_above(page: Page, line: Line, role: Role) -> Role:
    """A label may be wrapped, as `Sub` over `Total`."""
    above = page.above(line, gap=0.2)
    if role is Role.TOTAL and above and above.folded in ("sub", "sub-", "net", "vat", "tax"):
        return role_of(f"{above.folded} {line.folded}") or role
    return role


def _beside(page: Page, line: Line) -> Line | None:
    last = None
    for other in page.right_of(line):
        if _is_amount_cell(other):
            last = other
        elif _has_words(other):
            break
    return last


def _has_words(line: Line) -> bool:
    """Other than currencies and the short tax codes of till receipts."""
    currencies = {start for start, _, _ in find_currencies(line.text)}
    return any(len(word[0]) > 2 and word.start() not in currencies for word in _LETTERS.finditer(line.text))


def _is_amount_cell(line: Line) -> bool:
    return bool(line.figures) and not line.dates and not _has_words(line) and _is_money(line, line.figures[-1])


def _is_money(line: Line, figure: Figure) -> bool:
    """A whole number is money only beside a currency, with grouped digits, or at the end of its cell."""
    before, after = line.text[: figure.start], line.text[figure.end :]
    if re.search(r"\w[-/]$", before[-2:]) and not figure.negative or re.match(r"[-/]\w", after):
        return False
    if figure.decimal_mark or figure.whole:
        return True
    if any(find_currencies(f"{before[-5:]} {after[:5]}")):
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
