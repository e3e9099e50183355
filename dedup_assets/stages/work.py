"""Which days have work left, and which days a stage has changed."""

from datetime import date

from sqlalchemy import ColumnElement, Connection, Select, Table, TextClause, func, select, text, union

from dedup_assets.records import Outcome
from dedup_assets.stages.fetched_files.queries import DUE
from dedup_assets.store.documents import LIVE
from dedup_assets.store.schema.documents import AGAIN, UNCHECKED, documents
from dedup_assets.store.schema.intake import deliveries, erasures
from dedup_assets.store.schema.monitoring import check_failures
from dedup_assets.store.schema.outbox import stale_parts

_DIRTY = text("dirty")
_PENDING = deliveries.c.outcome == Outcome.PENDING


def days_with_work(connection: Connection, now: float, *, unchecked: bool) -> set[date]:
    statement = union(
        *(_select_days(table, condition) for table, condition in _signs_of_work(unchecked=unchecked)),
        _select_days(stale_parts),
        _select_days(check_failures, check_failures.c.rejected),
    )
    return set(map(date.fromisoformat, connection.scalars(statement, {"now": now})))


def owners_with_work(connection: Connection, now: float) -> set[str]:
    found = (select(table.c.owner.concat("")).where(condition) for table, condition in _signs_of_work(unchecked=True))
    return set(connection.scalars(union(*found, select(erasures.c.owner)), {"now": now}))


def days_pending(connection: Connection) -> set[date]:
    return _days(connection, deliveries, _PENDING)


def days_delivered_after(connection: Connection, delivery: int) -> set[date]:
    return _days(connection, deliveries, deliveries.c.id > delivery)


def days_regrouped(connection: Connection) -> set[date]:
    """The days of documents that await the load and are in a group, or were at the last load."""
    in_group = documents.c.principal.is_not(None) | documents.c.published.contains('"principal":')
    return _days(connection, documents, _DIRTY, in_group)


def days_with_ended_documents(connection: Connection) -> set[date]:
    """The days that the next load takes documents from."""
    return _days(connection, documents, _DIRTY, ~LIVE)


def last_delivery(connection: Connection) -> int:
    return connection.scalar(select(func.max(deliveries.c.id))) or 0


def earliest_day(connection: Connection) -> date | None:
    day = connection.scalar(select(func.min(deliveries.c.day)))
    return date.fromisoformat(day) if day else None


def _signs_of_work(*, unchecked: bool) -> list[tuple[Table, ColumnElement[bool] | TextClause]]:
    """Each condition stands alone, so that each finds its own index."""
    return [
        (deliveries, _PENDING),
        (deliveries, DUE),
        (deliveries, text("leaving")),
        (documents, _DIRTY),
        (documents, documents.c.judged.in_((AGAIN, UNCHECKED) if unchecked else (AGAIN,))),
        (documents, documents.c.grouped.is_(None)),
        (documents, documents.c.grouped == AGAIN),
    ]


def _select_days(table: Table, *conditions: ColumnElement[bool] | TextClause) -> Select[str]:
    """Joining an empty string keeps the planner from reading every row by the index of days."""
    return select(table.c.day.concat("")).where(*conditions)


def _days(connection: Connection, table: Table, *conditions: ColumnElement[bool] | TextClause) -> set[date]:
    return set(map(date.fromisoformat, connection.scalars(_select_days(table, *conditions).distinct())))
