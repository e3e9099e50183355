"""The form in which exports and consumers get an invoice."""

from collections.abc import Mapping
from typing import Any

from msgspec import to_builtins
from msgspec.structs import asdict

from dedup_assets.invoices.details import details_under
from dedup_assets.invoices.invoice import FIELDS, PAYABLE, Details, Invoice, InvoiceKind

DETAILS = ("signed_total_minor", *Details.__struct_fields__)
"""The keys for a ledger's posting. Records that version 0.1.0 stored lack them."""


def public_record(invoice: Invoice, vendor_id: str | None) -> dict[str, Any]:
    """The six fields as they were read, and the details, whose amounts are signed like `signed_total_minor`."""
    places = {field: {"page": None, "box": None} | to_builtins(place) for field, place in invoice.places.items()}
    fields = {field: to_builtins(getattr(invoice, field)) for field in FIELDS}
    signed = signed_total(invoice.kind, invoice.total_minor)
    details = invoice.details if signed is None else details_under(invoice, signed, invoice.currency)
    posting = to_builtins(asdict(details)) | {"lines": list(map(asdict, details.lines))}
    reading = {"vendor_id": vendor_id, "unsure": list(invoice.unsure), "places": places}
    return fields | reading | {"signed_total_minor": signed} | posting


def signed_total(kind: str | None, total_minor: int | None) -> int | None:
    """What the document adds to the debt to its supplier. None for a kind that is not payable.

    Suppliers print a credit note with either sign. An invoice with a negative total is a credit too, so it keeps its.
    """
    if total_minor is None or kind not in PAYABLE:
        return None
    return -abs(total_minor) if kind == InvoiceKind.CREDIT_NOTE else total_minor


def with_all_keys(stored: dict[str, Any]) -> dict[str, Any]:
    """A stored record, with the details that it lacks as unknown."""
    signed = signed_total(stored["kind"], stored["total_minor"])
    return {**dict.fromkeys((*stored, *DETAILS)), "signed_total_minor": signed, "lines": [], **stored}


def is_amended(told: Mapping[str, Any] | None, now: Mapping[str, Any] | None) -> bool:
    """Whether the record that consumers were told is out of date. Keys that it lacks do not count."""
    if told is None or now is None:
        return told is not now
    return any(told[key] != now[key] for key in (*FIELDS, *DETAILS) if key in told)
