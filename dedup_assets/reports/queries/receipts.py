"""What became of the deliveries that one command recorded or took up."""

import time
from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, Select, func, select, union_all

from dedup_assets.records import Outcome
from dedup_assets.stages.fetched_files.queries import DUE
from dedup_assets.store.schema.documents import documents
from dedup_assets.store.schema.intake import contents, deliveries
from dedup_assets.store.sql.bulk import KEYS, for_keys
from dedup_assets.store.views import Selection

_WITH_DOCUMENTS = deliveries.outerjoin(documents, documents.c.id == deliveries.c.id)
_KIND = deliveries.c.outcome, deliveries.c.reason, documents.c.flags, documents.c.principal.is_not(None)
_COUNTS = select(*_KIND, func.count()).select_from(_WITH_DOCUMENTS).group_by(*_KIND)
_UNREADABLE = (
    select(deliveries.c.location, func.coalesce(deliveries.c.detail, contents.c.problem).label("detail"))
    .select_from(_WITH_DOCUMENTS.join(contents, contents.c.id == deliveries.c.content))
    .where(documents.c.flags.contains("unreadable"))
)
_TROUBLE = select(*deliveries.c["location", "detail"])


def last_delivery(connection: Connection) -> int:
    return connection.scalar(select(func.max(deliveries.c.id))) or 0


def unsettled(connection: Connection, up_to: int, selection: Selection) -> list[int]:
    """The deliveries up to this row id that a run would work on."""
    # Adding zero keeps the planner on the index of outcomes.
    earlier = select(deliveries.c.id).where(deliveries.c.id + 0 <= up_to, *selection.of(deliveries))
    statement = union_all(earlier.where(deliveries.c.outcome == Outcome.PENDING), earlier.where(DUE))
    return list(connection.scalars(statement, {"now": time.time()}))


def counts(connection: Connection, after: int, earlier: Collection[int]) -> list[Any]:
    """Each row is an outcome, a reason, the flags of the document founded, whether that is grouped, and a count."""
    return _among(connection, _COUNTS, after, earlier)


def unreadable(connection: Connection, after: int, earlier: Collection[int], limit: int) -> list[Any]:
    return _among(connection, _UNREADABLE.limit(limit), after, earlier)[:limit]


def with_reason(
    connection: Connection, after: int, earlier: Collection[int], reasons: list[str], limit: int
) -> list[Any]:
    return _among(connection, _TROUBLE.where(deliveries.c.reason.in_(reasons)).limit(limit), after, earlier)[:limit]


def being_retried(connection: Connection, selection: Selection) -> int:
    failed = deliveries.c.outcome == Outcome.FAILED, deliveries.c.retry_at.is_not(None), *selection.of(deliveries)
    return connection.execute(select(func.count()).where(*failed)).scalar_one()


def _among(
    connection: Connection, statement: Select[*tuple[Any, ...]], after: int, earlier: Collection[int]
) -> list[Any]:
    later = connection.execute(statement.where(deliveries.c.id > after)).all()
    return [*for_keys(connection, statement.where(deliveries.c.id.in_(KEYS)), earlier), *later]
