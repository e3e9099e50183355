"""Turns sets of linked invoices into findings: how likely each is, what is at risk, and what has been done."""

from collections import defaultdict
from collections.abc import Iterator
from datetime import date
from decimal import Decimal

from dedup_assets.home import Home
from dedup_assets.invoices import InvoiceMatcher
from dedup_assets.invoices.currencies import decimals_of
from dedup_assets.invoices.matching.evidence import ONE_SUPPLIER, grade_suppliers
from dedup_assets.invoices.record import signed_total
from dedup_assets.reports.audit import queries
from dedup_assets.reports.audit.linking import Link, LinkedSet, find_links, gather
from dedup_assets.reports.audit.queries import InvoiceFacts, StoredInvoice
from dedup_assets.reports.audit.records import (
    Audit,
    AuditedInvoice,
    CurrencyTotal,
    DuplicateSet,
    Likelihood,
    PaymentStatus,
    SetStatus,
)
from dedup_assets.reports.wording import utc_time
from dedup_assets.store.views import Selection

_HIGH_POINTS = 31
"""Supplier, number and total agree, and the dates are near. The same bill each month has fewer."""
_MOST_EVIDENCE = 5

_Decided = dict[frozenset[int], tuple[str, float]]


def audit(home: Home, selection: Selection = Selection(), *, alone: bool = False) -> Audit:
    """Lists the sets that have an invoice of the selected owner and dates of issue. The others in it need not be.

    With `alone`, no owner's invoices are compared with those of its company group.
    """
    settings = home.settings
    groups = {each.owner: each.group for each in settings.invoices.companies if each.group and not alone}
    owners = None
    if selection.owner is not None:
        owners = {selection.owner, *(each for each in groups if groups[each] == groups.get(selection.owner))}
    with home.ledger.read() as connection:
        invoices, decided = queries.payable_invoices(connection, owners), queries.decided_pairs(connection)
    scopes: defaultdict[tuple[str | None, str], list[StoredInvoice]] = defaultdict(list)
    for each in invoices:
        scopes[groups.get(each.owner), "" if each.owner in groups else each.owner].append(each)
    matcher = InvoiceMatcher(settings.invoices)
    found = [
        (linked, credits)
        for scope in scopes.values()
        for linked, credits in _sets_and_credits(matcher, scope, decided)
        if any(_is_selected(each, selection) for each in linked.invoices)
    ]
    with home.ledger.read() as connection:
        ids = {each.id for linked, credits in found for each in (*linked.invoices, *credits)}
        facts = queries.invoice_facts(connection, settings, ids)
    shown = {each: _shown(matcher, each, facts[each.id]) for each in invoices if each.id in facts}
    sets = sorted((_finding(linked, credits, shown, decided) for linked, credits in found), key=_rank)
    return Audit(sum(_is_selected(each, selection) for each in invoices), _totals(sets), sets)


def _is_selected(invoice: StoredInvoice, selection: Selection) -> bool:
    day, first, last = invoice.fields.issued_on, selection.first_day or date.min, selection.last_day or date.max
    return selection.owner in (None, invoice.owner) and (day is None or first <= day <= last)


def _sets_and_credits(
    matcher: InvoiceMatcher, invoices: list[StoredInvoice], decided: _Decided
) -> Iterator[tuple[LinkedSet, list[StoredInvoice]]]:
    """Yields each set with the credit notes that reverse some of it. No amount is at risk in two sets."""
    is_credit = {each: matcher.traits(each.owner, each.fields).is_credit for each in invoices}
    credits: defaultdict[Decimal | None, list[StoredInvoice]] = defaultdict(list)
    for each in invoices:
        if is_credit[each] and each.is_live:
            credits[_amount(each)].append(each)
    links = list(find_links(matcher, [each for each in invoices if not is_credit[each]]))
    # A row that a later export has changed is still one row.
    outdated = {min(link[:2], key=lambda each: each.id) for link in links if link.first.item == link.second.item != ""}
    links = [link for link in links if outdated.isdisjoint(link[:2])]
    undecided = [link for link in links if not _is_decided(link, decided)]
    equal = gather(link for link in undecided if _has_one_total(link))
    # A weak link must not chain strong sets together, so each is represented there by its first invoice.
    counted = {each for linked in equal for each in linked.invoices[1:]}
    unequal = gather(link for link in undecided if not _has_one_total(link) and counted.isdisjoint(link[:2]))
    for linked in (*equal, *unequal):
        yield linked, _take_credits(matcher, linked, credits)
    for linked in gather(link for link in links if _is_decided(link, decided)):
        yield linked, []


def _is_decided(link: Link, decided: _Decided) -> bool:
    return not (link.first.is_live and link.second.is_live) or frozenset((link.first.id, link.second.id)) in decided


def _has_one_total(link: Link) -> bool:
    return _amount(link.first) == _amount(link.second) is not None


def _amount(invoice: StoredInvoice) -> Decimal | None:
    total = invoice.fields.total_minor
    return None if total is None else Decimal(abs(total)).scaleb(-decimals_of(invoice.fields.currency))


def _take_credits(
    matcher: InvoiceMatcher, linked: LinkedSet, credits: dict[Decimal | None, list[StoredInvoice]]
) -> list[StoredInvoice]:
    """Removes from `credits` those that reverse an invoice of the set. One of its invoices is owed, so that stays."""
    taken: list[StoredInvoice] = []
    for invoice in linked.invoices:
        same_amount = credits.get(_amount(invoice) or Decimal(), [])
        credit = next((each for each in same_amount if _reverses(matcher, each, invoice)), None)
        if credit and len(taken) < len(linked.invoices) - 1:
            same_amount.remove(credit)
            taken.append(credit)
    return taken


def _reverses(matcher: InvoiceMatcher, credit: StoredInvoice, invoice: StoredInvoice) -> bool:
    """Whether a credit note for an invoice's total names it, or names none and is its supplier's, and no older."""
    if credit.owner != invoice.owner or len({credit.fields.currency, invoice.fields.currency} - {None}) > 1:
        return False
    if credit.fields.references:
        return bool(matcher.relations(credit.owner, credit.fields, invoice.fields))
    if (credit.fields.issued_on or date.max) < (invoice.fields.issued_on or date.min):
        return False
    return grade_suppliers(*(matcher.traits(each.owner, each.fields) for each in (credit, invoice))) in ONE_SUPPLIER


def _shown(matcher: InvoiceMatcher, invoice: StoredInvoice, facts: InvoiceFacts) -> AuditedInvoice:
    fields, vendor = invoice.fields, matcher.master.find(invoice.owner, invoice.fields)
    total = signed_total(fields.kind, fields.total_minor) or fields.total_minor
    return AuditedInvoice(
        document_id=facts.document_id,
        owner=invoice.owner,
        status=facts.status,
        kind=fields.kind,
        supplier=fields.supplier or (vendor.name if vendor else None),
        vendor_id=fields.vendor_id or (vendor.vendor_id if vendor else None),
        number=fields.number,
        issued_on=fields.issued_on,
        total=None if total is None else Decimal(total).scaleb(-decimals_of(fields.currency)),
        currency=fields.currency,
        location=facts.location,
    )


def _finding(
    linked: LinkedSet, credits: list[StoredInvoice], shown: dict[StoredInvoice, AuditedInvoice], decided: _Decided
) -> DuplicateSet:
    invoices, credit_notes = ([shown[each] for each in listed] for listed in (linked.invoices, credits))
    by_size = sorted(invoices, key=lambda each: each.total or 0)
    currency = next((each.currency for each in by_size if each.currency), None)
    nothing = Decimal(0).scaleb(-decimals_of(currency))
    credited = sum(each.total or 0 for each in credit_notes)
    paid = [each for each in by_size if each.status in (PaymentStatus.PAID, PaymentStatus.HANDED_ON)]
    at_risk, paid_twice = (
        max(nothing, sum(e.total or 0 for e in of[:-1]) + credited + nothing) for of in (by_size, paid)
    )
    if _is_decided(linked.links[0], decided):
        status, at_risk, paid_twice = SetStatus.DECIDED, nothing, nothing
    elif credit_notes and not at_risk:
        status = SetStatus.REVERSED
    else:
        status = SetStatus.PAID_TWICE if len(paid) - len(credit_notes) > 1 else SetStatus.HELD
    points = min(link.result.points for link in linked.links)
    likelihood = Likelihood.HIGH if points >= _HIGH_POINTS else Likelihood.MEDIUM
    return DuplicateSet(
        status=status,
        likelihood=likelihood if _has_one_total(linked.links[0]) else Likelihood.LOW,
        points=points,
        currency=currency,
        at_risk=at_risk,
        paid_twice=paid_twice,
        evidence=list(dict.fromkeys(_evidence(linked, shown, decided)))[:_MOST_EVIDENCE],
        invoices=invoices,
        credit_notes=credit_notes,
    )


def _evidence(linked: LinkedSet, shown: dict[StoredInvoice, AuditedInvoice], decided: _Decided) -> Iterator[str]:
    for link in linked.links:
        yield link.result.detail
        if decision := decided.get(frozenset((link.first.id, link.second.id))):
            yield f"Decided by {decision[0]} at {utc_time(decision[1])}."
        earlier, later = sorted(link[:2], key=lambda each: each.id)
        if later.fields.fields_only and not earlier.fields.fields_only and shown[earlier].status != PaymentStatus.HELD:
            yield "The row of history came after the file, so it may be that file's own posting."


def _rank(found: DuplicateSet) -> tuple[bool, int, Decimal, str]:
    settled = found.status in (SetStatus.REVERSED, SetStatus.DECIDED)
    return settled, list(Likelihood).index(found.likelihood), -found.at_risk, found.invoices[0].document_id


def _totals(sets: list[DuplicateSet]) -> list[CurrencyTotal]:
    totals: dict[str | None, CurrencyTotal] = {}
    for each in (each for each in sets if each.at_risk):
        total = totals.setdefault(each.currency, CurrencyTotal(each.currency, 0, Decimal(), Decimal()))
        total.sets += 1
        total.at_risk += each.at_risk
        total.paid_twice += each.paid_twice
    return sorted(totals.values(), key=lambda each: -each.at_risk)
