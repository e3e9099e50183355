"""Passages and their changes in their public form. Each reader first has the stage catch up."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from enum import StrEnum
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, Select, func, select

from dedup_assets import ids
from dedup_assets.home import Home
from dedup_assets.reports.entities import PAGE_SIZE
from dedup_assets.stages.passages.stage import cut_passages
from dedup_assets.store.schema.documents import documents
from dedup_assets.store.schema.intake import deliveries
from dedup_assets.store.schema.passages import passage_places, passages
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.bulk import KEYS, batched_by_weight, for_keys
from dedup_assets.store.views import Selection

PLACES_IN_A_CHANGE = 100
"""Each new holder of a passage is a change, so listing all would make the changes grow with their square."""
_PAGE_PLACES = 20_000
"""So many places end a page early."""


class Place(Struct, gc=False):
    document_id: str
    position: int
    """Among the document's passages, counted from 0."""
    page: int | None
    headings: tuple[str, ...]
    source_id: str
    """Of the document's first delivery."""


class Passage(Struct):
    passage_id: str
    owner: str | None
    text: str
    places: list[Place]


class PassageChangeKind(StrEnum):
    ADDED = "added"
    PLACES_CHANGED = "places_changed"
    REMOVED = "removed"


class PassageChange(Struct):
    cursor: int
    idempotency_key: str
    kind: PassageChangeKind
    passage_id: str
    owner: str | None
    text: str | None
    """None if it is removed."""
    places: list[Place]
    """As they are now, up to `PLACES_IN_A_CHANGE`."""
    place_count: int


class StoredPassage(NamedTuple):
    id: int
    passage_id: str
    owner: str
    text: str | None
    cursor: int
    moved: int | None
    places: int


_HOLDS = passage_places.c.passage == passages.c.id
ROWS = select(*passages.c[StoredPassage._fields[:-1]], select(func.count()).where(_HOLDS).scalar_subquery()).where(
    passages.c.cursor.is_not(None)
)
"""Selects a `StoredPassage` for each passage of which consumers have been told."""
_PLACES = (
    select(passage_places, documents.c.document_id, deliveries.c.source_id)
    .join_from(passage_places, documents, documents.c.id == passage_places.c.document)
    .join(deliveries, deliveries.c.id == documents.c.id)
    .order_by(passage_places.c.document, passage_places.c.position)
)
_HEADINGS = msgspec.json.Decoder(tuple[str, ...])


def passage_pages(home: Home, selection: Selection = Selection()) -> Iterator[list[Passage]]:
    """Yields each passage that a selected document holds, with all its places, from one snapshot."""
    cut_passages(home, selection.owner)
    statement = _of_owner(ROWS, selection.owner).where(passages.c.text.is_not(None)).order_by(passages.c.cursor)
    if selection.first_day or selection.last_day:
        holders = select(documents.c.id).where(_HOLDS, documents.c.id == passage_places.c.document)
        statement = statement.where(holders.where(documents.c.day.concat("").between(*selection.days)).exists())
    with home.ledger.read() as connection:
        after = 0
        while rows := _first_page(connection.execute(statement.where(passages.c.cursor > after).limit(PAGE_SIZE))):
            yield _passages(connection, rows)
            after = rows[-1].cursor


def find_passages(home: Home, passage_ids: Collection[str], owner: str | None = None) -> dict[str, Passage]:
    """Returns those of these passages that a live document holds, by id."""
    cut_passages(home, owner)
    with home.ledger.read() as connection:
        rows = map(StoredPassage._make, for_keys(connection, ROWS.where(passages.c.passage_id.in_(KEYS)), passage_ids))
        found = _passages(connection, [row for row in rows if owner in (None, row.owner)])
    return {each.passage_id: each for each in found}


def passage_change_pages(home: Home, after: int = 0, owner: str | None = None) -> Iterator[list[PassageChange]]:
    """Yields the changes after a cursor, in commit order. No transaction is held between pages."""
    cut_passages(home, owner)
    while True:
        with home.ledger.read() as connection:
            page = as_changes(connection, changed_after(connection, after, owner))
        if not page:
            return
        yield page
        after = page[-1].cursor


def changed_after(connection: Connection, after: int, owner: str | None) -> list[tuple[int, StoredPassage]]:
    """Reads a page of the outbox: each change's cursor, and its passage."""
    by_cursor = _of_owner(ROWS, owner).where(passages.c.cursor > after).order_by(passages.c.cursor)
    by_moved = ROWS.where(passages.c.moved > after).order_by(passages.c.moved)
    if owner is not None:
        # Joining an empty string keeps the planner on the index that gives the order.
        by_moved = by_moved.where(passages.c.owner.concat("") == owner)
    found = {row.cursor: row for row in connection.execute(by_cursor.limit(PAGE_SIZE))}
    if len(found) == PAGE_SIZE:
        by_moved = by_moved.where(passages.c.moved < max(found))
    found |= {row.moved: row for row in connection.execute(by_moved.limit(PAGE_SIZE))}
    cursors = sorted(found)
    return list(zip(cursors, _first_page(map(found.__getitem__, cursors)), strict=False))


def as_changes(
    connection: Connection, changed: Sequence[tuple[int, StoredPassage]], consumer: str = "export", version: str = "1"
) -> list[PassageChange]:
    places, made = _places(connection, [row for _, row in changed], PLACES_IN_A_CHANGE), []
    for cursor, row in changed:
        kind = PassageChangeKind.ADDED if cursor == row.cursor else PassageChangeKind.PLACES_CHANGED
        kind = PassageChangeKind.REMOVED if row.text is None else kind
        key = ids.idempotency_key(consumer, version, row.passage_id, cursor)
        made.append(
            PassageChange(cursor, key, kind, row.passage_id, row.owner or None, row.text, places[row.id], row.places)
        )
    return made


def count_changes(connection: Connection, after: int, owner: str | None, most: int | None = None) -> int:
    counted = _of_owner(select(passages.c.id), owner)
    return sum(bulk.count(connection, counted.where(column > after), most) for column in passages.c["cursor", "moved"])


def _of_owner(statement: Select[*tuple[Any, ...]], owner: str | None) -> Select[*tuple[Any, ...]]:
    return statement if owner is None else statement.where(passages.c.owner == owner)


def _first_page(rows: Iterable[Any]) -> list[StoredPassage]:
    stored = list(map(StoredPassage._make, rows))
    return next(batched_by_weight(stored, lambda row: row.places, PAGE_SIZE, _PAGE_PLACES), [])


def _passages(connection: Connection, rows: Sequence[StoredPassage]) -> list[Passage]:
    places = _places(connection, rows)
    return [
        Passage(row.passage_id, row.owner or None, row.text, places[row.id]) for row in rows if row.text and row.places
    ]


def _places(connection: Connection, rows: Sequence[StoredPassage], limit: int | None = None) -> dict[int, list[Place]]:
    """Reads each passage's places, the earliest first, and no more than `limit` of them."""
    found: dict[int, list[Place]] = {row.id: [] for row in rows}
    crowded = {row.id for row in rows if limit is not None and row.places > limit}
    read = list(for_keys(connection, _PLACES.where(passage_places.c.passage.in_(KEYS)), found.keys() - crowded))
    for key in crowded:
        read += connection.execute(_PLACES.where(passage_places.c.passage == key).limit(limit))
    for _, position, passage, page, headings, document_id, source_id in read:
        found[passage].append(Place(document_id, position, page, _HEADINGS.decode(headings), source_id))
    return found
