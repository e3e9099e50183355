"""The lessons that corrected invoices give, and the deliveries that were read by them."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, delete, select, text

from dedup_assets.records import DocumentState
from dedup_assets.store.schema.documents import decisions, documents, lessons
from dedup_assets.store.schema.intake import MARKED, deliveries
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.bulk import KEYS, for_keys


class StoredLesson(NamedTuple):
    """A row of `lessons`. The schema describes the columns."""

    document: int
    owner: str
    decision: int
    issuer: str
    lesson: bytes


# What a person has deleted or rejected teaches nothing.
_STANDING = documents.c.state.not_in([DocumentState.DELETED.value, DocumentState.REJECTED.value])
_OF_ISSUERS = (
    select(lessons).join(documents, documents.c.id == lessons.c.document).where(lessons.c.issuer.in_(KEYS), _STANDING)
)
_ERASE = delete(lessons).where(lessons.c.document.in_(KEYS)).returning(lessons)
_CORRECTIONS = (
    select(*decisions.c["id", "first"]).filter_by(kind="correct", undone_at=None).where(decisions.c.first.in_(KEYS))
)
_LEARNED = select(*deliveries.c["document", "learned"]).where(
    text(f"({MARKED})"), deliveries.c.learned.is_not(None), deliveries.c.owner.in_(KEYS)
)


def of_issuers(connection: Connection, issuers: Collection[str]) -> list[StoredLesson]:
    """Returns their lessons, that of the latest correction first."""
    rows = map(StoredLesson._make, for_keys(connection, _OF_ISSUERS, issuers))
    return sorted(rows, key=lambda row: row.decision, reverse=True)


def add(connection: Connection, rows: Collection[StoredLesson]) -> None:
    bulk.insert(connection, lessons, StoredLesson._fields, sorted(rows))


def erase(connection: Connection, document_ids: Collection[int]) -> list[StoredLesson]:
    """Deletes the documents' lessons, and returns them."""
    return list(map(StoredLesson._make, for_keys(connection, _ERASE, document_ids)))


def latest_corrections(connection: Connection, document_ids: Collection[int]) -> dict[int, int]:
    """Returns the latest correction that stands, for each of the documents that has one."""
    return {document: decision for decision, document in sorted(for_keys(connection, _CORRECTIONS, document_ids))}


def learned_fields(connection: Connection, owners: Collection[str]) -> list[tuple[int, str]]:
    """Returns the `document` and `learned` of these owners' deliveries that were read by a lesson."""
    return list(map(tuple, for_keys(connection, _LEARNED, owners)))
