"""Changes in their public form, as every kind of consumer gets them."""

from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from typing import Any

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Connection

from dedup_assets import ids
from dedup_assets.home import Home
from dedup_assets.reports.views import PAGE, Document, documents_at
from dedup_assets.store import documents as stored_documents
from dedup_assets.store import outbox, views
from dedup_assets.store.outbox import ChangeKind

EXPORT = "export"
"""The consumer in the keys of changes that are read, not sent."""


class Group(Struct):
    group_id: str
    principal_id: str
    newest_id: str
    size: int


class Change(Struct, kw_only=True):
    cursor: int
    idempotency_key: str
    replaces: str | None = None
    """The key of the message that this one takes the place of, for a consumer that is sent its changes."""
    kind: ChangeKind
    at: datetime
    document_id: str
    owner: str | None
    body_changed: bool
    """False if the body is that of the previous change, or of the document that this one supersedes."""
    supersedes: list[str]
    group: Group | None
    document: Document | None
    """Its state, flags, holds and invoice as of this change; the rest as it is now. None once it is purged."""


def changes_of(home: Home, connection: Connection, rows: Sequence[Any]) -> list[Change]:
    """From rows of the outbox, with the keys of `EXPORT`."""
    published = [outbox.parse(row.published) for row in rows]
    stored = views.document_rows(connection, {row.document for row in rows})
    documents = documents_at(home, connection, stored)
    members = views.members(connection, {row.principal for row in stored.values() if row.principal})
    groups = {principal: _group(principal, each) for principal, each in members.items()}
    related = {other for each in published for other in (each.successor, *each.replaces) if other}
    named = stored_documents.rows(connection, related | {row.document for row in rows})
    changes = []
    for row, then in zip(rows, published, strict=True):
        document_id, owner = named[row.document].document_id, named[row.document].owner
        if document := documents.get(row.document):
            successor = named[then.successor].document_id if then.successor in named else None
            document = replace(
                document,
                state=then.state,
                successor_id=successor,
                flags=then.flags,
                held=then.held,
                invoice=then.invoice,
            )
        changes.append(
            Change(
                cursor=row.cursor,
                idempotency_key=ids.idempotency_key(EXPORT, "1", document_id, row.number),
                kind=ChangeKind(row.kind),
                at=datetime.fromtimestamp(row.at, UTC),
                document_id=document_id,
                owner=owner or None,
                body_changed=row.body_changed,
                supersedes=[named[each].document_id for each in then.replaces if each in named],
                group=groups.get(stored[row.document].principal) if document else None,
                document=document,
            )
        )
    return changes


def _group(principal: int, members: list[Any]) -> Group:
    name = next((each.document_id for each in members if each.id == principal), members[0].document_id)
    return Group(ids.group_id(name), name, members[-1].document_id, len(members))


def change_pages(home: Home, after: int = 0, owner: str | None = None, size: int = PAGE) -> Iterator[list[Change]]:
    """Every change after a cursor, in commit order. No transaction is held between pages."""
    while True:
        with home.ledger.read() as connection:
            page = changes_of(home, connection, outbox.changes_after(connection, after, size, owner))
        if not page:
            return
        yield page
        after = page[-1].cursor
