"""Queries on deliveries that await their bytes."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, and_, bindparam, case, delete, select, update

from dedup_assets.records import Outcome, Scope
from dedup_assets.store.deliveries import BY_ID, GONE, NOT_FOUND, DeliveryRecord, load
from dedup_assets.store.files import StoredFile
from dedup_assets.store.schema.intake import deliveries, sightings
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.bulk import KEYS, for_keys
from dedup_assets.store.sql.scope import rows_in


class Fetched(NamedTuple):
    file: StoredFile | int
    """The file just stored, or the content that makes downloading it needless."""
    validator: str | None = None


_LACKS_BYTES = and_(deliveries.c.outcome.in_((Outcome.PENDING, Outcome.FAILED)), deliveries.c.content.is_(None))
DUE = and_(_LACKS_BYTES, (deliveries.c.outcome == Outcome.PENDING) | (deliveries.c.retry_at <= bindparam("now")))

_DUE = select(deliveries.c.id, deliveries.c.origin).where(DUE)
_VALIDATORS = (
    select(*deliveries.c["owner", "location", "validator", "content"])
    .where(deliveries.c.location.in_(KEYS), deliveries.c.validator.is_not(None))
    .order_by(deliveries.c.current, deliveries.c.id)
)
_REPOINT = update(sightings).where(sightings.c.delivery == bindparam("old")).values(delivery=bindparam("new"))


def due(connection: Connection, scope: Scope, now: float) -> dict[str, list[int]]:
    """Finds the deliveries to fetch now, by origin, in the order that they were listed."""
    by_origin: dict[str, list[int]] = {}
    for delivery, origin in sorted(rows_in(connection, _DUE, scope, now=now)):
        by_origin.setdefault(origin, []).append(delivery)
    return by_origin


def unfetched(connection: Connection, ids: Collection[int]) -> list[DeliveryRecord]:
    """Reads those of the deliveries that still lack their bytes; another process may have fetched the rest."""
    return load(connection, DeliveryRecord, BY_ID, deliveries.c.content.is_(None), keys=ids)


def last_fetched(connection: Connection, locations: Collection[str]) -> dict[tuple[str, str], Fetched]:
    """Finds, by owner and location, the latest fetch that gave a validator. A current delivery's comes first."""
    rows = for_keys(connection, _VALIDATORS, locations)
    return {(row.owner, row.location): Fetched(row.content, row.validator) for row in rows}


def merge_into_previous(connection: Connection, repeats: Collection[tuple[DeliveryRecord, int]]) -> None:
    """Deletes each delivery, and gives its listing and its validator to the previous one that it is paired with."""
    if repeats:
        connection.execute(_REPOINT, [{"old": row.id, "new": previous} for row, previous in repeats])
        rows = [(row.origin, row.stamp, row.validator, previous) for row, previous in repeats]
        bulk.update(connection, deliveries, ("origin", "stamp", "validator"), rows)
        for_keys(connection, delete(deliveries).where(BY_ID), [row.id for row, _ in repeats])


def reset_retries(connection: Connection, feed: str | None = None, ids: Collection[int] | None = None) -> int:
    """Makes failed and refused fetches due at once, with a new period of retries unless a mirror's link is missing."""
    tried = and_(deliveries.c.outcome.in_((Outcome.FAILED, Outcome.SKIPPED)), deliveries.c.attempts > 0)
    statement = update(deliveries).where(tried, deliveries.c.current)
    if feed is not None:
        statement = statement.where(deliveries.c.feed == feed)
    if ids is not None:
        statement = statement.where(deliveries.c.id.in_(ids))
    since = case((deliveries.c.reason.in_((NOT_FOUND, GONE)), deliveries.c.failing_since))
    return connection.execute(statement.values(outcome=Outcome.PENDING, attempts=0, failing_since=since)).rowcount
