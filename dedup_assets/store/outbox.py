"""The outbox: what has changed for consumers, in commit order."""

import time
from collections.abc import Collection, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, select, text

from dedup_assets.records import State
from dedup_assets.store import bulk
from dedup_assets.store.bulk import KEYS, for_keys
from dedup_assets.store.schema.documents import AGAIN, documents
from dedup_assets.store.schema.intake import contents, deliveries
from dedup_assets.store.schema.outbox import changes


class ChangeKind(StrEnum):
    ADDED = "added"
    UPDATED = "updated"
    """Its flags or invoice fields have changed, or a new reader has found other text."""
    SOURCES_CHANGED = "sources_changed"
    REGROUPED = "regrouped"
    HELD = "held"
    RELEASED = "released"
    SUPERSEDED = "superseded"
    MERGED = "merged"
    RETIRED = "retired"
    """It has been deleted, or has left its mirror; its state says which."""


ENDINGS = frozenset({ChangeKind.SUPERSEDED, ChangeKind.MERGED, ChangeKind.RETIRED})


class Published(Struct, omit_defaults=True):
    """A document as consumers were last told of it. Other documents are named by row id."""

    state: State = State.LIVE
    successor: int | None = None
    replaces: list[int] = []
    principal: int | None = None
    flags: list[str] = []
    held: list[str] = []
    """Why it may not go to payables: `review`, `incomplete`, `unchecked`, `no_owner` or `stack`."""
    invoice: dict[str, Any] | None = None
    payable: bool = False
    sources: str = ""
    """A digest, as is `text`."""
    reader: str = ""
    text: str = ""


_PUBLISHED = msgspec.json.Decoder(Published)


def parse(published: str) -> Published:
    return _PUBLISHED.decode(published)


class Publication(NamedTuple):
    document: int
    published: Published | None
    changes_before: int
    changes: list[tuple[ChangeKind, bool]]
    """Each with whether the body has changed."""


READY = (text("dirty"), documents.c.grouped.concat("").is_not(None), documents.c.judged.is_distinct_from(AGAIN))
"""Joining an empty string keeps the planner on the small index of dirty documents."""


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
    dirty: bool
    grouped: str | None
    judged: str | None
    reader: str
    length: int
    text_hash: bytes | None


_DIRTY = select(documents.c.id, documents.c.state).where(*READY)
_LOADABLE = (
    select(*documents.c[Loadable.__struct_fields__[:-3]], *contents.c[Loadable.__struct_fields__[-3:]])
    .join(contents, contents.c.id == documents.c.content)
    .where(documents.c.id.in_(KEYS))
)
_SOURCES = select(
    *deliveries.c["document", "feed", "source_id", "location", "source_url", "metadata", "current"]
).where(deliveries.c.document.in_(KEYS))
_AT = select(changes).where(changes.c.cursor.in_(KEYS))
_SUPERSEDED = select(*documents.c["successor", "id", "state", "published"]).where(documents.c.successor.in_(KEYS))


def dirty(connection: Connection) -> list[int]:
    """Live documents first, so that a consumer has a successor in hand before it drops what that replaces."""
    return [row[0] for row in sorted(connection.execute(_DIRTY).all(), key=lambda row: (row[1] != State.LIVE, row[0]))]


def loadable(connection: Connection, ids: Sequence[int]) -> list[Loadable]:
    """Those that are still dirty and ready, in the order given."""
    found = {row[0]: Loadable(*row) for row in for_keys(connection, _LOADABLE, ids)}
    rows = (found[each] for each in ids if each in found)
    return [row for row in rows if row.dirty and row.grouped is not None and row.judged != AGAIN]


def current_sources(connection: Connection, ids: Collection[int]) -> dict[int, set[tuple[str, ...]]]:
    found: dict[int, set[tuple[str, ...]]] = {}
    for document, feed, source_id, location, source_url, metadata, current in for_keys(connection, _SOURCES, ids):
        if current:
            found.setdefault(document, set()).add((feed, source_id, location, source_url or "", metadata))
    return found


def superseded_by(connection: Connection, ids: Collection[int]) -> dict[int, list[int]]:
    """The documents that each of these has superseded, and that consumers have heard of."""
    found: dict[int, list[int]] = {}
    for successor, document, state, published in sorted(map(tuple, for_keys(connection, _SUPERSEDED, ids))):
        if state == State.SUPERSEDED and published:
            found.setdefault(successor, []).append(document)
    return found


def publish(connection: Connection, publications: Sequence[Publication]) -> None:
    now = time.time()
    cursors = iter(bulk.allocate(connection, changes, sum(len(each.changes) for each in publications)))
    states, rows = [], []
    for document, published, before, made in publications:
        encoded = msgspec.json.encode(published).decode() if published else None
        states.append((encoded, before + len(made), False, document))
        rows += [
            (next(cursors), document, number, kind, now, body_changed, encoded)
            for number, (kind, body_changed) in enumerate(made, before + 1)
        ]
    bulk.update(connection, documents, ("published", "changes", "dirty"), states)
    bulk.insert(connection, changes, changes.c.keys(), rows)


def changes_at(connection: Connection, cursors: Collection[int]) -> dict[int, Any]:
    return {row.cursor: row for row in for_keys(connection, _AT, cursors)}


def changes_after(connection: Connection, cursor: int, limit: int, owner: str | None = None) -> list[Any]:
    """Whole rows of `changes`."""
    statement = select(changes).where(changes.c.cursor > cursor).order_by(changes.c.cursor).limit(limit)
    if owner is not None:
        statement = statement.join(documents, documents.c.id == changes.c.document).where(documents.c.owner == owner)
    return list(connection.execute(statement))
