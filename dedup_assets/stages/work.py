"""Where work is left, and the extent of the calendar."""

from sqlalchemy import Connection, func, select, text, union

from dedup_assets.records import Outcome
from dedup_assets.stages.fetched_files.queries import DUE
from dedup_assets.store.schema.documents import AGAIN, UNCHECKED, documents
from dedup_assets.store.schema.intake import deliveries
from dedup_assets.store.schema.outbox import stale_parts


def days(connection: Connection, now: float, *, unchecked: bool) -> list[str]:
    # Each condition stands alone, so that each finds its own index.
    of_deliveries = (deliveries.c.outcome == Outcome.PENDING, DUE, text("leaving"))
    of_documents = (
        text("dirty"),
        documents.c.judged.in_((AGAIN, UNCHECKED) if unchecked else (AGAIN,)),
        documents.c.grouped.is_(None),
        documents.c.grouped == AGAIN,
    )
    statement = union(
        *(select(deliveries.c.day.concat("")).where(condition) for condition in of_deliveries),
        *(select(documents.c.day.concat("")).where(condition) for condition in of_documents),
        select(stale_parts.c.day),
    )
    return list(connection.scalars(statement, {"now": now}))


def earliest_day(connection: Connection) -> str | None:
    return connection.scalar(select(func.min(deliveries.c.day)))
