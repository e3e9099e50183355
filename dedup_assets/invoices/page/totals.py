"""The invoice's total: with tax, and before anything that was paid or carried over."""

from decimal import Decimal
from itertools import combinations

from dedup_assets.invoices.page.amount_labels import SUMS, Role
from dedup_assets.invoices.page.layout import FieldValue
from dedup_assets.invoices.page.sums import Amount

_NEARBY = 12
"""How many of the amounts before a total are tried as its parts."""


def read_total(amounts: list[Amount], mark: str | None) -> FieldValue[Amount] | None:
    sums = [each._replace(signed=each.figure.value(mark)) for each in amounts]
    best = _stated(sums) or _implied(sums)
    if best is None:
        return None
    best, sums = _follow_adjustments(best, sums)
    legible = any(each.line.confident() for each in sums if each.signed == best.signed)
    return FieldValue(best, best.line, legible and not best.figure.dashed and _undisputed(best, sums))


def _stated(sums: list[Amount]) -> Amount | None:
    """The largest amount of the likeliest role: sections and tax tables have totals too, but smaller ones."""
    # `Total includes VAT 3.19` reads like a gross total, but is a fraction of the plain one.
    least = max((each.size for each in sums if each.role is Role.TOTAL), default=Decimal()) / 4
    for role in SUMS:
        found = [each for each in sums if each.role is role and each.size >= least]
        if found := [each for each in found if each.signed or role is not Role.DUE]:
            return max(reversed(found), key=lambda each: each.size)
    return None


def _implied(sums: list[Amount]) -> Amount | None:
    """The largest amount that could stand for the total, which receipts may name `Paid` or `Net total`."""
    named = [each for each in sums if each.role in (Role.SOME_TOTAL, Role.PAID, Role.NET) and each.signed]
    named = named or [each for each in sums if each.role is Role.TENDER and "total" in each.label.folded]
    return max(reversed(named), key=lambda each: each.size, default=None)


def _follow_adjustments(best: Amount, sums: list[Amount]) -> tuple[Amount, list[Amount]]:
    """Follows a total down to a later one that adds tax or charges to it, takes a discount off, or rounds it.

    The later one inherits the role, and the earlier one turns out to be a subtotal.
    """
    start, sums = sums.index(best), list(sums)
    for at in range(start + 1, min(start + _NEARBY, len(sums))):
        later, between = sums[at], sums[start + 1 : at]
        if later.role not in (*SUMS, Role.NET) or later.signed == best.signed:
            continue
        change = later.size - best.size
        roles = {each.role for each in between if each.signed}
        if roles & {Role.PAID, Role.CARRIED, Role.TENDER}:
            break
        rounded = abs(change) < 1 and (Role.ROUNDING in roles or "round" in later.label.folded)
        added = _sum_of(between, Role.TAX, Role.CHARGE)
        # Spanish `total bruto` is before tax, so even a gross total gives way if the figures prove it.
        taxed = later.role in SUMS and added and (change == added or (change > 0 and best.role is not Role.GROSS))
        discount = _sum_of(between, Role.DISCOUNT) if best.role is Role.TOTAL and later.role in SUMS else 0
        discounted = discount and change + discount in (0, _sum_of(between, Role.TAX))
        # Goods at one tax rate may have a gross total of their own.
        sections = (each.signed for each in sums[:at] if each.role is Role.SOME_TOTAL)
        joined = later.role in SUMS and change > 0 and change in sections
        if rounded or taxed or discounted or joined:
            sums[start] = best._replace(role=Role.NET)
            sums[at] = later._replace(role=best.role)
            best, start = sums[at], at
    return best, sums


def _sum_of(amounts: list[Amount], *roles: Role) -> Decimal:
    return sum((each.size for each in amounts if each.role in roles), Decimal())


def _undisputed(best: Amount, sums: list[Amount]) -> bool:
    roles = {each.role for each in sums if each.signed}
    if _adds_up(best, sums):
        later = sums[sums.index(best) :]
        return not any(each.role is Role.GROSS and each.size > best.size + 1 for each in later)
    if best.role not in SUMS:
        tendered = {each.size for each in sums if each.role is Role.TENDER}
        if any(change + best.signed in tendered for change in tendered):
            return True
        same_roles = {each.role for each in sums if each.signed == best.signed}
        only_sum = best.role is Role.PAID and roles <= {Role.PAID, Role.TAX, Role.TENDER}
        return only_sum or (len(same_roles) > 1 and not same_roles.isdisjoint({Role.PAID, Role.TENDER}))
    if best.role is Role.DUE and roles & {Role.PAID, Role.CARRIED}:
        return False
    last = max(at for at, each in enumerate(sums) if each.signed == best.signed)
    for at, each in enumerate(sums):
        if "includes" in each.label.folded and 4 * each.size < best.size:
            continue
        larger = each.size > best.size + 1
        if larger and each.role in SUMS and at > last and Role.CARRIED not in roles:
            return False
        if each.role is best.role and abs(each.size - best.size) > 1 and each.role is not Role.DUE:
            return False
    return True


def _adds_up(best: Amount, sums: list[Amount]) -> bool:
    """Whether it is a net amount plus taxes, as the page gives them."""
    at = sums.index(best)
    near = sums[max(at - _NEARBY, 0) : at + _NEARBY]
    taxes = [each.size for each in near if each.role in (Role.TAX, Role.CHARGE) and each.signed][-6:]
    rounding = max((each.size for each in near if each.role is Role.ROUNDING), default=0)
    nets = {each.size for each in near if each.role in (Role.NET, Role.TOTAL)}
    added = {sum(some) for count in (1, 2, 3) for some in combinations(taxes, count)}
    return any(abs(net + tax - best.size) <= min(rounding, 1) for net in nets for tax in added)
