"""Writing deliveries as they are listed, and what earlier listings said."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, func, select, update

from dedup_assets.records import PURGED, Outcome
from dedup_assets.store import documents
from dedup_assets.store.schema.intake import deliveries, sightings
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.bulk import KEYS, for_keys

# Reasons that only a mirror's deliveries have.
BROKEN = "turned_unreadable"
NOTICE = "notice"
WITHHELD = (BROKEN, NOTICE)
"""Of a skipped delivery that has its bytes, and may not replace its item's document."""
CONFIRMED = "confirmed"
"""Of a pending delivery that a person lets replace a document, even if it is a notice."""
NOT_FOUND = "not_found"
"""Of a link that answers 404 or 410."""
GONE = "gone"
"""Of a link that has done so for all of `retry_days`, or an item that left before it was fetched."""


class NewDelivery(NamedTuple):
    id: int
    delivery_id: str
    item: str
    revision: int
    feed: str
    origin: str
    owner: str
    source_id: str
    location: str
    day: str
    seen_at: float
    metadata: str
    flags: str
    outcome: str
    reason: str | None
    detail: str | None
    content: int | None
    stamp: str | None = None
    stated_sha256: str | None = None
    source_url: str | None = None
    parent: int | None = None
    root: int | None = None
    depth: int = 0


class Sighting(NamedTuple):
    """What a listing last said of an item, and the delivery that came of it."""

    key: str
    stamp: str | None
    entry: str
    delivery: int
    revision: int
    content: int | None
    current: bool
    outcome: str
    reason: str | None


_SIGHTINGS = (
    select(
        *sightings.c["key", "stamp", "entry", "delivery"],
        *deliveries.c["revision", "content", "current", "outcome", "reason"],
    )
    .join_from(sightings, deliveries, deliveries.c.id == sightings.c.delivery)
    .where(sightings.c.key.in_(KEYS))
)
_LAST_REVISIONS = (
    select(deliveries.c.item, func.max(deliveries.c.revision))
    .where(deliveries.c.item.in_(KEYS))
    .group_by(deliveries.c.item)
)
_REVISIONS = select(*deliveries.c["id", "item", "revision", "content"]).where(deliveries.c.item.in_(KEYS))
_WITH_PARTS = deliveries.c.id.in_(KEYS) | deliveries.c.root.in_(KEYS)
_DESCRIPTIONS = select(*deliveries.c["id", "document", "location", "source_url", "metadata"]).where(
    deliveries.c.id.in_(KEYS), deliveries.c.reason.is_distinct_from(PURGED)
)


def find_sightings(connection: Connection, keys: Collection[str]) -> dict[str, Sighting]:
    return {row[0]: Sighting(*row) for row in for_keys(connection, _SIGHTINGS, keys)}


def save_sightings(connection: Connection, rows: Sequence[tuple[str, int, str | None, str]]) -> None:
    bulk.insert(connection, sightings, ("key", "delivery", "stamp", "entry"), rows, on_conflict="update")


def last_revisions(connection: Connection, items: Collection[str]) -> dict[str, int]:
    return dict(for_keys(connection, _LAST_REVISIONS, items))


def allocate(connection: Connection, count: int) -> range:
    return bulk.allocate(connection, deliveries, count)


def add(connection: Connection, rows: Sequence[NewDelivery]) -> None:
    bulk.insert(connection, deliveries, NewDelivery._fields, rows)


def add_parts(connection: Connection, rows: Sequence[NewDelivery], *, current: bool) -> int:
    """Adds those that an earlier unpacking has not made, or made without bytes, as for want of a password.

    Returns their number. They go with their container.
    """
    made = {(row.item, row.revision): row for row in for_keys(connection, _REVISIONS, [row.item for row in rows])}
    new = [(*row, current, not current) for row in rows if (row.item, row.revision) not in made]
    bulk.insert(connection, deliveries, (*NewDelivery._fields, "current", "leaving"), new)
    filled = [
        row._replace(id=earlier.id)
        for row in rows
        if (earlier := made.get((row.item, row.revision))) and row.content and not earlier.content
    ]
    replace_unfetched(connection, filled)
    return len(new) + len(filled)


def replace_unfetched(connection: Connection, rows: Sequence[NewDelivery]) -> None:
    """Rewrites deliveries that never got their bytes. They start afresh, without their failures."""
    columns = (*NewDelivery._fields[1:], "attempts", "failing_since", "retry_at")
    bulk.update(connection, deliveries, columns, [(*row[1:], 0, None, None, row.id) for row in rows])


def describe(connection: Connection, described: dict[int, tuple[str, str | None, str]]) -> None:
    """Records a new location, source link or metadata for the same bytes."""
    changed = [row for row in for_keys(connection, _DESCRIPTIONS, described) if row[2:] != described[row.id]]
    columns = ("location", "source_url", "metadata")
    bulk.update(connection, deliveries, columns, [(*described[row.id], row.id) for row in changed])
    # Metadata can hold invoice fields.
    documents.reopen(connection, {row.document for row in changed if row.document})


def force(connection: Connection, ids: Collection[int]) -> None:
    """Has these deliveries, and their parts, judged as documents of their own unless they are that already."""
    unsettled = deliveries.c.outcome.in_((Outcome.PENDING, Outcome.FAILED, Outcome.DUPLICATE))
    rows = for_keys(
        connection, select(*deliveries.c["id", "flags", "outcome", "document"]).where(_WITH_PARTS, unsettled), ids
    )
    bulk.update(connection, deliveries, ("flags",), [(with_flag(row.flags, "forced"), row.id) for row in rows])
    copies = [row for row in rows if row.outcome == Outcome.DUPLICATE]
    columns = ("outcome", "reason", "document", "same_as")
    bulk.update(connection, deliveries, columns, [(Outcome.PENDING, None, None, None, row.id) for row in copies])
    documents.reopen(connection, {row.document for row in copies})


def with_flag(flags: str, flag: str) -> str:
    return " ".join(sorted({*flags.split(), flag}))


def let_go(connection: Connection, ids: Collection[int]) -> None:
    """A mirror no longer holds these deliveries, nor their parts. One that was never fetched never will be."""
    for_keys(connection, _LET_GO, ids)
    for_keys(connection, _NEVER_FETCHED, ids)


def take_back(connection: Connection, ids: Collection[int]) -> None:
    """A mirror holds these deliveries again, so their documents live again."""
    returned = for_keys(connection, _TAKE_BACK, ids)
    documents.revive_unless_deleted(connection, {row.document for row in returned if row.document})


_LET_GO = update(deliveries).where(_WITH_PARTS, deliveries.c.current).values(current=False, leaving=True)
_NEVER_FETCHED = (
    update(deliveries)
    .where(deliveries.c.id.in_(KEYS), deliveries.c.content.is_(None), deliveries.c.outcome != Outcome.SKIPPED)
    .values(outcome=Outcome.SKIPPED, reason=GONE, detail="It left the mirror before it was fetched.", retry_at=None)
)
_TAKE_BACK = update(deliveries).where(_WITH_PARTS).values(current=True, leaving=False).returning(deliveries.c.document)
