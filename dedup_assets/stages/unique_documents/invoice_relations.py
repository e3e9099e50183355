"""Records which invoices replace, credit or settle which, whichever came first, and keeps receipts from being paid."""

from collections.abc import Iterable

from dedup_assets.invoices import Invoice
from dedup_assets.invoices.invoice import RelationKind
from dedup_assets.records import RECEIPT
from dedup_assets.stages.unique_documents.working_set import LiveDocument, WorkingSet
from dedup_assets.store.documents import StoredDocument
from dedup_assets.store.relations import StoredRelation


def add_relations(
    state: WorkingSet,
    document: LiveDocument,
    invoice: Invoice,
    candidates: Iterable[LiveDocument],
    before: StoredDocument | None,
) -> None:
    """Relates one reading of a document to the candidates of its owner. Copies are left to the one that is paid."""
    # Its invoice may have been paid before it ended.
    if before and RECEIPT in before.flags.split():
        document.flags.add(RECEIPT)
    relate = state.rules.matcher.relations
    for other in candidates:
        if other.owner != document.owner or other.is_copy() or document.is_copy():
            continue
        for reading, _ in other.invoices:
            for kind in relate(document.owner, invoice, reading):
                _add(state, document, kind, other)
                if kind == RelationKind.SETTLES and other.id < document.id:
                    document.flags.add(RECEIPT)
            for kind in relate(document.owner, reading, invoice):
                _add(state, other, kind, document)
    if not _is_only_a_receipt(document):
        document.flags.discard(RECEIPT)


def _add(state: WorkingSet, source: LiveDocument, kind: RelationKind, target: LiveDocument) -> None:
    state.relations.add(StoredRelation(source.id, kind, target.id))
    receipt, bill = source.invoices[0].fields, target.invoices[0].fields
    if kind != RelationKind.SETTLES or not receipt.receipt or bill.not_owed or "baseline" in target.flags:
        return
    # A receipt that follows its invoice is for our own payment. Otherwise somebody has paid in another way.
    if source.id < target.id:
        detail = "A receipt for this invoice came before it, so it may have been paid already."
        state.open_review("paid_by_receipt", detail, target, source)
    elif receipt.issued_on and bill.issued_on and receipt.issued_on <= bill.issued_on:
        detail = "A receipt says that this invoice was paid by the day of its issue, perhaps by card or in cash."
        state.open_review("paid_by_receipt", detail, target, source)


def _is_only_a_receipt(document: LiveDocument) -> bool:
    """A stack may hold invoices behind its receipt, and a person may have merged an invoice into one."""
    return all(each.fields.receipt and not each.fields.stack for each in document.invoices)
