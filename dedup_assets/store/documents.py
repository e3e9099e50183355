"""A document's life: each change of state releases its claims and tells the later stages."""

from collections.abc import Collection, Mapping
from typing import Any

from sqlalchemy import Connection, delete, select, update

from dedup_assets.records import PURGED, State
from dedup_assets.store import claims
from dedup_assets.store.schema.documents import AGAIN, documents, reviews
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.bulk import KEYS, for_keys

LIVE = documents.c.state == State.LIVE.value

_NAMED = documents.c.id.in_(KEYS)
_ROWS = select(documents).where(_NAMED)
_BY_ID = select(documents).where(documents.c.document_id.in_(KEYS))
_TOUCH = update(documents).where(_NAMED).values(dirty=True)
_REOPEN = update(documents).where(_NAMED, LIVE).values(judged=AGAIN, dirty=True)
_REGROUP = _REOPEN.values(grouped=None)
_REVIVE = (
    update(documents)
    .where(_NAMED, ~documents.c.flags.endswith(PURGED))
    .values(state=State.LIVE, successor=None, judged=AGAIN, grouped=None, dirty=True)
)
_WITHDRAW_REVIEWS = (
    delete(reviews)
    .where(
        reviews.c.review_id.in_(
            select(reviews.c.review_id).where(reviews.c.first.in_(KEYS) | reviews.c.second.in_(KEYS))
        )
    )
    .where(reviews.c.decision.is_(None))
    .returning(reviews.c.first, reviews.c.second)
)


def rows(connection: Connection, ids: Collection[int]) -> dict[int, Any]:
    return {row.id: row for row in for_keys(connection, _ROWS, ids)}


def rows_by_document_id(connection: Connection, document_ids: Collection[str]) -> dict[str, Any]:
    return {row.document_id: row for row in for_keys(connection, _BY_ID, document_ids)}


def touch(connection: Connection, ids: Collection[int]) -> None:
    """Has the loader look at these documents again."""
    for_keys(connection, _TOUCH, ids)


def reopen(connection: Connection, ids: Collection[int], *, regroup: bool = False) -> None:
    """Has those that are live judged again. They keep their claims until then."""
    for_keys(connection, _REGROUP if regroup else _REOPEN, ids)


def end(connection: Connection, state: State, successors: Mapping[int, int | None]) -> None:
    """These documents stop being live: their claims are released, and their open reviews withdrawn."""
    columns = ("state", "successor", "judged", "grouped", "dirty")
    ended = [(state, successor, None, None, True, document) for document, successor in successors.items()]
    bulk.update(connection, documents, columns, ended)
    claims.release(connection, successors)
    withdrawn = for_keys(connection, _WITHDRAW_REVIEWS, successors)
    touch(connection, {document for pair in withdrawn for document in pair if document})


def revive(connection: Connection, ids: Collection[int]) -> None:
    """They claim their keys when they are next judged, or merge into whichever document has taken them."""
    for_keys(connection, _REVIVE, ids)


def revive_unless_deleted(connection: Connection, ids: Collection[int]) -> None:
    found = rows(connection, ids).values()
    revive(connection, [row.id for row in found if row.state in (State.RETIRED, State.SUPERSEDED)])
    touch(connection, ids)
