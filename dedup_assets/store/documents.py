"""Reads documents and changes their state. Each change leaves the marks by which the later stages find it."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, select, update

from dedup_assets.records import PURGED, DocumentState
from dedup_assets.store import claims, reviews
from dedup_assets.store.schema.documents import AGAIN, documents
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.bulk import KEYS, for_keys

LIVE = documents.c.state == DocumentState.LIVE.value


class StoredDocument(NamedTuple):
    """A row of `documents`. The schema describes the columns."""

    id: int
    document_id: str
    owner: str
    day: str
    content: int
    state: str
    successor: int | None
    flags: str
    invoices: bytes | None
    released: bool
    judged: str | None
    grouped: str | None
    principal: int | None
    similarity: float | None
    dirty: bool
    published: str | None

    @property
    def is_withdrawn(self) -> bool:
        """A person has rejected or superseded it: it has ended, but is still judged, and known when it comes again."""
        return self.state != DocumentState.LIVE and self.judged is not None


_COLUMNS = select(*documents.c[StoredDocument._fields])
_BY_ROW_ID = _COLUMNS.where(documents.c.id.in_(KEYS))
_BY_DOCUMENT_ID = _COLUMNS.where(documents.c.document_id.in_(KEYS))
_TOUCH = update(documents).where(documents.c.id.in_(KEYS)).values(dirty=True)
# Joining an empty string keeps the planner off this column's index.
_REJUDGE = _TOUCH.where(documents.c.judged.concat("").is_not(None)).values(judged=AGAIN)
_REGROUP = _REJUDGE.values(grouped=None)
_REVIVE = _TOUCH.values(state=DocumentState.LIVE, successor=None, judged=AGAIN, grouped=None)


def rows(connection: Connection, ids: Collection[int]) -> dict[int, StoredDocument]:
    return {row.id: row for row in map(StoredDocument._make, for_keys(connection, _BY_ROW_ID, ids))}


def rows_by_document_id(connection: Connection, ids: Collection[str]) -> dict[str, StoredDocument]:
    return {row.document_id: row for row in map(StoredDocument._make, for_keys(connection, _BY_DOCUMENT_ID, ids))}


def change(connection: Connection, columns: Sequence[str], values: Iterable[Sequence[object]]) -> None:
    """Updates documents and marks them dirty. Each of `values` has one for each column, and then the row id."""
    bulk.update(connection, documents, ("dirty", *columns), [(True, *row) for row in values])


def mark_dirty(connection: Connection, ids: Collection[int]) -> None:
    """Marks these documents dirty, so that the loader compares them with what it has published."""
    for_keys(connection, _TOUCH, ids)


def mark_for_judging(connection: Connection, ids: Collection[int], *, regroup: bool = False) -> None:
    """Marks those that are live or withdrawn to be judged again. They keep their claims until then."""
    for_keys(connection, _REGROUP if regroup else _REJUDGE, ids)


def end(connection: Connection, state: DocumentState, successors: Mapping[int, int | None]) -> None:
    """Ends the documents that key `successors`: their claims are released, and their open reviews withdrawn."""
    ended = [(state, successor, None, None, document) for document, successor in successors.items()]
    change(connection, ("state", "successor", "judged", "grouped"), ended)
    claims.release(connection, successors)
    mark_dirty(connection, reviews.withdraw(connection, reviews.open_of_documents(connection, successors)))


def withdraw(connection: Connection, state: DocumentState, successors: Mapping[int, int | None]) -> None:
    """Ends documents for good. They keep their claims on their files, so that none of those makes a new document."""
    ended = [(state, successor, AGAIN, None, document) for document, successor in successors.items()]
    change(connection, ("state", "successor", "judged", "grouped"), ended)
    claims.release_invoices(connection, successors)
    in_review = reviews.withdraw(connection, reviews.open_of_documents(connection, successors))
    mark_dirty(connection, in_review.union(filter(None, successors.values())))


def revive(
    connection: Connection, ids: Collection[int], states: Collection[DocumentState] = tuple(DocumentState)
) -> None:
    """Makes those live again that are in one of `states`, and not purged. Judging then claims their keys or merges."""
    found = rows(connection, ids).values()
    for_keys(connection, _REVIVE, [row.id for row in found if row.state in states and not row.flags.endswith(PURGED)])


def revive_unless_deleted(connection: Connection, ids: Collection[int]) -> None:
    """Revives what a mirror has ended. What a person has ended stays so."""
    unheld = [row.id for row in rows(connection, ids).values() if not row.is_withdrawn]
    revive(connection, unheld, [DocumentState.RETIRED, DocumentState.SUPERSEDED])
    mark_dirty(connection, ids)
