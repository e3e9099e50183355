"""Rows of `deliveries` as records, and the changes to them that several stages and actions make."""

from collections.abc import Collection, Mapping, Sequence
from functools import lru_cache
from operator import attrgetter
from typing import Any, NamedTuple, TypeVar

from msgspec import Struct
from msgspec.structs import astuple
from sqlalchemy import ColumnElement, Connection, Select, TextClause, select, update
from toolz import groupby

from dedup_assets.records import PURGED, Outcome
from dedup_assets.store import documents
from dedup_assets.store.schema.intake import deliveries, sightings
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.bulk import KEYS, for_keys

# Reasons that only a mirror's deliveries have.
TURNED_UNREADABLE = "turned_unreadable"
NOTICE = "notice"
WITHHELD = (TURNED_UNREADABLE, NOTICE)
"""Of a skipped delivery that has its bytes, and may not replace its item's document."""
CONFIRMED = "confirmed"
"""Of a pending delivery that a person lets replace a document, even if it is a notice."""
NOT_FOUND = "not_found"
"""Of a link that answers 404 or 410."""
GONE = "gone"
"""Of a link that has done so for all of `retry_days`, or an item that left before it was fetched."""


class Revision(Struct, gc=False):
    """One delivery of an item, and where it stands."""

    delivery_id: str
    item: str
    revision: int
    feed: str
    origin: str
    source_id: str
    flags: str
    outcome: str
    reason: str | None
    detail: str | None
    id: int = 0
    """The row id, which `insert` gives."""
    content: int | None = None
    document: int | None = None
    root: int | None = None
    current: bool = True
    leaving: bool = False


class DeliveryRecord(Revision):
    """A delivery with all that its listing and its fetches have said."""

    owner: str = ""
    location: str = ""
    day: str = ""
    seen_at: float = 0
    metadata: str = "{}"
    source_url: str | None = None
    stamp: str | None = None
    stated_sha256: str | None = None
    parent: int | None = None
    depth: int = 0
    validator: str | None = None
    attempts: int = 0
    failing_since: float | None = None
    retry_at: float | None = None


class LastListed(NamedTuple):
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


R = TypeVar("R", bound=Revision)
Condition = ColumnElement[bool] | TextClause

BY_ID, BY_ITEM = deliveries.c.id.in_(KEYS), deliveries.c.item.in_(KEYS)
_WITH_PARTS = BY_ID | deliveries.c.root.in_(KEYS)
_LAST_LISTED = (
    select(
        *sightings.c["key", "stamp", "entry", "delivery"],
        *deliveries.c["revision", "content", "current", "outcome", "reason"],
    )
    .join_from(sightings, deliveries, deliveries.c.id == sightings.c.delivery)
    .where(sightings.c.key.in_(KEYS))
)
_MARK_LEAVING = update(deliveries).where(_WITH_PARTS, deliveries.c.current).values(current=False, leaving=True)
_MARK_CURRENT = (
    update(deliveries).where(_WITH_PARTS).values(current=True, leaving=False).returning(deliveries.c.document)
)


def load(connection: Connection, record: type[R], *where: Condition, keys: Collection[Any] | None = None) -> list[R]:
    """Reads the deliveries that meet the conditions, earliest first. `keys` are for a condition that has KEYS."""
    if keys is not None and not keys:
        return []
    statement = _selecting(record.__struct_fields__, *where)
    rows = connection.execute(statement) if keys is None else for_keys(connection, statement, keys)
    return sorted((record(*row) for row in rows), key=attrgetter("id"))


@lru_cache(64)
def _selecting(columns: tuple[str, ...], *where: Condition) -> Select[*tuple[Any, ...]]:
    """Building a statement costs more than running it for one delivery."""
    return select(*deliveries.c[columns]).where(*where)


def histories(connection: Connection, items: Collection[str]) -> dict[str, list[Revision]]:
    """Reads each item's deliveries, earliest first."""
    return groupby(attrgetter("item"), load(connection, Revision, BY_ITEM, keys=items))


def insert(connection: Connection, rows: Sequence[DeliveryRecord]) -> None:
    """Gives the records their row ids, and inserts them."""
    for row, row_id in zip(rows, bulk.allocate_ids(connection, deliveries, len(rows)), strict=True):
        row.id = row_id
    bulk.insert(connection, deliveries, DeliveryRecord.__struct_fields__, list(map(astuple, rows)))


def save(connection: Connection, rows: Sequence[Revision], *columns: str) -> None:
    """Writes these fields of the records to their rows, or all fields if none is named."""
    columns = columns or tuple(name for name in DeliveryRecord.__struct_fields__ if name != "id")
    bulk.update(connection, deliveries, columns, list(map(attrgetter(*columns, "id"), rows)))


def assign(connection: Connection, ids: Collection[int], *where: Condition, **values: object) -> None:
    """Gives the same values to those of the deliveries that meet the conditions."""
    if ids:
        for_keys(connection, update(deliveries).where(BY_ID, *where).values(values), ids)


def last_listed(connection: Connection, keys: Collection[str]) -> dict[str, LastListed]:
    return {row.key: LastListed(*row) for row in for_keys(connection, _LAST_LISTED, keys)}


def update_metadata(connection: Connection, described: Mapping[int, tuple[str, str | None, str]]) -> None:
    """Records a new location, source link and metadata for deliveries whose bytes are the same."""
    columns = ("location", "source_url", "metadata")
    rows = load(connection, DeliveryRecord, BY_ID, deliveries.c.reason.is_distinct_from(PURGED), keys=described)
    changed = [row for row in rows if (row.location, row.source_url, row.metadata) != described[row.id]]
    bulk.update(connection, deliveries, columns, [(*described[row.id], row.id) for row in changed])
    # Metadata can hold invoice fields.
    documents.mark_for_judging(connection, {row.document for row in changed if row.document})


def force(connection: Connection, ids: Collection[int]) -> None:
    """Has these deliveries, and their parts, judged as documents of their own unless they are that already."""
    no_document = deliveries.c.outcome.in_((Outcome.PENDING, Outcome.FAILED, Outcome.DUPLICATE))
    rows = load(connection, Revision, _WITH_PARTS, no_document, keys=ids)
    bulk.update(connection, deliveries, ("flags",), [(with_flags(row.flags, "forced"), row.id) for row in rows])
    copies = {row.id: row.document for row in rows if row.outcome == Outcome.DUPLICATE}
    assign(connection, copies, outcome=Outcome.PENDING, reason=None, document=None, same_as=None)
    documents.mark_for_judging(connection, set(filter(None, copies.values())))


def with_flags(flags: str, *added: str) -> str:
    return " ".join(sorted({*flags.split(), *added}))


def without_flag(flags: str, removed: str) -> str:
    return " ".join(flag for flag in flags.split() if flag != removed)


def mark_leaving(connection: Connection, ids: Collection[int]) -> None:
    """Records that a mirror no longer holds these deliveries and their parts. One that is not fetched is skipped."""
    for_keys(connection, _MARK_LEAVING, ids)
    unfetched = deliveries.c.content.is_(None), deliveries.c.outcome != Outcome.SKIPPED
    detail = "It left the mirror before it was fetched."
    assign(connection, ids, *unfetched, outcome=Outcome.SKIPPED, reason=GONE, detail=detail, retry_at=None)


def mark_current(connection: Connection, ids: Collection[int]) -> None:
    """Records that a mirror holds these deliveries and their parts again, and revives their documents."""
    documents.revive_unless_deleted(connection, bulk.scalars_for_keys(connection, _MARK_CURRENT, ids))
