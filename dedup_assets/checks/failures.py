"""The ledger's record of failed checks, and its queue of alerts.

The record keeps a check failing in runs of other days, holds rejected documents back, and lets each fault alert once.
"""

import time
from collections.abc import Sequence
from typing import Literal, NamedTuple

import msgspec
from msgspec import Struct
from sqlalchemy import ColumnElement, Connection, delete, func, insert, select, text

from dedup_assets.store.schema.documents import documents
from dedup_assets.store.schema.intake import deliveries
from dedup_assets.store.schema.monitoring import alerts, check_failures
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.bulk import KEYS, for_keys

ALERT_SECONDS = 7 * 86_400
"""An alert that could not be sent for this long is dropped."""


class Offender(NamedTuple):
    name: str
    day: str | None = None
    document: int | None = None


class Alert(Struct, omit_defaults=True):
    """What the webhook is sent."""

    kind: Literal["run_failed", "check_failed"]
    text: str
    """Under this name, chat services' incoming webhooks show it as it is."""
    run_id: str | None
    """None for a check that failed outside any run."""
    check: str | None = None
    severity: str | None = None
    offenders: list[str] = []


def locate(connection: Connection, names: Sequence[str]) -> list[Offender]:
    """Finds the day and the document of those offenders that are documents or deliveries."""
    as_documents = select(*documents.c["document_id", "day", "id"]).where(documents.c.document_id.in_(KEYS))
    as_deliveries = select(*deliveries.c["delivery_id", "day", "document"]).where(deliveries.c.delivery_id.in_(KEYS))
    rows = for_keys(connection, as_documents, names)
    rows += for_keys(connection, as_deliveries, [name for name in names if name.startswith("dlv_")])
    found = {row[0]: Offender(*row) for row in rows}
    return [found.get(name, Offender(name)) for name in dict.fromkeys(names)]


def offenders_of(connection: Connection, check: str) -> set[str]:
    return set(connection.scalars(select(check_failures.c.offender).filter_by(name=check)))


def count_offenders(connection: Connection, owner: str | None) -> dict[str, int]:
    """Counts each failed check's offenders: all of them, or those that have a document of this owner."""
    counted = select(check_failures.c.name, func.count()).where(*_of_owner(owner)).group_by(check_failures.c.name)
    return dict(connection.execute(counted).all())


def page_of_offenders(connection: Connection, check: str, owner: str | None, offset: int, size: int) -> list[Offender]:
    found = select(*check_failures.c["offender", "day", "document"]).filter_by(name=check).where(*_of_owner(owner))
    rows = connection.execute(found.order_by(check_failures.c.offender).offset(offset).limit(size))
    return [Offender(*row) for row in rows]


def _of_owner(owner: str | None) -> list[ColumnElement[bool]]:
    its_owner = select(documents.c.owner).where(documents.c.id == check_failures.c.document).scalar_subquery()
    return [] if owner is None else [its_owner == owner]


def days_of(connection: Connection, check: str) -> list[str]:
    days = select(check_failures.c.day).filter_by(name=check).where(check_failures.c.day.is_not(None))
    return list(connection.scalars(days.distinct()))


def days_awaiting_load(connection: Connection) -> list[str]:
    """The days of the documents that consumers have not yet heard of."""
    days = select(documents.c.day.concat("")).where(text("dirty"), documents.c.published.is_(None))
    return list(connection.scalars(days.distinct()))


def rejections(connection: Connection) -> dict[str, list[str]]:
    """For each day that holds a rejected document or delivery, the checks that have rejected it."""
    found: dict[str, list[str]] = {}
    rejected = select(*check_failures.c["day", "name"]).where(check_failures.c.rejected).distinct()
    for day, name in connection.execute(rejected.order_by(check_failures.c.name)):
        found.setdefault(day, []).append(name)
    return found


def replace(connection: Connection, check: str, offenders: list[Offender], *, rejected: bool) -> bool:
    """Stores a check's offenders in place of its earlier ones. Returns whether any of them is new."""
    new = {each.name for each in offenders} - offenders_of(connection, check)
    connection.execute(delete(check_failures).filter_by(name=check))
    bulk.insert(connection, check_failures, check_failures.c.keys(), [(check, *each, rejected) for each in offenders])
    return bool(new)


def queue_alert(connection: Connection, alert: Alert) -> None:
    (number,), now = bulk.allocate_ids(connection, alerts, 1), time.time()
    connection.execute(delete(alerts).where(alerts.c.at < now - ALERT_SECONDS))
    connection.execute(insert(alerts).values(id=number, at=now, alert=msgspec.json.encode(alert).decode()))


def queued_alerts(connection: Connection) -> dict[int, Alert]:
    """By number, the oldest first."""
    recent = select(*alerts.c["id", "alert"]).where(alerts.c.at > time.time() - ALERT_SECONDS).order_by(alerts.c.id)
    return {number: msgspec.json.decode(alert, type=Alert) for number, alert in connection.execute(recent)}


def remove_alert(connection: Connection, number: int) -> None:
    connection.execute(delete(alerts).filter_by(id=number))
