"""Invoices: their fields, read from the file alone, and the rules that tell a copy from another obligation.

Importing this package is cheap. The readers load only once a document looks like an invoice.
"""

from dedup_assets.invoices.given import with_fields
from dedup_assets.invoices.invoice import FIELDS, Invoice, InvoiceKind, Origin
from dedup_assets.invoices.matching import Matcher, Verdict
from dedup_assets.invoices.reading import is_no_invoice, read_invoice, stack_pages, version

__all__ = [
    "FIELDS",
    "Invoice",
    "InvoiceKind",
    "Matcher",
    "Origin",
    "Verdict",
    "is_no_invoice",
    "read_invoice",
    "stack_pages",
    "version",
    "with_fields",
]
