"""The form in which exports and consumers get an invoice."""

from typing import Any

from msgspec import to_builtins

from dedup_assets.invoices.invoice import FIELDS, Invoice


def public_record(invoice: Invoice, vendor_id: str | None) -> dict[str, Any]:
    places = {field: {"page": None, "box": None} | to_builtins(place) for field, place in invoice.places.items()}
    fields = {field: to_builtins(getattr(invoice, field)) for field in FIELDS}
    return fields | {"vendor_id": vendor_id, "unsure": list(invoice.unsure), "places": places}
