"""Reviews: documents on which a person has to decide."""

import time
from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import Connection, delete, select

from dedup_assets.store.schema.documents import reviews
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.bulk import KEYS, for_keys


class Review(NamedTuple):
    review_id: str
    owner: str
    kind: str
    first: int
    second: int | None
    detail: str


_OF_DOCUMENTS = select(reviews).where(reviews.c.first.in_(KEYS) | reviews.c.second.in_(KEYS))
_WITHDRAW = delete(reviews).where(reviews.c.review_id.in_(KEYS))


def on(connection: Connection, documents: Collection[int]) -> list[Any]:
    """Whole rows, each once, open or decided."""
    return list({row.review_id: row for row in for_keys(connection, _OF_DOCUMENTS, documents)}.values())


def open_on(connection: Connection, documents: Collection[int]) -> list[Any]:
    return [row for row in on(connection, documents) if row.decision is None]


def save(connection: Connection, found: Collection[Review]) -> None:
    """A review that exists keeps its age and its decision."""
    now = time.time()
    bulk.insert(
        connection, reviews, (*Review._fields, "opened_at"), [(*each, now) for each in found], on_conflict="ignore"
    )
    bulk.update(connection, reviews, ("kind", "detail"), [(each.kind, each.detail, each.review_id) for each in found])


def withdraw(connection: Connection, review_ids: Collection[str]) -> None:
    for_keys(connection, _WITHDRAW, review_ids)
