"""Stored passages, their places in documents, and their outbox."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from sqlalchemy import Connection, Integer, delete, select, text

from dedup_assets.records import Report
from dedup_assets.store.publishing.outbox import Loadable
from dedup_assets.store.schema.base import counters
from dedup_assets.store.schema.passages import cuttings, passage_places, passages
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.bulk import KEYS, for_keys

CUT = "cut"
"""The row of `counters` with a digest of the cutter's version and settings. The first cutting adds it."""


class Cut(NamedTuple):
    """A passage at its place in one document."""

    passage_id: str
    owner: str
    text: str
    page: int | None
    headings: str
    """JSON."""


_CUTTER = select(counters.c.value).filter_by(name=CUT)
_OF_DOCUMENTS = passage_places.c.document.in_(KEYS)
_PLACES = select(passage_places).where(_OF_DOCUMENTS)
_KNOWN = select(passages.c.passage_id, passages.c.id, passages.c.text.is_(None)).where(passages.c.passage_id.in_(KEYS))
_IS_HELD = select(passage_places.c.passage).where(passage_places.c.passage == passages.c.id).exists()
_STANDING = select(passages.c.id, passages.c.cursor, _IS_HELD).where(
    passages.c.id.in_(KEYS), passages.c.dirty.cast(Integer) == 1
)


def cutter(connection: Connection) -> int | None:
    """Returns the digest of what cuts this home's passages, or None if nobody has asked for any."""
    return connection.scalar(_CUTTER)


def mark_due(connection: Connection, documents: Iterable[Loadable]) -> None:
    """Has the next cutting look at these documents. The first one looks at all, so until then this stores nothing."""
    if cutter(connection) is not None:
        rows = [(each.id, each.owner, True) for each in documents]
        bulk.insert(connection, cuttings, ("document", "owner", "due"), rows, on_conflict="update")


def replace(connection: Connection, cuts: Mapping[int, Sequence[Cut]]) -> None:
    """Gives each of these documents its passages. Those that gain or lose a place become dirty.

    A passage keeps the text with which it first came.
    """
    distinct: dict[str, Cut] = {}
    for cut in chain.from_iterable(cuts.values()):
        distinct.setdefault(cut.passage_id, cut)
    known = for_keys(connection, _KNOWN, distinct)
    row_ids = {passage_id: key for passage_id, key, _ in known}
    new = [cut for cut in distinct.values() if cut.passage_id not in row_ids]
    new_ids = bulk.allocate_ids(connection, passages, len(new))
    row_ids |= {cut.passage_id: key for cut, key in zip(new, new_ids, strict=True)}
    rows = [(row_ids[cut.passage_id], cut.passage_id, cut.owner, cut.text, True) for cut in new]
    bulk.insert(connection, passages, ("id", "passage_id", "owner", "text", "dirty"), rows)
    returned = [(distinct[passage_id].text, None, key) for passage_id, key, removed in known if removed]
    bulk.update(connection, passages, ("text", "cursor"), returned)

    places = [
        (document, position, row_ids[cut.passage_id], cut.page, cut.headings)
        for document, held in cuts.items()
        for position, cut in enumerate(held)
    ]
    changed = {place[2] for place in set(map(tuple, for_keys(connection, _PLACES, cuts))).symmetric_difference(places)}
    for_keys(connection, delete(passage_places).where(_OF_DOCUMENTS), cuts)
    bulk.insert(connection, passage_places, passage_places.c.keys(), places)
    bulk.update(connection, passages, ("dirty",), [(True, key) for key in changed if key not in new_ids])


def dirty(connection: Connection, owner: str | None = None) -> list[int]:
    statement = select(passages.c.id).where(text("dirty"))
    return sorted(connection.scalars(statement if owner is None else statement.filter_by(owner=owner)))


def publish(connection: Connection, keys: Collection[int]) -> Report:
    """Writes a change for each of these passages that is dirty. One that no document holds loses its text."""
    rows = sorted(map(tuple, for_keys(connection, _STANDING, keys)))
    added, moved, removed = [], [], []
    for (key, told, held), cursor in zip(rows, bulk.allocate_ids(connection, passages, len(rows)), strict=True):
        if not held:
            removed.append((False, cursor, None, None, key))
        elif told is None:
            added.append((False, cursor, key))
        else:
            moved.append((False, cursor, key))
    bulk.update(connection, passages, ("dirty", "cursor"), added)
    bulk.update(connection, passages, ("dirty", "moved"), moved)
    bulk.update(connection, passages, ("dirty", "cursor", "moved", "text"), removed)
    return Report(added=len(added), places_changed=len(moved), removed=len(removed))


def erase(connection: Connection, documents: Collection[int]) -> None:
    """For a purge: erases these documents' places, and the text of every passage that no document holds."""
    replace(connection, dict.fromkeys(documents, ()))
    for_keys(connection, delete(cuttings).where(cuttings.c.document.in_(KEYS)), documents)
    publish(connection, dirty(connection))
