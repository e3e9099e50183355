"""The outbox: what has changed for consumers, in commit order."""

import time
from collections.abc import Collection, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, Integer, select, text

from dedup_assets.records import DocumentState, Scope
from dedup_assets.store.schema import similarity
from dedup_assets.store.schema.documents import AGAIN, documents
from dedup_assets.store.schema.intake import contents, deliveries
from dedup_assets.store.schema.mail import mails
from dedup_assets.store.schema.monitoring import REJECTED
from dedup_assets.store.schema.outbox import changes
from dedup_assets.store.schema.similarity import placements
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.bulk import KEYS, for_keys
from dedup_assets.store.sql.scope import of_owners


class ChangeKind(StrEnum):
    ADDED = "added"
    UPDATED = "updated"
    """Its flags or invoice fields have changed, or its text, body or thread."""
    SOURCES_CHANGED = "sources_changed"
    REGROUPED = "regrouped"
    """Its group or its relations have changed."""
    HELD = "held"
    RELEASED = "released"
    SUPERSEDED = "superseded"
    MERGED = "merged"
    RETIRED = "retired"
    """It has been deleted, or has left its mirror; its state says which."""


ENDINGS = frozenset({ChangeKind.SUPERSEDED, ChangeKind.MERGED, ChangeKind.RETIRED})


class Published(Struct, omit_defaults=True):
    """A document as consumers were last told of it. Other documents are named by row id."""

    state: DocumentState = DocumentState.LIVE
    successor: int | None = None
    replaces: list[int] = []
    principal: int | None = None
    flags: list[str] = []
    held: list[str] = []
    """Why it may not go to payables. `review` comes first."""
    bill_sign: str | None = None
    """Why it may be a bill, although it was not read as an invoice."""
    invoice: dict[str, Any] | None = None
    payable: bool = False
    sources: str = ""
    """A digest."""
    text_digest: int | None = None
    body_digest: int | None = None
    """Both are made by the loader from the characters alone, so they hold across readers and normalisers. None if
    it is not known what consumers have."""
    thread_digest: int | None = None
    """Of a mail's thread."""
    deliveries: dict[int, int] = {}
    """A digest of each delivery, by row id. The document's row keeps it, and its changes do not."""
    changed_deliveries: list[int] = []
    """In a change only: the deliveries that have come, changed or gone since the document's previous changes."""
    text_only: bool = False
    """In an `updated` only: nothing but the text, the body or the thread has changed."""
    relations: str = ""
    """A digest of those to earlier documents."""


_PUBLISHED = msgspec.json.Decoder(Published)


def parse(published: str) -> Published:
    return _PUBLISHED.decode(published)


class NewChange(NamedTuple):
    kind: ChangeKind
    body_changed: bool
    published: Published


class Publication(NamedTuple):
    document: int
    published: Published | None
    changes_before: int
    changes: list[NewChange]


class SourceRow(NamedTuple):
    """What consumers are told of a delivery that can change, or that tells it from others."""

    id: int
    current: bool
    feed: str
    source_id: str
    location: str
    source_url: str | None
    metadata: str


_READY = (
    # Joining an empty string keeps the planner off this column's index.
    documents.c.grouped.concat("").is_not(None),
    documents.c.judged.is_distinct_from(AGAIN),
    # The end of a rejected document is published, since deleting one is how most faults are mended.
    (documents.c.state != DocumentState.LIVE.value) | documents.c.id.not_in(REJECTED),
)


class Loadable(Struct, gc=False):
    """A dirty document, with what its content adds."""

    id: int
    owner: str
    day: str
    state: str
    successor: int | None
    flags: str
    invoices: bytes | None
    released: bool
    principal: int | None
    published: str | None
    changes: int
    content: int
    length: int
    members: int
    reader: str | None
    normaliser: str | None
    source: int | None
    revision: int | None
    """Of its source's boilerplate model."""
    omitted: str | None
    """What its body leaves out, if it is a mail."""


_DIRTY = select(documents.c.id, documents.c.state).where(text("dirty"), *_READY)
_LOADABLE = (
    select(*documents.c[Loadable.__struct_fields__[:-7]], *contents.c[Loadable.__struct_fields__[-7:-3]])
    .add_columns(placements.c.source, similarity.sources.c.revision, mails.c.omitted)
    .join_from(documents, contents, contents.c.id == documents.c.content)
    .outerjoin(placements, placements.c.document == documents.c.id)
    .outerjoin(similarity.sources, similarity.sources.c.id == placements.c.source)
    .outerjoin(mails, mails.c.document == documents.c.id)
    .where(documents.c.id.in_(KEYS), documents.c.dirty.cast(Integer) == 1, *_READY)
)
_SOURCES = select(deliveries.c.document, *deliveries.c[SourceRow._fields]).where(deliveries.c.document.in_(KEYS))
_AT = select(changes).where(changes.c.cursor.in_(KEYS))
_SUPERSEDED = select(*documents.c["successor", "id", "state", "published"]).where(documents.c.successor.in_(KEYS))


def dirty(connection: Connection, scope: Scope = Scope()) -> list[int]:
    """Live documents first, so that a consumer has a successor in hand before it drops what that replaces."""
    rows = connection.execute(of_owners(_DIRTY, documents, scope)).all()
    return [row[0] for row in sorted(rows, key=lambda row: (row[1] != DocumentState.LIVE, row[0]))]


def loadable(connection: Connection, ids: Sequence[int]) -> list[Loadable]:
    """Those that are still dirty and ready, in the order given."""
    found = {row[0]: Loadable(*row) for row in for_keys(connection, _LOADABLE, ids)}
    return [found[each] for each in ids if each in found]


def sources(connection: Connection, ids: Collection[int]) -> dict[int, list[SourceRow]]:
    """The deliveries of each of these documents."""
    found: dict[int, list[SourceRow]] = {}
    for document, *source in for_keys(connection, _SOURCES, ids):
        found.setdefault(document, []).append(SourceRow(*source))
    return found


def superseded_by(connection: Connection, ids: Collection[int]) -> dict[int, dict[int, Published]]:
    """The documents that each of these has superseded, and that consumers have heard of, in order of row id."""
    found: dict[int, dict[int, Published]] = {}
    for successor, document, state, published in sorted(map(tuple, for_keys(connection, _SUPERSEDED, ids))):
        if state == DocumentState.SUPERSEDED and published:
            found.setdefault(successor, {})[document] = parse(published)
    return found


def publish(connection: Connection, publications: Sequence[Publication]) -> None:
    now = time.time()
    states, rows = [], []
    for document, published, before, made in publications:
        states.append((_encoded(published) if published else None, before + len(made), False, document))
        rows += [
            (document, number, change.kind, now, change.body_changed, _encoded(change.published))
            for number, change in enumerate(made, before + 1)
        ]
    bulk.update(connection, documents, ("published", "changes", "dirty"), states)
    # From here to the commit, other owners' writers cannot add changes.
    cursors = bulk.allocate_ids(connection, changes, len(rows))
    bulk.insert(connection, changes, changes.c.keys(), [(key, *row) for key, row in zip(cursors, rows, strict=True)])


def _encoded(published: Published) -> str:
    return msgspec.json.encode(published).decode()


def changes_at(connection: Connection, cursors: Collection[int]) -> dict[int, Any]:
    return {row.cursor: row for row in for_keys(connection, _AT, cursors)}


def changes_after(connection: Connection, cursor: int, limit: int, owner: str | None = None) -> list[Any]:
    """Whole rows of `changes`."""
    statement = select(changes).where(changes.c.cursor > cursor).order_by(changes.c.cursor).limit(limit)
    if owner is not None:
        statement = statement.join(documents, documents.c.id == changes.c.document).where(documents.c.owner == owner)
    return list(connection.execute(statement))
