"""What a day's trace is made from, and the traces that have been recorded."""

from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, and_, bindparam, func, or_, select

from dedup_assets.store.schema.documents import documents
from dedup_assets.store.schema.intake import contents, deliveries, origins
from dedup_assets.store.schema.traces import traces
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.bulk import KEYS, for_keys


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
    one: int
    another: int
    """The row ids of two of them, as samples; twice the same if there is but one."""


_SAMPLED = 200
_TRAITS = (
    *deliveries.c["origin", "outcome", "reason"],
    deliveries.c.content.is_not(None).label("fetched"),
    func.coalesce(contents.c.flags, "").contains("unreadable").label("unreadable"),
    documents.c.principal.is_not(None).label("is_grouped"),
    documents.c.published.is_not(None).label("loaded"),
)


def fates(connection: Connection, day: str, owner: str | None = None) -> list[Fate]:
    """Sorting is most of the cost of grouping. So a feed's commonest fate is not grouped, but counted as the rest."""
    of_day = deliveries.c.day == day, *([] if owner is None else [deliveries.c.owner == owner])
    of_feed = *of_day, deliveries.c.feed == bindparam("feed")
    each = (
        select(deliveries.c.id, *_TRAITS)
        .outerjoin(contents, contents.c.id == deliveries.c.content)
        .outerjoin(documents, documents.c.id == deliveries.c.id)
        .where(*of_feed)
    )
    sample = _grouped(each.limit(_SAMPLED))
    found = []
    for feed in connection.scalars(select(deliveries.c.feed).where(*of_day).distinct()).all():
        own = [Fate(feed, *row) for row in connection.execute(sample, {"feed": feed})]
        if total(own) == _SAMPLED:
            commonest = max(own, key=lambda fate: fate.deliveries)
            differs = or_(
                *(trait.is_distinct_from(value) for trait, value in zip(_TRAITS, commonest[1:], strict=False))
            )
            own = [Fate(feed, *row) for row in connection.execute(_grouped(each.where(differs)), {"feed": feed})]
            delivered = connection.execute(select(func.count()).where(*of_feed), {"feed": feed}).scalar_one()
            own.append(commonest._replace(deliveries=delivered - total(own)))
        found += own
    return found


def _grouped(each: Select[*tuple[Any, ...]]) -> Select[*tuple[Any, ...]]:
    row, *traits = each.subquery().c
    return select(*traits, func.count(), func.min(row), func.max(row)).group_by(*traits)


def total(found: list[Fate]) -> int:
    return sum(fate.deliveries for fate in found)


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
