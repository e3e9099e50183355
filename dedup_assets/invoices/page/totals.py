"""The invoice's total: with tax, and before anything that was paid or carried over."""

from decimal import Decimal
from itertools import combinations
from typing import NamedTuple

from dedup_assets.invoices.page.amount_labels import SUMS, Role
from dedup_assets.invoices.page.layout import Reading
from dedup_assets.invoices.page.sums import Amount

_NEARBY = 12
"""How many of the amounts before a total are tried as its parts."""


class _Sum(NamedTuple):
    role: Role
    value: Decimal
    amount: Amount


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
    # `Total includes VAT 3.19` reads like a gross total, but is a fraction of the plain one.
    least = max((abs(each.value) for each in sums if each.role is Role.TOTAL), default=Decimal()) / 4
    for role in SUMS:
        found = [each for each in sums if each.role is role and abs(each.value) >= least]
        if found := [each for each in found if each.value or role is not Role.DUE]:
            return max(reversed(found), key=lambda each: abs(each.value))
    return None


def _implied(sums: list[_Sum]) -> _Sum | None:
    """Receipts may name their total `Paid` or `Net total`."""
    named = [each for each in sums if each.role in (Role.SOME_TOTAL, Role.PAID, Role.NET) and each.value]
    named = named or [each for each in sums if each.role is Role.TENDER and "total" in each.amount.label.folded]
    return max(reversed(named), key=lambda each: abs(each.value), default=None)


def _finished(best: _Sum, sums: list[_Sum]) -> tuple[_Sum, list[_Sum]]:
    """Follows a total down to a later one that adds tax or charges to it, takes a discount off, or rounds it.

    The later one inherits the role, and the earlier one turns out to be a subtotal.
    """
    start, sums = sums.index(best), list(sums)
    for at in range(start + 1, min(start + _NEARBY, len(sums))):
        later, between = sums[at], sums[start + 1 : at]
        if later.role not in (*SUMS, Role.NET) or later.value == best.value:
            continue
        change = abs(later.value) - abs(best.value)
        roles = {each.role for each in between if each.value}
        if roles & {Role.PAID, Role.CARRIED, Role.TENDER}:
            break
        rounded = abs(change) < 1 and (Role.ROUNDING in roles or "round" in later.amount.label.folded)
        added = sum(abs(each.value) for each in between if each.role in (Role.TAX, Role.CHARGE))
        # Spanish `total bruto` is before tax, so even a gross total gives way if the figures prove it.
        taxed = later.role in SUMS and added and (change == added or (change > 0 and best.role is not Role.GROSS))
        discounted = best.role is Role.TOTAL and later.role is not Role.NET and _discounted(-change, between)
        # Goods at one tax rate may have a gross total of their own.
        joined = later.role in SUMS and change > 0 and (Role.SOME_TOTAL, change) in {each[:2] for each in sums[:at]}
        if rounded or taxed or discounted or joined:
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
    if best.role not in SUMS:
        tendered = {abs(each.value) for each in sums if each.role is Role.TENDER}
        if any(change + best.value in tendered for change in tendered):
            return True
        settled = {each.role for each in sums if each.value == best.value}
        only_sum = best.role is Role.PAID and roles <= {Role.PAID, Role.TAX, Role.TENDER}
        return only_sum or (len(settled) > 1 and not settled.isdisjoint({Role.PAID, Role.TENDER}))
    if best.role is Role.DUE and roles & {Role.PAID, Role.CARRIED}:
        return False
    last = max(at for at, each in enumerate(sums) if each.value == best.value)
    for at, each in enumerate(sums):
        if "includes" in each.amount.label.folded and 4 * abs(each.value) < abs(best.value):
            continue
        larger = abs(each.value) > abs(best.value) + 1
        if larger and each.role in SUMS and at > last and Role.CARRIED not in roles:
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
