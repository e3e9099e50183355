"""The log of people's decisions, and the reviews that they close."""

import time
from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, Row, select, update

from dedup_assets import ids
from dedup_assets.store.documents import mark_dirty
from dedup_assets.store.reviews import StoredReview
from dedup_assets.store.schema.documents import decisions, reviews
from dedup_assets.store.sql import bulk


def newest(
    connection: Connection, about: Collection[int] | None = None, limit: int | None = None, **equal: object
) -> list[Row[*tuple[Any, ...]]]:
    """Returns the decisions on the documents `about`, or on any, whose columns have the values in `equal`."""
    statement = select(decisions).filter_by(**equal).order_by(decisions.c.id.desc()).limit(limit)
    if about is not None:
        statement = statement.where(decisions.c.first.in_(about) | decisions.c.second.in_(about))
    return list(connection.execute(statement))


def find_review(connection: Connection, review_id: str) -> Any:
    return connection.execute(select(reviews).filter_by(review_id=review_id)).first()


def close_pair_review(connection: Connection, owner: str, pair: dict[int, str], decision: int) -> None:
    """Closes the review of two documents, given with their public ids, or forestalls it if it has not been opened."""
    review = StoredReview(ids.review_id(*pair.values()), owner, "decided", min(pair), max(pair), "", time.time())
    bulk.insert(connection, reviews, StoredReview._fields, [review], on_conflict="ignore")
    connection.execute(update(reviews).filter_by(review_id=review.review_id, decision=None).values(decision=decision))
    mark_dirty(connection, pair)
