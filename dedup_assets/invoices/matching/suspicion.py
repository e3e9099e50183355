"""Decides whether two readings may be one obligation, and tells the reviewer what agrees and what differs."""

from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from dedup_assets.invoices.currencies import decimals_of
from dedup_assets.invoices.invoice import FIELDS, Invoice, RelationKind
from dedup_assets.invoices.matching.evidence import (
    ONE_SUPPLIER,
    REVIEW_POINTS,
    Agreement,
    DateGrade,
    NumberGrade,
    SupplierGrade,
    agreement,
)
from dedup_assets.invoices.matching.relations import replace_the_same, stated_relations
from dedup_assets.invoices.matching.traits import Traits

_KIND_BY_NUMBER = {
    NumberGrade.RESPELLED: "doubtful_number",
    NumberGrade.MISREAD: "doubtful_number",
    NumberGrade.UNKNOWN: "doubtful_number",
    NumberGrade.OTHER: "new_number",
}


class Suspicion(NamedTuple):
    points: int
    kind: str
    """The kind of review that it opens."""
    detail: str
    unless_in_run: bool = False


def suspect(a: Traits, b: Traits) -> Suspicion | None:
    if not (a.invoice.payable and b.invoice.payable):
        return None
    agreed, stated = agreement(a, b), stated_relations(a, b) | stated_relations(b, a)
    points = agreed.points
    if RelationKind.REPLACES in stated:
        detail = f"One says that it replaces the other. {_describe(agreed, a.invoice, b.invoice)}"
        return Suspicion(max(points, REVIEW_POINTS), "replaced_invoice", detail)
    if points < REVIEW_POINTS and replace_the_same(a, b):
        detail = f"Both say that they replace the same invoice. {_describe(agreed, a.invoice, b.invoice)}"
        return Suspicion(REVIEW_POINTS, "replaced_invoice", detail)
    if points < REVIEW_POINTS or (a.is_credit != b.is_credit and _is_set_off(agreed, a, b, stated)):
        return None
    kind, detail = _kind(agreed, a.invoice, b.invoice), _describe(agreed, a.invoice, b.invoice)
    return Suspicion(points, kind, detail, agreed.usual_in_a_run)


def _is_set_off(agreed: Agreement, a: Traits, b: Traits, stated: set[RelationKind]) -> bool:
    """Whether a credit and a bill that look alike are two bookings, and not one that was read with the wrong sign."""
    if RelationKind.CREDITS in stated:
        return True
    # Ledgers export what was paid with either sign.
    if a.invoice.fields_only != b.invoice.fields_only:
        return not (agreed.number is NumberGrade.SAME or (agreed.total and agreed.number.points > 0))
    return not (agreed.number is NumberGrade.SAME and agreed.supplier in ONE_SUPPLIER)


def _kind(agreed: Agreement, a: Invoice, b: Invoice) -> str:
    if agreed.supplier is not SupplierGrade.SAME:
        return "other_supplier" if agreed.supplier is SupplierGrade.OTHER else "doubtful_supplier"
    if agreed.number is not NumberGrade.SAME:
        return _KIND_BY_NUMBER.get(agreed.number, "similar_number")
    values = ((getattr(a, field), getattr(b, field)) for field in FIELDS[2:])
    return "changed_invoice" if any(None not in pair and pair[0] != pair[1] for pair in values) else "incomplete_match"


def _describe(agreed: Agreement, a: Invoice, b: Invoice) -> str:
    """The fields that agree, and then a sentence for each that does not. It reads the same for either order."""
    same = {
        "supplier": agreed.supplier is SupplierGrade.SAME,
        "number": agreed.number is NumberGrade.SAME,
        "date": agreed.date is DateGrade.SAME,
        "total": agreed.total,
        "order number": agreed.order,
        "lines": agreed.lines,
    }
    *most, last = [name for name, agrees in same.items() if agrees] or ["no field"]
    opening = f"{', '.join(most)} and {last} agree." if most else f"{last} agrees."
    remarks = {"supplier": agreed.supplier.remark, "number": agreed.number.remark, "date": agreed.date.remark}
    sentences = [opening.capitalize()]
    for (name, one), (_, other) in zip(spelled_fields(a), spelled_fields(b), strict=True):
        both_needed = name in ("order number", "currency")
        if one != other and not (same.get(name) and name != "total") and not (both_needed and not (one and other)):
            first, second = sorted((one or "unknown", other or "unknown"))
            remark = f": {remarks[name]}" if remarks.get(name) else ""
            sentences.append(f"The {name} is {first} in one and {second} in the other{remark}.")
    if agreed.renumbered:
        sentences.append("All else reads the same.")
    if agreed.lines is False:
        sentences.append("The lines differ.")
    if not ((a.complete and b.complete) or a.fields_only or b.fields_only):
        sentences.append("A field is unknown or was not read with confidence.")
    if a.fields_only != b.fields_only:
        sentences.append("One is on the list of invoices already paid.")
    return " ".join(sentences)


def spelled_fields(invoice: Invoice) -> Iterator[tuple[str, str | None]]:
    """Names and spells the six fields for a person, in the order of FIELDS, and then the order number."""
    total = invoice.total_minor
    yield "supplier", invoice.supplier or (invoice.vendor_id and f"vendor {invoice.vendor_id}")
    yield "number", invoice.number
    yield "date", invoice.issued_on.isoformat() if invoice.issued_on else None
    yield "total", None if total is None else f"{Decimal(total).scaleb(-decimals_of(invoice.currency)):,}"
    yield "currency", invoice.currency
    yield "kind", invoice.kind.replace("_", " ") if invoice.kind else None
    yield "order number", invoice.details.order_number
