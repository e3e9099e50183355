"""What a day's trace is made from, and the traces that have been recorded."""

from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import Connection, and_, func, select

from dedup_assets.store import bulk
from dedup_assets.store.bulk import KEYS, for_keys
from dedup_assets.store.schema.documents import documents
from dedup_assets.store.schema.intake import contents, deliveries, origins
from dedup_assets.store.schema.traces import traces


class Fate(NamedTuple):
    """Deliveries of one feed with which the same thing has happened."""

    feed: str
    origin: str
    outcome: str
    reason: str | None
    fetched: bool
    unreadable: bool
    grouped: bool
    loaded: bool
    deliveries: int
    first: int
    last: int


def fates(connection: Connection, day: str, owner: str | None = None) -> list[Fate]:
    traits = (
        *deliveries.c["feed", "origin", "outcome", "reason"],
        deliveries.c.content.is_not(None).label("fetched"),
        func.coalesce(contents.c.flags, "").contains("unreadable").label("unreadable"),
        documents.c.principal.is_not(None).label("is_grouped"),
        documents.c.published.is_not(None).label("loaded"),
    )
    each = (
        select(deliveries.c.id, *traits)
        .outerjoin(contents, contents.c.id == deliveries.c.content)
        .outerjoin(documents, documents.c.id == deliveries.c.id)
        .where(deliveries.c.day == day, *([] if owner is None else [deliveries.c.owner == owner]))
        .subquery()
    )
    row, *same = each.c
    return [
        Fate(*found)
        for found in connection.execute(select(*same, func.count(), func.min(row), func.max(row)).group_by(*same))
    ]


def feeds_delivering(connection: Connection, day: str) -> set[str]:
    """One probe of an index for each feed, however many deliveries the day has."""
    delivered = select(deliveries.c.id).where(and_(deliveries.c.day == day, deliveries.c.feed == origins.c.feed))
    return set(connection.scalars(select(origins.c.feed).where(delivered.exists())))


def names(connection: Connection, ids: Collection[int]) -> dict[int, Any]:
    """The `delivery_id` and `source_id` of those that are still there."""
    statement = select(*deliveries.c["id", "delivery_id", "source_id"]).where(deliveries.c.id.in_(KEYS))
    return {row.id: row for row in for_keys(connection, statement, ids)}


def save(connection: Connection, day: str, trace: str) -> None:
    bulk.insert(connection, traces, ("day", "trace"), [(day, trace)], on_conflict="update")


def load(connection: Connection, day: str) -> str | None:
    return connection.scalar(select(traces.c.trace).where(traces.c.day == day))
