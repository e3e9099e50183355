"""What a day's trace is made from, and the traces that have been recorded."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, func, select

from dedup_assets.store.schema.documents import documents
from dedup_assets.store.schema.intake import contents, deliveries, origins
from dedup_assets.store.schema.monitoring import traces
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.bulk import KEYS, for_keys


class Cohort(NamedTuple):
    """Deliveries of one feed that have taken the same way through the pipeline."""

    feed: str
    origin: str
    outcome: str
    reason: str | None
    fetched: bool
    unreadable: bool
    grouped: bool
    loaded: bool
    deliveries: int
    first_row: int
    last_row: int


def cohorts(
    connection: Connection, day: str, *, owner: str | None = None, feed: str | None = None, about: int | None = None
) -> list[Cohort]:
    """A day's deliveries. With `about`, a larger day is sampled evenly down to about that many."""
    chosen = [deliveries.c.day == day]
    chosen += [deliveries.c[name] == value for name, value in (("owner", owner), ("feed", feed)) if value is not None]
    if about and (step := connection.execute(select(func.count()).where(*chosen)).scalar_one() // about):
        chosen.append(deliveries.c.id % (step | 1) == 0)
    row, *traits = (
        select(
            *deliveries.c["id", "feed", "origin", "outcome", "reason"],
            deliveries.c.content.is_not(None).label("fetched"),
            func.coalesce(contents.c.flags, "").contains("unreadable").label("unreadable"),
            documents.c.principal.is_not(None).label("is_grouped"),
            documents.c.published.is_not(None).label("loaded"),
        )
        .outerjoin(contents, contents.c.id == deliveries.c.content)
        .outerjoin(documents, documents.c.id == deliveries.c.id)
        .where(*chosen)
        .subquery()
        .c
    )
    grouped = select(*traits, func.count(), func.min(row), func.max(row)).group_by(*traits)
    return [Cohort(*each) for each in connection.execute(grouped)]


def feeds_delivering(connection: Connection, day: str) -> dict[str, float]:
    """When one delivery of that day was listed, by feed. It costs one probe of an index for each feed."""
    of_day = select(deliveries.c.seen_at).where(deliveries.c.day == day, deliveries.c.feed == origins.c.feed)
    rows = connection.execute(select(origins.c.feed, of_day.limit(1).scalar_subquery()))
    return {feed: seen_at for feed, seen_at in rows if seen_at is not None}


def names(connection: Connection, ids: Collection[int]) -> dict[int, tuple[str, str, str]]:
    """The delivery id, source id and location of those rows that are still there."""
    statement = select(*deliveries.c["id", "delivery_id", "source_id", "location"]).where(deliveries.c.id.in_(KEYS))
    return {row.id: (row.delivery_id, row.source_id, row.location) for row in for_keys(connection, statement, ids)}


def save(connection: Connection, day: str, trace: str) -> None:
    bulk.insert(connection, traces, ("day", "trace"), [(day, trace)], on_conflict="update")


def load(connection: Connection, day: str) -> str | None:
    return connection.scalar(select(traces.c.trace).where(traces.c.day == day))
