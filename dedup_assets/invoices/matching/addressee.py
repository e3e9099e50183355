"""Tells whether an invoice is addressed to one of the user's companies."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from dedup_assets.invoices.contents import unpack
from dedup_assets.invoices.invoice import Invoice
from dedup_assets.invoices.matching.master import tax_id_key
from dedup_assets.invoices.matching.traits import supplier_name
from dedup_assets.invoices.spelling import compact, ocr_key
from dedup_assets.invoices.suppliers import LEGAL_FORMS, supplier_words

if TYPE_CHECKING:
    from dedup_assets.settings import Company


def is_addressed_elsewhere(invoice: Invoice, companies: Sequence["Company"]) -> bool:
    """False also where that cannot be told: the companies are not described, or the file is a receipt or unread."""
    names = [supplier_name(name).stem for company in companies for name in company.names]
    tax_ids = [tax_id_key(each) for company in companies for each in company.tax_ids]
    addresses = [_joined(each) for company in companies for each in company.addresses]
    spell = ocr_key if invoice.evidence.ocr else str
    buyer, buyer_tax_id = invoice.details.buyer or "", tax_id_key(invoice.details.buyer_tax_id or "")
    if buyer_tax_id and buyer_tax_id in tax_ids:
        return False
    # Another firm may share our building, or have its goods sent to us. A person or a department says nothing.
    if names and not LEGAL_FORMS.isdisjoint(supplier_words(buyer)):
        return not any(spell(supplier_name(buyer).stem).endswith(spell(name)) for name in names)
    marks = list(filter(None, [*names, *tax_ids, *addresses]))
    if not marks or (invoice.receipt and not buyer) or not (buyer or invoice.evidence.wording):
        return False
    text = spell(_joined(f"{buyer} {_text_of(invoice)}"))
    return not any(spell(mark) in text for mark in marks)


def _joined(text: str) -> str:
    return "".join(word for word in supplier_words(text) if word not in LEGAL_FORMS) or compact(text)


def _text_of(invoice: Invoice) -> str:
    contents = unpack(invoice.evidence.wording)
    return " ".join([cell.text for cell in contents.cells] + [value.text for value in contents.values])
