"""Loads the invoices that an audit looks at, and what has become of them."""

from collections.abc import Collection

from msgspec import Struct
from sqlalchemy import Connection, select, union

from dedup_assets.invoices import Invoice
from dedup_assets.records import EXPORTED_PAYABLES, INVOICE_COPY, NO_OWNER, RECEIPT, DocumentState
from dedup_assets.reports.audit.records import PaymentStatus
from dedup_assets.settings import Settings
from dedup_assets.stages.unique_documents.rules import decode_invoices
from dedup_assets.store.documents import LIVE
from dedup_assets.store.publishing import outbox
from dedup_assets.store.schema.documents import decisions, documents, reviews
from dedup_assets.store.schema.intake import deliveries
from dedup_assets.store.schema.outbox import messages
from dedup_assets.store.sql.bulk import KEYS, for_keys

_DECIDED = union(
    *(select(side).where(decisions.c.undone_at.is_(None)) for side in (decisions.c.first, decisions.c.second))
)
_INVOICES = (
    select(*documents.c["id", "owner", "invoices", "flags", "released", "state"], deliveries.c.item)
    .join_from(documents, deliveries, deliveries.c.id == documents.c.id)
    .where(documents.c.invoices.is_not(None), documents.c.owner != NO_OWNER, LIVE | documents.c.id.in_(_DECIDED))
    .order_by(documents.c.id)
)
_FACTS = select(*documents.c["id", "document_id", "state", "flags", "published"], deliveries.c.location).where(
    deliveries.c.id == documents.c.id, documents.c.id.in_(KEYS)
)
_SENT = select(messages.c.document, messages.c.consumer).where(messages.c.document.in_(KEYS)).distinct()
_DECIDED_PAIRS = select(reviews.c.first, reviews.c.second, decisions.c.made_by, decisions.c.made_at).join_from(
    reviews, decisions, decisions.c.id == reviews.c.decision
)


class StoredInvoice(Struct, eq=False, gc=False):
    id: int
    owner: str
    fields: Invoice
    item: str
    """Equal for the versions of one row of history, and else empty."""
    is_live: bool


class InvoiceFacts(Struct):
    document_id: str
    status: PaymentStatus
    location: str


def payable_invoices(connection: Connection, owners: Collection[str] | None) -> list[StoredInvoice]:
    """Loads the live invoices and those that a person has closed, without copies and receipts, which nobody pays."""
    statement = _INVOICES if owners is None else _INVOICES.where(documents.c.owner.in_(owners))
    found = []
    for key, owner, packed, flags, released, state, item in map(tuple, connection.execute(statement)):
        invoice = decode_invoices(packed)[0]
        if invoice.payable and (released or {INVOICE_COPY, RECEIPT}.isdisjoint(flags.split())):
            found.append(StoredInvoice(key, owner, invoice, item * invoice.fields_only, state == DocumentState.LIVE))
    return found


def decided_pairs(connection: Connection) -> dict[frozenset[int], tuple[str, float]]:
    """Returns who decided on each pair of documents, and when."""
    return {frozenset((first, second)): (who, when) for first, second, who, when in connection.execute(_DECIDED_PAIRS)}


def invoice_facts(connection: Connection, settings: Settings, ids: Collection[int]) -> dict[int, InvoiceFacts]:
    payables = {EXPORTED_PAYABLES, *(each.name for each in settings.consumers if each.view == "payables")}
    sent = {document for document, consumer in for_keys(connection, _SENT, ids) if consumer in payables}
    facts = {}
    for key, document_id, state, flags, published, location in for_keys(connection, _FACTS, ids):
        if state != DocumentState.LIVE:
            status = PaymentStatus.CLOSED
        elif "baseline" in flags.split():
            status = PaymentStatus.PAID
        elif published and not outbox.parse(published).held:
            status = PaymentStatus.HANDED_ON
        else:
            status = PaymentStatus.STOPPED if key in sent else PaymentStatus.HELD
        facts[key] = InvoiceFacts(document_id, status, location)
    return facts
