"""Which documents are to be cut."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, Integer, delete, insert, select, text, true

from dedup_assets.store.documents import LIVE
from dedup_assets.store.publishing import passages
from dedup_assets.store.schema.base import counters
from dedup_assets.store.schema.documents import documents
from dedup_assets.store.schema.intake import contents
from dedup_assets.store.schema.passages import cuttings
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.bulk import KEYS, for_keys


class DueDocument(NamedTuple):
    id: int
    document_id: str
    owner: str
    content: int
    changes: int
    reader: str | None
    normaliser: str | None
    stamp: str | None
    published: bool
    """Whether consumers know it as live."""


# A dirty document keeps its passages until it is loaded. Else those of a superseded one would be removed before its
# successor has brought them again.
_LOADED = (
    select(documents.c.id)
    .join_from(cuttings, documents, documents.c.id == cuttings.c.document)
    .join(contents, contents.c.id == documents.c.content)
    .where(documents.c.dirty.cast(Integer) == 0)
)
_DUE = _LOADED.add_columns(contents.c.length).where(text("due"))
_DOCUMENTS = _LOADED.add_columns(
    *documents.c["document_id", "owner", "content", "changes"],
    *contents.c["reader", "normaliser"],
    cuttings.c.stamp,
    LIVE & documents.c.published.is_not(None),
).where(cuttings.c.document.in_(KEYS))


def mark_all_due(connection: Connection, cutter: int) -> None:
    """Begins with the first cutter, or with another."""
    connection.execute(delete(cuttings))
    every = select(documents.c.id, documents.c.owner, true())
    connection.execute(insert(cuttings).from_select(["document", "owner", "due"], every))
    bulk.insert(connection, counters, ("name", "value"), [(passages.CUT, cutter)], on_conflict="update")


def due(connection: Connection, owner: str | None) -> dict[int, int]:
    """Returns the length of each document that is due, in order of row id."""
    statement = _DUE if owner is None else _DUE.where(cuttings.c.owner == owner)
    return dict(sorted(map(tuple, connection.execute(statement))))


def load(connection: Connection, keys: Collection[int]) -> list[DueDocument]:
    return sorted(map(DueDocument._make, for_keys(connection, _DOCUMENTS, keys)))


def mark_cut(connection: Connection, stamps: dict[int, str | None]) -> None:
    bulk.update(connection, cuttings, ("due", "stamp"), [(False, stamp, key) for key, stamp in stamps.items()])
