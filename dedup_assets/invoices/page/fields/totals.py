"""The total, with tax and before anything that was paid or carried over, and the sums that go with it.

Captions are loose: `Total` may be before tax, and `Total due` after a deposit. So the figures decide: an amount is the
total if the page's other amounts lead up to it, and none leads on from it.
"""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import combinations
from typing import NamedTuple

from dedup_assets.invoices.page.fields.items import Items, find_items
from dedup_assets.invoices.page.layout import TextLine
from dedup_assets.invoices.page.scoring import Candidate, FieldValue, Weights, choose, clues_that_hold
from dedup_assets.invoices.page.sums import SUMS, Amount, Role

WEIGHTS = Weights(
    confirming={
        "called_gross": 7,
        "called_total": 6,
        "called_due": 6,
        "adds_up": 4,
        "sum_of_items": 2,
        "settled": 4,
        "only_sum": 3,
    },
    circumstantial={
        "called_some_total": 3,
        "called_net": 2,
        "called_paid": 2,
        "named_twice": 2,
        "largest": 1,
        "added_to": -12,
        "after_payment": -9,
        "maybe_after_payment": -3,
        "larger_follows": -4,
        "is_tax": -6,
        "is_item": -4,
        "zero": -3,
    },
    doubting=("faint", "dashed", "not_printed", "deduction_within"),
)

_CALLED = {
    Role.GROSS: "called_gross",
    Role.TOTAL: "called_total",
    Role.DUE: "called_due",
    Role.SOME_TOTAL: "called_some_total",
    Role.NET: "called_net",
    Role.PAID: "called_paid",
    Role.TENDER: "called_paid",
}
_BASES = *SUMS, Role.SOME_TOTAL, Role.NET
_SIGNS = {Role.TAX: 1, Role.CHARGE: 1, Role.DISCOUNT: -1, Role.WITHHELD: -1, Role.PAID: -1, Role.TENDER: -1}
_SETTLING = frozenset({Role.PAID, Role.TENDER, Role.CARRIED})
_RATE = re.compile(r"(\d\d?(?:[.,]\d{1,3})?) ?%")
_EXEMPT = re.compile(
    r"non applicable|§ ?19|kleinunternehm|reverse.charge|autoliquidation|exempt|not vat.regist|verlegd"
)
_SLACK = Decimal("0.02")
"""Programs round each sum by itself."""
_REACH, _MAX_TERMS, _MAX_CANDIDATES = 14, 4, 40


class Step(NamedTuple):
    """A sum that works out: `base`, with the `terms` added or taken off, gives `result`."""

    base: Amount
    terms: tuple[Amount, ...]
    result: Amount

    @property
    def settles(self) -> bool:
        """Whether it leads from what was billed to what is left to pay."""
        roles = {term.role for term in self.terms}
        taken_off = (
            self.result.role is Role.DUE and self.base.role is not Role.NET and self.result.size < self.base.size
        )
        return bool(roles & _SETTLING) or (taken_off and roles <= {Role.WITHHELD, Role.UNKNOWN})

    @property
    def may_settle(self) -> bool:
        """Whether it takes off something with an unknown caption, which may be a discount or a payment."""
        change = self.result.size - self.base.size
        known = sum(_SIGNS.get(term.role, 0) * term.size for term in self.terms)
        return any(term.role is Role.UNKNOWN for term in self.terms) and change < known - _SLACK

    @property
    def tax(self) -> Decimal:
        return sum((term.size for term in self.terms if term.role is Role.TAX), Decimal())


class Totals(NamedTuple):
    """The total, and the sizes of the other sums where the figures confirm them."""

    total: FieldValue[Amount]
    net: Decimal | None
    tax: Decimal | None
    due: Decimal | None
    items: Items | None


def read_totals(amounts: list[Amount], lines: list[TextLine]) -> Totals | None:
    items = find_items(amounts)
    listed = {each for found in items for each in found.amounts if each.role not in SUMS}
    sums = [each for each in amounts if each not in listed or each.role is not Role.UNKNOWN]
    captioned = [each for each in sums if each.role is not Role.UNKNOWN][-_MAX_CANDIDATES:]
    kept = {*captioned, *sums[-_MAX_CANDIDATES:]}
    sums = [each for each in sums if each in kept]
    steps = [*_steps(sums, items), *_steps_by_rate(sums, lines)]
    exempt = any(_EXEMPT.search(line.folded) for line in lines)
    candidates = [
        Candidate(each, each.line, _clues(each, sums, steps, items, exempt) | clues_that_hold(is_item=each in listed))
        for each in reversed(sums)
        if each.role in _CALLED
        or any(each is step.result for step in steps)
        or any(each is found.sum for found in items)
    ]
    total = choose([*candidates, *_unprinted(sums, steps)], WEIGHTS, key=lambda each: each.size)
    if total is None:
        return None
    size = total.value.size
    net, tax = _net_and_tax(size, sums, steps)
    leading = {size, net, *(step.base.size for step in steps if step.result.size in (size, net) and not step.settles)}
    return Totals(
        total, net, tax, _due(size, sums, steps), next((each for each in items if each.sum.size in leading), None)
    )


def _steps(sums: list[Amount], items: list[Items]) -> Iterator[Step]:
    """The ways in which a captioned sum follows from an earlier one and the amounts around them."""
    of_items = {found.sum for found in items}
    for at, result in enumerate(sums):
        if result.role not in (*_BASES, Role.UNKNOWN):
            continue
        for start in range(max(at - _REACH, 0), at):
            base, between = sums[start], sums[start + 1 : at]
            if not (base.role in _BASES or base in of_items) or base.size in (0, result.size):
                continue
            # Tax and payments may be stated anywhere near, but what has no known caption must stand between the two.
            outside = sums[max(start - 4, 0) : start] + sums[at + 1 : at + 5]
            terms = [each for each in between if each.role not in _BASES or each.role is Role.SOME_TOTAL]
            terms += [each for each in outside if each.role in (Role.TAX, Role.PAID, Role.CARRIED)]
            if result.role is not Role.DUE:
                terms = [each for each in terms if each.role is not Role.CARRIED or base.role is not Role.DUE]
            if result.role is Role.UNKNOWN:
                terms = [each for each in between if each.role is Role.TAX]
            if found := _explain(result.size - base.size, terms):
                yield Step(base, found, result)


def _explain(change: Decimal, terms: list[Amount]) -> tuple[Amount, ...]:
    """The fewest terms that make up a change. Each goes the way of its role, or either way if the role has none."""
    ways = [
        (term, sign * term.size)
        for term in sorted(terms, key=lambda each: each.role is Role.UNKNOWN)[:8]
        for sign in ([_SIGNS[term.role]] if term.role in _SIGNS else [1, -1])
        if term.signed
    ]
    for count in range(1, _MAX_TERMS + 1):
        for some in combinations(ways, count):
            if abs(sum(value for _, value in some) - change) <= _SLACK and len({term for term, _ in some}) == count:
                return tuple(term for term, _ in some)
    return ()


def _steps_by_rate(sums: list[Amount], lines: list[TextLine]) -> Iterator[Step]:
    """Net, tax and gross in any language and order: the tax is a printed rate of the net, and they add up."""
    last = sums[-_REACH:]
    rates = {Decimal(rate.replace(",", ".")) / 100 for line in lines for rate in _RATE.findall(line.text)}
    for tax, net, gross in combinations(sorted(last, key=lambda each: each.size), 3):
        fitting = tax.role in (Role.TAX, Role.UNKNOWN) and tax.signed and net.size + tax.size == gross.size
        if fitting and gross.role is not Role.NET and any(abs(net.size * rate - tax.size) <= _SLACK for rate in rates):
            later = gross.line.page > tax.line.page or gross.line.bottom > tax.line.middle
            if tax.role is Role.TAX or (later and gross.role is Role.UNKNOWN and tax.signed * net.signed > 0):
                yield Step(net, (Amount(Role.TAX, tax.figure, tax.line, tax.caption, tax.signed),), gross)


def _clues(amount: Amount, sums: list[Amount], steps: list[Step], items: list[Items], exempt: bool) -> frozenset[str]:
    size = amount.size
    same = [each for each in sums if each.size == size]
    roles, all_roles = {each.role for each in same}, {each.role for each in sums if each.signed}
    into = [step for step in steps if step.result.size == size]
    onward = [step for step in steps if step.base.size == size]
    adds_up = any(not step.settles for step in into)
    of_items = any(found.sum.size == size for found in items)
    tendered = {each.size for each in sums if each.role is Role.TENDER}
    deducted = not adds_up and any(step.settles for step in into)
    others = [each for each in sums if each.role in SUMS and each.size != size]
    larger = [each for each in sums[sums.index(same[-1]) :] if each.role in _BASES and each.size > size + 1]
    payments = [each for each in sums if each.role in (Role.PAID, Role.CARRIED) and each.size not in (0, size)]
    is_largest = all(each.size <= size for each in sums)
    untaxed = amount.role in _CALLED and Role.TAX not in all_roles and (amount.role is not Role.NET or exempt)
    return clues_that_hold(
        **{_CALLED[amount.role]: True} if amount.role in _CALLED else {},
        adds_up=adds_up,
        sum_of_items=of_items and not adds_up,
        settled=any(step.settles and step.tax == 0 for step in onward)
        or any(change + size in tendered for change in tendered),
        only_sum=not all_roles & set(SUMS)
        and (Role.PAID in roles or (is_largest and (untaxed or (adds_up and amount.role is not Role.NET)))),
        named_twice=len(roles & set(_CALLED)) > 1 and not roles.isdisjoint({Role.PAID, Role.TENDER}),
        largest=amount.role in _BASES and all(each.size <= size for each in sums if each.role in _BASES),
        added_to=any(_leads_on(step) for step in onward),
        after_payment=deducted and (amount.role is Role.DUE or any(step.base.role in SUMS for step in into)),
        deduction_within=deducted or (amount.role is Role.DUE and into and all(step.may_settle for step in into)),
        maybe_after_payment=amount.role is Role.DUE and payments and not (adds_up or deducted or of_items),
        larger_follows=larger and Role.CARRIED not in all_roles and not onward,
        # `Total includes VAT 3.19` reads like a gross total, but is a fraction of the plain one.
        is_tax=amount.role is Role.GROSS and any(each.role is Role.TOTAL and each.size > 4 * size for each in others),
        zero=not size,
        faint=not any(each.line.confident() for each in same),
        dashed=amount.figure.dashed,
    )


def _leads_on(step: Step) -> bool:
    """Whether the step's base is only a subtotal: tax or charges are still added, or a discount is taken off."""
    if step.settles:
        return step.tax > 0
    rounds = all(term.role is Role.ROUNDING for term in step.terms)
    return step.result.role in SUMS or step.result.size > step.base.size or (rounds and step.result.role in _BASES)


def _unprinted(sums: list[Amount], steps: list[Step]) -> Iterator[Candidate[Amount]]:
    """The total of a page that goes straight from its subtotal and tax to what is left after a payment."""
    for step in steps:
        added = sum(_SIGNS.get(term.role, 0) * term.size for term in step.terms if term.role not in _SETTLING)
        size, due = step.base.size + added, step.result
        if step.settles and step.tax and due.role is Role.DUE and all(each.size != size for each in sums):
            total = Amount(Role.TOTAL, due.figure, due.line, due.caption, size.copy_sign(step.base.signed))
            yield Candidate(total, due.line, frozenset({"adds_up", "not_printed"}))


def _net_and_tax(total: Decimal, sums: list[Amount], steps: list[Step]) -> tuple[Decimal | None, Decimal | None]:
    """The tax that leads to the total, and the rest of it. Carriage and discounts are within the net amount."""
    into = [step for step in steps if step.result.size == total and step.tax and not step.settles]
    clear = (Role.TAX, Role.CHARGE, Role.DISCOUNT)
    taxes = {step.tax for step in into if all(term.role in clear and term.line.confident() for term in step.terms)}
    stated = {each.size for each in sums if each.role is Role.TAX}
    if not into and stated == {0} and any(each.role is Role.NET and each.size == total for each in sums):
        taxes = stated
    return (total - min(taxes), min(taxes)) if len(taxes) == 1 else (None, None)


def _due(total: Decimal, sums: list[Amount], steps: list[Step]) -> Decimal | None:
    """The total less what was paid: as the page works it out, or the total itself if it names no payment."""
    paid = {each.size for each in sums if each.role in (Role.PAID, Role.TENDER, Role.WITHHELD) and each.signed}
    stated = {each.size for each in sums if each.role is Role.DUE}
    left = {
        step.result.size
        for step in steps
        if step.base.size == total and step.settles and step.result.role is Role.DUE
        if all(term.role is not Role.CARRIED and "skonto" not in term.caption.folded for term in step.terms)
    }
    if len(left) == 1:
        return left.pop()
    return total if stated <= {total} and not paid else None
