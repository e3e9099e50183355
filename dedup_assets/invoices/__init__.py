"""Invoices: their fields, read from the file alone, and the rules that tell a copy from another obligation.

Importing this package is cheap. The readers load only once a document looks like an invoice.
"""

from dedup_assets.invoices.invoice import FIELDS, FieldOrigin, Invoice, InvoiceKind
from dedup_assets.invoices.matching import InvoiceMatcher, MatchVerdict
from dedup_assets.invoices.overrides import override_fields
from dedup_assets.invoices.reading import is_no_invoice, read_invoice, reading_version, stack_page_ranges

__all__ = [
    "FIELDS",
    "FieldOrigin",
    "Invoice",
    "InvoiceKind",
    "InvoiceMatcher",
    "MatchVerdict",
    "is_no_invoice",
    "override_fields",
    "read_invoice",
    "reading_version",
    "stack_page_ranges",
]
