"""What waits for a person: open reviews, the oldest first, and then the documents that are held without one."""

from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, func, select, text

from dedup_assets.records import INVOICE_COPY
from dedup_assets.store.documents import LIVE
from dedup_assets.store.schema.documents import HELD_WITHOUT_REVIEW, documents, reviews

_ONLY_A_COPY = documents.c.published.contains(f'"held":["{INVOICE_COPY}"]', autoescape=True)
"""Its invoice is paid through another document, so it needs nobody."""


class QueueItem(NamedTuple):
    first: int
    second: int | None = None
    kind: str | None = None
    """None for a held document."""
    detail: str = ""
    opened_at: float | None = None


def _reviews(owner: str | None) -> Select[*tuple[Any, ...]]:
    statement = select(*reviews.c[QueueItem._fields]).where(reviews.c.decision.is_(None))
    return statement if owner is None else statement.filter_by(owner=owner)


def _held(owner: str | None) -> Select[int]:
    statement = select(documents.c.id).where(text(HELD_WITHOUT_REVIEW), LIVE, ~_ONLY_A_COPY)
    return statement if owner is None else statement.filter_by(owner=owner)


def _count(connection: Connection, statement: Select[*tuple[Any, ...]]) -> int:
    return connection.execute(select(func.count()).select_from(statement.subquery())).scalar_one()


def length(connection: Connection, owner: str | None) -> int:
    return _count(connection, _reviews(owner)) + _count(connection, _held(owner))


def page(connection: Connection, owner: str | None, offset: int, size: int) -> list[QueueItem]:
    in_order = _reviews(owner).order_by(reviews.c.opened_at, reviews.c.first, reviews.c.review_id)
    found = [QueueItem(*row) for row in connection.execute(in_order.offset(offset).limit(size))]
    if len(found) < size:
        passed = max(0, offset - _count(connection, _reviews(owner)))
        held = _held(owner).order_by(documents.c.owner, documents.c.id).offset(passed).limit(size - len(found))
        found += map(QueueItem, connection.scalars(held))
    return found
