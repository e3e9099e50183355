"""An e-invoice and the page that it is attached to. People pay what the page says, so the two must agree."""

from msgspec.structs import replace

from dedup_assets.invoices.comparison.wording import pack, unpack
from dedup_assets.invoices.invoice import BANK_ACCOUNT, FIELDS, PAYABLE, Invoice, InvoiceKind
from dedup_assets.invoices.overlay import disagreements
from dedup_assets.invoices.spelling import compact
from dedup_assets.records import Structure


def combine(stated: Invoice, printed: Invoice, structure: Structure) -> Invoice:
    """The XML's fields, unsure where the page contradicts them, with the evidence of both."""
    conflicts = [field for field in disagreements(stated, printed) if _matters(field, stated, printed, structure)]
    own, shown = stated.evidence, printed.evidence
    if own.accounts and shown.accounts and not any(a in b or b in a for a in own.accounts for b in shown.accounts):
        conflicts.append(BANK_ACCOUNT)
    doubted = {"supplier" if field == BANK_ACCOUNT else field for field in conflicts}
    missing = [field for field in FIELDS if getattr(stated, field) is None and getattr(printed, field) is not None]
    xml, pages = unpack(own.wording), unpack(shown.wording)
    wording = replace(pages, values=xml.values, syntax=xml.syntax, unread=xml.unread + pages.unread)
    return replace(
        stated,
        **{field: getattr(printed, field) for field in missing},
        places=stated.places | {field: printed.places[field] for field in missing},
        unsure=tuple(field for field in FIELDS if field in doubted or (field in missing and field in printed.unsure)),
        evidence=replace(
            shown,
            accounts=tuple(sorted({*own.accounts, *shown.accounts})),
            wording=pack(wording),
        ),
        conflicts=tuple(conflicts),
        printed=printed if conflicts else None,
        stack=stated.stack or printed.stack,
    )


def _matters(field: str, stated: Invoice, printed: Invoice, structure: Structure) -> bool:
    if field == "supplier":
        # Pages name several firms, and the one that we chose need not be the issuer.
        text = compact("".join(block.text for block in structure.blocks))
        return compact(stated.supplier or "") not in text
    if field == "kind":
        # Titles are looser than type codes: only a document that reverses the payment, or asks for none, is another.
        reverses = printed.kind == InvoiceKind.CREDIT_NOTE and stated.kind == InvoiceKind.INVOICE
        return printed.kind not in PAYABLE or (reverses and (stated.total_minor or 0) > 0)
    return True
