"""What waits for a person: open reviews, the oldest first, and then the documents that are held without one."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, Select, select, text, tuple_

from dedup_assets.records import INVOICE_COPY
from dedup_assets.store.documents import LIVE
from dedup_assets.store.schema.documents import HELD_WITHOUT_REVIEW, documents, reviews
from dedup_assets.store.sql import bulk

_ONLY_A_COPY = documents.c.published.contains(f'"held":["{INVOICE_COPY}"]', autoescape=True)
"""Its invoice is paid through another document, so it needs nobody."""


_ORDER = reviews.c["opened_at", "first", "review_id"]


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


def length(connection: Connection, owner: str | None) -> int:
    return bulk.count(connection, _reviews(owner)) + bulk.count(connection, _held(owner))


def position(connection: Connection, owner: str | None, sides: Sequence[int]) -> int | None:
    """Returns the place of the first item that is about all of these documents, if one waits."""
    about = [(reviews.c.first == side) | (reviews.c.second == side) for side in sides]
    if review := connection.execute(_reviews(owner).with_only_columns(*_ORDER).where(*about).order_by(*_ORDER)).first():
        return bulk.count(connection, _reviews(owner).where(tuple_(*_ORDER) < tuple(review)))
    order = documents.c["owner", "id"]
    if held := connection.execute(_held(owner).with_only_columns(*order).filter_by(id=sides[0])).first():
        earlier = _held(owner).where(tuple_(*order) < tuple(held))
        return bulk.count(connection, _reviews(owner)) + bulk.count(connection, earlier)
    return None


def review_kinds(connection: Connection, owner: str | None) -> list[str]:
    return sorted(connection.scalars(_reviews(owner).with_only_columns(reviews.c.kind).distinct()))


def page(connection: Connection, owner: str | None, offset: int, size: int, kind: str | None = None) -> list[QueueItem]:
    """`kind` is that of a review, or the first reason for which a document is held."""
    in_review, held = _reviews(owner), _held(owner)
    if kind is not None:
        in_review = in_review.filter_by(kind=kind)
        held = held.where(documents.c.published.contains(f'"held":["{kind}"', autoescape=True))
    found = [QueueItem(*row) for row in connection.execute(in_review.order_by(*_ORDER).offset(offset).limit(size))]
    if len(found) < size:
        passed = max(0, offset - bulk.count(connection, in_review))
        held = held.order_by(documents.c.owner, documents.c.id).offset(passed).limit(size - len(found))
        found += map(QueueItem, connection.scalars(held))
    return found
