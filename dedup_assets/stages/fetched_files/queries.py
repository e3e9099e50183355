"""Deliveries that await their bytes, and what becomes of each fetch."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, and_, bindparam, case, delete, select, update

from dedup_assets.records import Outcome, Scope
from dedup_assets.store.deliveries import CONFIRMED, GONE, NOT_FOUND
from dedup_assets.store.schema.intake import deliveries, sightings
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.bulk import KEYS, for_keys
from dedup_assets.store.sql.scope import rows_in


class Unfetched(NamedTuple):
    id: int
    item: str
    revision: int
    origin: str
    owner: str
    source_id: str
    location: str
    stamp: str | None
    stated_sha256: str | None
    source_url: str | None
    metadata: str
    flags: str
    attempts: int
    failing_since: float | None
    reason: str | None


class Revision(NamedTuple):
    id: int
    item: str
    revision: int
    content: int | None
    current: bool
    reason: str | None = None


_LACKS_BYTES = and_(deliveries.c.outcome.in_((Outcome.PENDING, Outcome.FAILED)), deliveries.c.content.is_(None))
DUE = and_(_LACKS_BYTES, (deliveries.c.outcome == Outcome.PENDING) | (deliveries.c.retry_at <= bindparam("now")))

_DUE = select(deliveries.c.id, deliveries.c.origin).where(DUE)
_UNFETCHED = select(*deliveries.c[Unfetched._fields]).where(deliveries.c.id.in_(KEYS), deliveries.c.content.is_(None))
_REVISIONS = select(*deliveries.c[Revision._fields]).where(deliveries.c.item.in_(KEYS))
_VALIDATORS = (
    select(*deliveries.c["owner", "location", "validator", "content"])
    .where(deliveries.c.location.in_(KEYS), deliveries.c.validator.is_not(None))
    .order_by(deliveries.c.current, deliveries.c.id)
)
_REPOINT = update(sightings).where(sightings.c.delivery == bindparam("old")).values(delivery=bindparam("new"))
_DELETE = delete(deliveries).where(deliveries.c.id.in_(KEYS))


def due(connection: Connection, scope: Scope, now: float) -> dict[str, list[int]]:
    """By origin, in the order that they were listed."""
    by_origin: dict[str, list[int]] = {}
    for delivery, origin in sorted(rows_in(connection, _DUE, scope, now=now)):
        by_origin.setdefault(origin, []).append(delivery)
    return by_origin


def unfetched(connection: Connection, ids: Collection[int]) -> list[Unfetched]:
    """Those of the deliveries that still lack their bytes; another process may have fetched the rest."""
    return sorted(Unfetched(*row) for row in for_keys(connection, _UNFETCHED, ids))


def validators(connection: Connection, locations: Collection[str]) -> dict[tuple[str, str], tuple[str, int]]:
    """By owner and location: the latest validator, a current delivery's if any, and the content it stands for."""
    rows = for_keys(connection, _VALIDATORS, locations)
    return {(row.owner, row.location): (row.validator, row.content) for row in rows}


def revisions(connection: Connection, items: Collection[str]) -> dict[str, list[Revision]]:
    """Each item's deliveries, earliest first."""
    by_item: dict[str, list[Revision]] = {}
    for row in sorted(for_keys(connection, _REVISIONS, items), key=lambda row: row.revision):
        by_item.setdefault(row.item, []).append(Revision(*row))
    return by_item


def save_fetched(connection: Connection, rows: Sequence[tuple[int, str | None, Unfetched]]) -> None:
    """Each row is a content, a validator and the delivery. The reason of an earlier failure is cleared."""
    columns = ("outcome", "reason", "detail", "retry_at", "content", "validator")
    values = [
        (Outcome.PENDING, CONFIRMED if row.reason == CONFIRMED else None, None, None, content, validator, row.id)
        for content, validator, row in rows
    ]
    bulk.update(connection, deliveries, columns, values)


def fold(connection: Connection, folds: Sequence[tuple[Unfetched, str | None, int]]) -> None:
    """Drops deliveries that turned out to hold their item's previous bytes, each with its validator and that one."""
    if folds:
        connection.execute(_REPOINT, [{"old": row.id, "new": previous} for row, _, previous in folds])
        rows = [(row.origin, row.stamp, validator, previous) for row, validator, previous in folds]
        bulk.update(connection, deliveries, ("origin", "stamp", "validator"), rows)
        for_keys(connection, _DELETE, [row.id for row, _, _ in folds])


class Miss(NamedTuple):
    outcome: Outcome
    reason: str
    detail: str
    attempts: int
    failing_since: float | None
    retry_at: float | None
    id: int


def save_misses(connection: Connection, misses: Sequence[Miss]) -> None:
    bulk.update(connection, deliveries, Miss._fields[:-1], misses)


def revive(connection: Connection, feed: str | None = None, ids: Collection[int] | None = None) -> int:
    """Makes failed and refused fetches due at once, with a new period of retries unless a mirror's link is missing."""
    tried = and_(deliveries.c.outcome.in_((Outcome.FAILED, Outcome.SKIPPED)), deliveries.c.attempts > 0)
    statement = update(deliveries).where(tried, deliveries.c.current)
    if feed is not None:
        statement = statement.where(deliveries.c.feed == feed)
    if ids is not None:
        statement = statement.where(deliveries.c.id.in_(ids))
    since = case((deliveries.c.reason.in_((NOT_FOUND, GONE)), deliveries.c.failing_since))
    return connection.execute(statement.values(outcome=Outcome.PENDING, attempts=0, failing_since=since)).rowcount
