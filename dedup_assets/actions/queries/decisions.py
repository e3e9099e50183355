"""People's decisions, and the marks on deliveries, contents and reviews through which they last."""

import time
from collections.abc import Collection, Sequence
from typing import Any

import msgspec
from sqlalchemy import Connection, delete, insert, select, update

from dedup_assets.store.reviews import Review, save
from dedup_assets.store.schema.documents import decisions, documents, reviews
from dedup_assets.store.schema.intake import contents, deliveries
from dedup_assets.store.sql import bulk


def record(
    connection: Connection, kind: str, owner: str, sides: Sequence[int], particulars: dict[str, Any], made_by: str
) -> int:
    (decision,) = bulk.allocate(connection, decisions, 1)
    connection.execute(
        insert(decisions).values(
            id=decision,
            owner=owner,
            kind=kind,
            first=sides[0],
            second=sides[1] if len(sides) > 1 else None,
            particulars=msgspec.json.encode(particulars).decode(),
            made_by=made_by,
            made_at=time.time(),
        )
    )
    return decision


def find(connection: Connection, decision: int) -> Any:
    return connection.execute(select(decisions).filter_by(id=decision)).first()


def newest(
    connection: Connection, owner: str | None = None, about: Collection[int] | None = None, limit: int | None = None
) -> list[Any]:
    statement = select(decisions).order_by(decisions.c.id.desc()).limit(limit)
    if owner is not None:
        statement = statement.filter_by(owner=owner)
    if about is not None:
        statement = statement.where(decisions.c.first.in_(about) | decisions.c.second.in_(about))
    return list(connection.execute(statement))


def mark_undone(connection: Connection, decision: int, by: str) -> None:
    """Its reviews are dropped; judging the documents again opens those that are still called for."""
    bulk.update(connection, decisions, ("undone_by", "undone_at"), [(by, time.time(), decision)])
    connection.execute(delete(reviews).filter_by(decision=decision))


def find_review(connection: Connection, review_id: str) -> Any:
    return connection.execute(select(reviews).filter_by(review_id=review_id)).first()


def close_reviews(connection: Connection, closed: Sequence[Review], decision: int) -> None:
    """Closes them, or forestalls them if they have not been opened."""
    save(connection, [each for each in closed if find_review(connection, each.review_id) is None])
    named = reviews.c.review_id.in_([each.review_id for each in closed])
    connection.execute(update(reviews).where(named, reviews.c.decision.is_(None)).values(decision=decision))


def save_marks(connection: Connection, rows: Sequence[Sequence[Any]]) -> None:
    """Each row is a delivery's flags, the delivery that it is the same as, and then the delivery itself."""
    bulk.update(connection, deliveries, ("flags", "same_as"), [tuple(row) for row in rows])


def save_corrections(connection: Connection, corrections: Sequence[Sequence[Any]]) -> None:
    """Each row is the fields as JSON, and then the content."""
    bulk.update(connection, contents, ("corrections",), [tuple(row) for row in corrections])


def save_released(connection: Connection, document: int, released: bool) -> None:
    bulk.update(connection, documents, ("released", "dirty"), [(released, True, document)])
