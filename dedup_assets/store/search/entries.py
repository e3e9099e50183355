"""Writes and erases the entries of the full-text index, and keeps its place in the outbox and the deliveries."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

from sqlalchemy import Connection, Table, delete, exists, func, insert, select

from dedup_assets.ids import digest
from dedup_assets.records import PURGED
from dedup_assets.store.documents import LIVE
from dedup_assets.store.schema.base import counters, has_flag
from dedup_assets.store.schema.documents import documents
from dedup_assets.store.schema.intake import deliveries
from dedup_assets.store.schema.outbox import changes
from dedup_assets.store.schema.search import search_due, search_names, search_texts
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.bulk import KEYS, for_keys


class Entry(NamedTuple):
    owner_key: str
    words: str


class Position(NamedTuple):
    """How far the index has got. All is 0 until somebody searches."""

    version: int = 0
    change: int = 0
    delivery: int = 0
    turn: int = 0
    """It rises with each write, so that entries which were prepared before a purge are not written after it."""


_COUNTERS = [f"search_{field}" for field in Position._fields]


def owner_key(owner: str) -> str:
    return f"_{digest(owner)}"


def position(connection: Connection) -> Position:
    stored = {row.name: row.value for row in connection.execute(select(counters).where(counters.c.name.in_(_COUNTERS)))}
    return Position(*(stored.get(name, 0) for name in _COUNTERS))


def advance(connection: Connection, to: Position) -> None:
    """Stores a position, as the turn after its own."""
    rows = list(zip(_COUNTERS, to._replace(turn=to.turn + 1), strict=True))
    bulk.insert(connection, counters, ("name", "value"), rows, on_conflict="update")


def begin(connection: Connection, version: int) -> None:
    """Starts from the first change, unless this version has begun. Old entries serve until they are replaced."""
    if (at := position(connection)).version != version:
        connection.execute(delete(search_due))
        unannounced = select(documents.c.id).where(has_flag(documents.c.flags, "baseline"))
        connection.execute(insert(search_due).from_select(["document"], unannounced))
        advance(connection, Position(version, turn=at.turn))


def backlog(connection: Connection, version: int) -> int:
    """Estimates how many changes and deliveries the index has yet to take in. It is 0 only if there is none."""
    if (at := position(connection)).version != version:
        at = Position()
    last_change, last_delivery, due = (
        connection.scalar(select(figure)) or 0
        for figure in (func.max(changes.c.cursor), func.max(deliveries.c.id), func.count(search_due.c.document))
    )
    return last_change - at.change + max(0, last_delivery - at.delivery) + due


def mark_due(connection: Connection, ids: Collection[int]) -> None:
    """Has these documents indexed although no change names them. Before the first search it does nothing."""
    if ids and position(connection).version:
        bulk.insert(connection, search_due, ("document",), [(each,) for each in ids], on_conflict="ignore")


def due(connection: Connection, limit: int) -> list[int]:
    return list(connection.scalars(select(search_due.c.document).order_by(search_due.c.document).limit(limit)))


def clear_due(connection: Connection, ids: Collection[int]) -> None:
    for_keys(connection, delete(search_due).where(search_due.c.document.in_(KEYS)), ids)


def differing(connection: Connection, table: Table, wanted: Mapping[int, Entry | None]) -> dict[int, Entry | None]:
    """Keeps those that are not stored as they are wanted. None wants no entry."""
    rows = for_keys(connection, select(table).where(table.c.id.in_(KEYS)), wanted)
    stored = {key: Entry(*rest) for key, *rest in rows}
    return {key: entry for key, entry in sorted(wanted.items()) if stored.get(key) != entry}


def save(connection: Connection, table: Table, entries: Mapping[int, Entry | None]) -> None:
    for_keys(connection, delete(table).where(table.c.id.in_(KEYS)), entries)
    bulk.insert(connection, table, table.c.keys(), [(key, *entry) for key, entry in entries.items() if entry])


def erase_purged(connection: Connection) -> None:
    """Erases the entries of all that has been purged or has ended. Their words last until `compact`."""
    if not (at := position(connection)).version:
        return
    texts, names = search_texts, search_names
    connection.execute(delete(texts).where(~exists().where(documents.c.id == texts.c.id, LIVE)))
    unpurged = exists().where(deliveries.c.id == names.c.id, deliveries.c.reason.is_distinct_from(PURGED))
    connection.execute(delete(names).where(~unpurged))
    # A stack that held a purged part keeps its name, and loses the supplier and number that were read from it.
    emptied = exists().where(documents.c.id == names.c.id, documents.c.flags.endswith(PURGED))
    mark_due(connection, connection.scalars(delete(names).where(emptied).returning(names.c.id)).all())
    advance(connection, at)


def compact(connection: Connection) -> None:
    """Rewrites the indexes: FTS5 notes a deletion as one more mention of each word, and GIN never drops a key."""
    if not position(connection).version:
        return
    for name in (search_texts.name, search_names.name):
        if connection.dialect.name == "sqlite":
            connection.exec_driver_sql(f"INSERT INTO {name}_fts ({name}_fts) VALUES ('optimize')")
        else:
            connection.exec_driver_sql(f"REINDEX INDEX {name}_by_terms")
