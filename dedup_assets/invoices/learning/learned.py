"""The fields that lessons gave an invoice. They are stored with its delivery, so they outlast those lessons."""

import re
from datetime import date

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from dedup_assets.invoices.details import details_under
from dedup_assets.invoices.invoice import FIELDS, FieldSource, Invoice, InvoiceKind
from dedup_assets.invoices.suppliers import normalise_supplier


class Learned(Struct, frozen=True, kw_only=True, omit_defaults=True):
    supplier: str | None = None
    number: str | None = None
    issued_on: date | None = None
    total_minor: int | None = None
    currency: str | None = None
    kind: InvoiceKind | None = None
    places: dict[str, FieldSource] = {}
    """Of the fields that it gives."""
    doubted: tuple[str, ...] = ()
    """Fields that are unsure, since the reader has been wrong on this layout and no lesson settles them."""
    teachers: tuple[int, ...] = ()
    """The row ids of the documents that the lessons came from."""

    def encode(self) -> str:
        return msgspec.json.encode(self).decode()

    @classmethod
    def decode(cls, stored: str) -> "Learned":
        return msgspec.json.decode(stored, type=cls)

    def laid_over(self, invoice: Invoice) -> Invoice:
        result = replace(invoice, **{field: getattr(self, field) for field in self.places})
        unsure = (set(invoice.unsure) - self.places.keys()).union(self.doubted)
        return replace(
            result,
            places=invoice.places | self.places,
            unsure=tuple(field for field in FIELDS if field in unsure and field in result.known),
            details=details_under(invoice, result.total_minor, result.currency),
        )


def is_teachable(invoice: Invoice) -> bool:
    """Whether lessons concern it. They do not settle a stack, nor a page that its XML or QR code contradicts."""
    return invoice.payable and not (invoice.stack or invoice.conflicts)


def issuer_key(invoice: Invoice) -> str:
    """What the reader takes for the supplier, rightly or not. Only invoices that agree in it are compared."""
    return re.sub(r"\d", "", normalise_supplier(invoice.supplier or ""))
