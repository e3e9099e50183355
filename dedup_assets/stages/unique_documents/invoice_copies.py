"""Documents that are an invoice which is paid through another document."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, func, select, text

from dedup_assets.records import INVOICE_COPY, State
from dedup_assets.store import documents
from dedup_assets.store.schema.documents import documents as table
from dedup_assets.store.schema.documents import leads
from dedup_assets.store.schema.outbox import messages
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.bulk import KEYS, for_keys

_IS_COPY = table.c.flags.contains(INVOICE_COPY, autoescape=True)
_JUST_ENDED = select(table).where(text("dirty"), table.c.state != State.LIVE.value, table.c.invoices.is_not(None))
_TOLD = select(messages.c.document, messages.c.consumer).where(messages.c.document.in_(KEYS)).distinct()


def just_ended(connection: Connection) -> list[Any]:
    """Whole rows of the invoices, other than copies, that have ended since they were last loaded."""
    return sorted(connection.execute(_JUST_ENDED.where(~_IS_COPY)), key=lambda row: row.id)


def told_of(connection: Connection, ids: Collection[int], consumers: Collection[str]) -> set[int]:
    """Those of the documents on which one of these consumers has had, or is owed, a message."""
    return {document for document, consumer in for_keys(connection, _TOLD, ids) if consumer in consumers}


def make_payable(connection: Connection, rows: Collection[Any]) -> None:
    """These copies are copies no longer, unless judging them again finds another document that is paid."""
    cleared = [(" ".join(flag for flag in row.flags.split() if flag != INVOICE_COPY), row.id) for row in rows]
    bulk.update(connection, table, ("flags",), cleared)
    documents.reopen(connection, [row.id for row in rows])


def paid_through(connection: Connection, copy: int) -> str | None:
    """The id of the earliest live document that is no copy, and is filed under all the leads of this one."""
    own = list(connection.scalars(select(leads.c.lead).filter_by(document=copy)))
    statement = (
        select(table.c.document_id)
        .join_from(leads, table, table.c.id == leads.c.document)
        .where(leads.c.lead.in_(own), ~_IS_COPY)
        .group_by(table.c.id, table.c.document_id)
        .having(func.count() == len(own))
        .order_by(table.c.id)
    )
    return connection.scalar(statement.limit(1))
