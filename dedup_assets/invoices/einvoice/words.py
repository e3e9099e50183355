"""What an e-invoice says, without its markup, so that grouping finds it alike in any syntax and inside a PDF."""

from dedup_assets.invoices.comparison.sides import InvoiceSide
from dedup_assets.invoices.invoice import Invoice

_MIN_WORDS = 20
"""The smallest profiles of Factur-X state little but the total, and leave the rest to the page."""


def einvoice_words(invoice: Invoice) -> str | None:
    """The XML's names, notes, addresses, dates, quantities and prices, in one order. None if it has too few."""
    values = InvoiceSide(invoice).values
    said = {(value.section, words) for value, words in values if value.topic not in ("", "attribute")}
    words = [word for _, words in sorted(said) for word in words]
    return " ".join([invoice.number or "", *words]) if len(words) >= _MIN_WORDS else None
