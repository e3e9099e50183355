"""The log of people's decisions, and the reviews that they close."""

import time
from collections.abc import Collection
from enum import StrEnum
from typing import NamedTuple

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, select, update

from dedup_assets import ids
from dedup_assets.store import reviews as stored_reviews
from dedup_assets.store.documents import StoredDocument, mark_dirty
from dedup_assets.store.reviews import StoredReview
from dedup_assets.store.schema.documents import decisions, reviews
from dedup_assets.store.sql import bulk


class DecisionKind(StrEnum):
    SAME = "same"
    BOTH_STAND = "both_stand"
    SUPERSEDES = "supersedes"
    SPLIT = "split"
    SPLIT_PAGES = "split_pages"
    CORRECT = "correct"
    RELEASE = "release"
    REJECT = "reject"
    DELETE = "delete"


class Particulars(Struct, omit_defaults=True):
    """What a decision set, and what undoing it puts back. In a tuple, the row's id comes last. A purge empties it."""

    fields: dict[str, str | int | float | None] | None = None
    """As the person typed them: corrected fields, or the `pages` of a stack's parts."""
    marks: list[tuple[str, int | None, int]] = []
    """The `flags` and `same_as` of deliveries."""
    corrections: list[tuple[str | None, int]] = []
    """The `corrections` of deliveries."""
    content_flags: list[tuple[str, int]] = []
    """The `flags` of a stack's contents."""
    released: bool | None = None
    open_reviews: list[tuple[float, str]] = []
    """The `opened_at` of the reviews that were open, which is their place in the queue."""


class StoredDecision(NamedTuple):
    """A row of `decisions`."""

    id: int
    owner: str
    kind: str
    first: int
    second: int | None
    particulars: str
    made_by: str
    made_at: float
    undone_by: str | None = None
    undone_at: float | None = None

    @property
    def documents(self) -> list[int]:
        return [side for side in (self.first, self.second) if side]

    def details(self) -> Particulars:
        return msgspec.json.decode(self.particulars, type=Particulars)


def record(
    connection: Connection,
    kind: DecisionKind,
    by: str,
    first: StoredDocument,
    second: int | None = None,
    particulars: Particulars | None = None,
) -> int:
    """Logs a decision on one document or two, before it changes them, and returns its id."""
    particulars = particulars or Particulars()
    waiting = stored_reviews.open_of_documents(connection, {first.id, second or first.id})
    particulars.open_reviews = [(review.opened_at, review.review_id) for review in waiting]
    (made,) = bulk.allocate_ids(connection, decisions, 1)
    encoded = msgspec.json.encode(particulars).decode()
    row = StoredDecision(made, first.owner, kind, first.id, second, encoded, by, time.time())
    bulk.insert(connection, decisions, StoredDecision._fields, [row])
    return made


def mark_undone(connection: Connection, decision: int, by: str) -> None:
    """Also forgets the reviews that it closed. Judging the documents again opens those that are still called for."""
    bulk.update(connection, decisions, ("undone_by", "undone_at"), [(by, time.time(), decision)])
    connection.execute(reviews.delete().filter_by(decision=decision))


def newest(
    connection: Connection, about: Collection[int] | None = None, limit: int | None = None, **equal: object
) -> list[StoredDecision]:
    """Returns the decisions on the documents `about`, or on any, whose columns have the values in `equal`."""
    statement = select(decisions).filter_by(**equal).order_by(decisions.c.id.desc()).limit(limit)
    if about is not None:
        statement = statement.where(decisions.c.first.in_(about) | decisions.c.second.in_(about))
    return list(map(StoredDecision._make, connection.execute(statement)))


def find_review(connection: Connection, review_id: str) -> StoredReview | None:
    row = connection.execute(select(reviews).filter_by(review_id=review_id)).first()
    return StoredReview(*row) if row else None


def close_reviews(connection: Connection, closed: Collection[StoredReview], decision: int) -> None:
    bulk.update(connection, reviews, ("decision",), [(decision, review.review_id) for review in closed])
    mark_dirty(connection, {document for review in closed for document in review.documents})


def close_pair_review(connection: Connection, owner: str, pair: dict[int, str], decision: int) -> None:
    """Closes the review of two documents, given with their public ids, or forestalls it if it has not been opened."""
    review = StoredReview(ids.review_id(*pair.values()), owner, "decided", min(pair), max(pair), "", time.time())
    bulk.insert(connection, reviews, StoredReview._fields, [review], on_conflict="ignore")
    connection.execute(update(reviews).filter_by(review_id=review.review_id, decision=None).values(decision=decision))
    mark_dirty(connection, pair)


def restore_queue_order(connection: Connection, undone: StoredDecision) -> None:
    """Gives the reviews that an undo has opened again the age that they had."""
    bulk.update(connection, reviews, ("opened_at",), undone.details().open_reviews)
