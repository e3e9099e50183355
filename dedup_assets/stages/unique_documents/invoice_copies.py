"""Documents flagged `invoice_copy`: which document their invoice is paid through, and what happens if that ends."""

from collections.abc import Collection
from operator import attrgetter

from sqlalchemy import Connection, func, select, text

from dedup_assets.invoices.invoice import FIELDS
from dedup_assets.records import EXPORTED_PAYABLES, INVOICE_COPY
from dedup_assets.settings import Settings
from dedup_assets.stages.unique_documents.rules import MatchRules, decode_invoices
from dedup_assets.stages.unique_documents.working_set import MOST_RELATED, LiveDocument
from dedup_assets.store import claims, documents, schema
from dedup_assets.store.deliveries import without_flag
from dedup_assets.store.documents import LIVE, StoredDocument
from dedup_assets.store.schema.documents import leads
from dedup_assets.store.schema.outbox import messages
from dedup_assets.store.sql.bulk import KEYS, for_keys

_DOCUMENT = schema.documents.documents.c
_IS_COPY = _DOCUMENT.flags.contains(INVOICE_COPY, autoescape=True)
_BUT_SUPPLIER = attrgetter(*FIELDS[1:])
# Asking for the length keeps the planner off the index of all invoices.
_JUST_ENDED = select(_DOCUMENT.id).where(text("dirty"), ~LIVE, func.length(_DOCUMENT.invoices) > 0, ~_IS_COPY)
_MESSAGES = select(messages.c.document, messages.c.consumer).where(messages.c.document.in_(KEYS)).distinct()


def just_ended(connection: Connection) -> list[int]:
    """Finds the invoices that have ended since the last load."""
    return list(connection.scalars(_JUST_ENDED))


def promote_copies(connection: Connection, settings: Settings, rules: MatchRules) -> list[int]:
    """Makes a copy payable in place of an invoice that has ended, and returns such copies, to be judged again.

    A copy takes over if it is the successor, since consumers are then told what it replaces, or if payables never had
    the invoice. In any other case it stays held: the invoice was rejected, or has gone out and may have been paid.
    """
    ended = documents.rows(connection, just_ended(connection))
    sent = sent_to_payables(connection, settings, ended)
    promoted: list[StoredDocument] = []
    for row in ended.values():
        if row.successor:
            promoted += [copy for copy in _copies_of(connection, row, rules) if copy.id == row.successor]
        elif row.id not in sent and not row.is_withdrawn and "baseline" not in row.flags.split():
            promoted += _copies_of(connection, row, rules)[:1]
    flags = {row.id: without_flag(row.flags, INVOICE_COPY) for row in promoted}
    documents.change(connection, ("flags",), [(cleared, key) for key, cleared in flags.items()])
    documents.mark_for_judging(connection, flags)
    return list(flags)


def sent_to_payables(connection: Connection, settings: Settings, document_ids: Collection[int]) -> set[int]:
    """Returns those of the documents that a payables consumer has been told of."""
    payables = [EXPORTED_PAYABLES, *(each.name for each in settings.consumers if each.view == "payables")]
    return {document for document, consumer in for_keys(connection, _MESSAGES, document_ids) if consumer in payables}


def find_paid_document(connection: Connection, copy: int) -> str | None:
    """Returns the id of the earliest live document that is no copy, and has this one's fields and blocking keys.

    The keys stand for the supplier under any alias. Each reading has one for its wording, in which copies differ.
    """
    readings = decode_invoices(connection.scalar(select(_DOCUMENT.invoices).where(_DOCUMENT.id == copy)))
    own = list(connection.scalars(select(leads.c.lead).filter_by(document=copy)))
    statement = (
        select(_DOCUMENT.id)
        .where(_DOCUMENT.id == leads.c.document, leads.c.lead.in_(own), ~_IS_COPY)
        .correlate(None)
        .group_by(_DOCUMENT.id)
        .having(func.count() >= len(own) - len(readings))
    )
    found = select(_DOCUMENT.document_id, _DOCUMENT.invoices).where(_DOCUMENT.id.in_(statement)).order_by(_DOCUMENT.id)
    fields = set(map(_BUT_SUPPLIER, readings))
    rows = connection.execute(found).all()
    return next((key for key, packed in rows if fields & set(map(_BUT_SUPPLIER, decode_invoices(packed)))), None)


def _copies_of(connection: Connection, row: StoredDocument, rules: MatchRules) -> list[StoredDocument]:
    """Returns the live copies of an invoice that has ended, the earliest first."""
    ended = LiveDocument.from_row(row, rules)
    probes = {probe for invoice in ended.invoices for probe in rules.lookup_keys(row.owner, invoice.fields)}
    related = set().union(*claims.invoices_with_keys(connection, probes, MOST_RELATED).values())
    rows = sorted(documents.rows(connection, related).values())
    copies = [each for each in rows if INVOICE_COPY in each.flags and not each.is_withdrawn]
    return [each for each in copies if ended.invoice_keys() & LiveDocument.from_row(each, rules).invoice_keys()]
