"""Joins an e-invoice and the page that it is attached to. People pay what the page says, so the two must agree."""

from collections.abc import Iterator

from msgspec.structs import replace

from dedup_assets.invoices.contents import pack, unpack
from dedup_assets.invoices.einvoice.reader import read_einvoice
from dedup_assets.invoices.invoice import BANK_ACCOUNT, FIELDS, PAYABLE, Invoice, InvoiceKind
from dedup_assets.invoices.overrides import conflicting_fields
from dedup_assets.invoices.page.reader import read_pages
from dedup_assets.invoices.recognition import may_be_einvoice, may_be_invoice
from dedup_assets.invoices.spelling import compact
from dedup_assets.invoices.suppliers import nearly_same
from dedup_assets.records import Structure
from dedup_assets.settings import Company


def read_xml_and_pages(structure: Structure, locale: str | None, buyer: Company | None = None) -> Invoice | None:
    """Whichever the file has. Of both, the XML's fields count, and are unsure where the page contradicts them."""
    stated = read_einvoice(filter(may_be_einvoice, structure.embedded_xml))
    has_pages = not structure.media_type.endswith("/xml") and may_be_invoice(structure)
    printed = read_pages(structure, locale, buyer) if has_pages else None
    if not (stated and printed):
        return stated or printed
    conflicts = tuple(_conflicts(stated, printed, structure))
    doubted = {"supplier" if field == BANK_ACCOUNT else field for field in conflicts}
    missing = [field for field in printed.known if field not in stated.known]
    xml, pages = unpack(stated.evidence.wording), unpack(printed.evidence.wording)
    contents = replace(pages, values=xml.values, syntax=xml.syntax, unread=xml.unread + pages.unread)
    accounts = tuple(sorted({*stated.evidence.accounts, *printed.evidence.accounts}))
    return replace(
        stated,
        **{field: getattr(printed, field) for field in missing},
        places=printed.places | stated.places,
        unsure=tuple(field for field in FIELDS if field in doubted or (field in missing and field in printed.unsure)),
        evidence=replace(printed.evidence, accounts=accounts, wording=pack(contents)),
        conflicts=conflicts,
        printed=printed if conflicts else None,
        stack=stated.stack or printed.stack,
    )


def _conflicts(stated: Invoice, printed: Invoice, structure: Structure) -> Iterator[str]:
    # Pages name several firms, and the one that we chose need not be the issuer.
    other_name = printed.sure("supplier") and not nearly_same(stated.supplier or "", printed.supplier or "")
    if other_name and compact(stated.supplier or "") not in compact("".join(block.text for block in structure.blocks)):
        yield "supplier"
    # Titles are looser than type codes: only a document that reverses the payment, or asks for none, is another.
    reverses = printed.kind == InvoiceKind.CREDIT_NOTE and stated.kind == InvoiceKind.INVOICE
    other_kind = printed.kind not in PAYABLE or (reverses and (stated.total_minor or 0) > 0)
    yield from (field for field in conflicting_fields(stated, printed) if field != "kind" or other_kind)
    own, shown = stated.evidence.accounts, printed.evidence.accounts
    if own and shown and not any(a in b or b in a for a in own for b in shown):
        yield BANK_ACCOUNT
