"""Joins a file's XML, pages and payment codes. A person or a program may pay by any of them, so they must agree."""

from collections.abc import Iterator

from msgspec.structs import replace

from dedup_assets.invoices.contents import pack, unpack
from dedup_assets.invoices.details import details_under, filled_in
from dedup_assets.invoices.einvoice.reader import read_einvoice
from dedup_assets.invoices.invoice import BANK_ACCOUNT, FIELDS, PAYABLE, Invoice, InvoiceKind
from dedup_assets.invoices.overrides import conflicting_fields
from dedup_assets.invoices.page.reader import read_pages
from dedup_assets.invoices.qr.evidence import with_codes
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
    return with_codes(_joined(stated, printed, structure) if stated and printed else stated or printed, structure)


def _joined(stated: Invoice, printed: Invoice, structure: Structure) -> Invoice:
    settled = set(filter(printed.sure, stated.unsure))
    taken = [field for field in printed.known if field not in stated.known or field in settled]
    joined = replace(stated, **{field: getattr(printed, field) for field in taken})
    conflicts = tuple(_conflicts(joined, printed, structure))
    doubted = {"supplier" if field == BANK_ACCOUNT else field for field in conflicts}
    doubted.update(field for field in FIELDS if field in (printed if field in taken else stated).unsure)
    xml, pages = unpack(stated.evidence.wording), unpack(printed.evidence.wording)
    contents = replace(pages, values=xml.values, syntax=xml.syntax, unread=xml.unread + pages.unread)
    accounts = tuple(sorted({*stated.evidence.accounts, *printed.evidence.accounts}))
    details = filled_in(*(details_under(each, joined.total_minor, joined.currency) for each in (stated, printed)))
    references = {each.number: each for each in (*printed.references, *stated.references)}
    return replace(
        joined,
        places=printed.places | {field: place for field, place in stated.places.items() if field not in taken},
        unsure=tuple(field for field in FIELDS if field in doubted),
        details=replace(details, bank_account=_account_to_pay(stated, printed)),
        references=tuple(references.values()),
        not_owed=tuple(dict.fromkeys(stated.not_owed + printed.not_owed)),
        receipt=printed.receipt,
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
    if stated.evidence.accounts and printed.evidence.accounts and not _shared_accounts(stated, printed):
        yield BANK_ACCOUNT


def _account_to_pay(stated: Invoice, printed: Invoice) -> str | None:
    """The XML's account. Where both name some, it has to be one that the page shows too."""
    own = stated.details.bank_account
    if not stated.evidence.accounts:
        return printed.details.bank_account
    shared = _shared_accounts(stated, printed)
    return own if own is None or own in shared or not printed.evidence.accounts else next(iter(shared), None)


def _shared_accounts(stated: Invoice, printed: Invoice) -> list[str]:
    """The XML's accounts that the page shows, whole or as the number within an IBAN."""
    return [own for own in stated.evidence.accounts if any(own in it or it in own for it in printed.evidence.accounts)]
