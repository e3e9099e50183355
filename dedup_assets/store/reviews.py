"""Reviews: documents on which a person has to decide."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, delete, select

from dedup_assets.store.schema.documents import reviews
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.bulk import KEYS, for_keys


class StoredReview(NamedTuple):
    """A row of `reviews`. `first` and `second` are documents, and `decision` is None while the review is open."""

    review_id: str
    owner: str
    kind: str
    first: int
    second: int | None
    detail: str
    opened_at: float
    decision: int | None = None

    @property
    def documents(self) -> set[int]:
        return {self.first, self.second or self.first}


_OF_DOCUMENTS = select(reviews).where(reviews.c.first.in_(KEYS) | reviews.c.second.in_(KEYS))
_WITHDRAW = delete(reviews).where(reviews.c.review_id.in_(KEYS))


def of_documents(connection: Connection, documents: Collection[int]) -> list[StoredReview]:
    """Returns each review of these documents once, open or decided."""
    return list(dict.fromkeys(map(StoredReview._make, for_keys(connection, _OF_DOCUMENTS, documents))))


def open_of_documents(connection: Connection, documents: Collection[int]) -> list[StoredReview]:
    return [review for review in of_documents(connection, documents) if review.decision is None]


def save(connection: Connection, found: list[StoredReview]) -> None:
    """Opens these reviews. One that exists keeps its age and its decision."""
    bulk.insert(connection, reviews, StoredReview._fields, found, on_conflict="ignore")
    bulk.update(connection, reviews, ("kind", "detail"), [(each.kind, each.detail, each.review_id) for each in found])


def withdraw(connection: Connection, withdrawn: list[StoredReview]) -> set[int]:
    """Deletes these reviews, and returns the documents that they were about."""
    for_keys(connection, _WITHDRAW, [review.review_id for review in withdrawn])
    return {document for review in withdrawn for document in review.documents}
