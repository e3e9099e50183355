"""Relations between documents. A row reads "document replaces other"."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, or_, select

from dedup_assets.records import DocumentState
from dedup_assets.store.schema.documents import documents, relations
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.bulk import KEYS, for_keys


class StoredRelation(NamedTuple):
    document: int
    kind: str
    other: int
    share: float | None = None


SOURCE, TARGET = documents.alias("source"), documents.alias("target")
_SUPERSEDED_BY_SOURCE = (TARGET.c.state == DocumentState.SUPERSEDED.value) & (TARGET.c.successor == SOURCE.c.id)
STANDING = (
    select(relations)
    .join(SOURCE, SOURCE.c.id == relations.c.document)
    .join(TARGET, TARGET.c.id == relations.c.other)
    .where(SOURCE.c.state == DocumentState.LIVE.value)
    .where((TARGET.c.state == DocumentState.LIVE.value) | _SUPERSEDED_BY_SOURCE)
)
"""The relations between live documents, and those of a document to one that it has superseded."""

_OF_DOCUMENTS = or_(relations.c.document.in_(KEYS), relations.c.other.in_(KEYS))
_TARGET_IS_SUPERSEDED = select(documents.c.id).filter_by(id=relations.c.other, state=DocumentState.SUPERSEDED.value)
_FORGET = delete(relations).where(
    _OF_DOCUMENTS, relations.c.kind.in_(bindparam("kinds", expanding=True)), ~_TARGET_IS_SUPERSEDED.exists()
)


def add(connection: Connection, found: Collection[StoredRelation]) -> None:
    bulk.insert(connection, relations, StoredRelation._fields, sorted(found), on_conflict="update")


def forget(connection: Connection, document_ids: Collection[int], kinds: Collection[str]) -> None:
    """Deletes the relations that are about to be found again. One to a superseded document would not be, and stays."""
    for_keys(connection, _FORGET, document_ids, kinds=list(map(str, kinds)))


def erase(connection: Connection, document_ids: Collection[int]) -> None:
    for_keys(connection, delete(relations).where(_OF_DOCUMENTS), document_ids)


def of_documents(connection: Connection, document_ids: Collection[int]) -> list[StoredRelation]:
    """Returns the standing relations that these documents have, on either side."""
    return sorted(set(map(StoredRelation._make, for_keys(connection, STANDING.where(_OF_DOCUMENTS), document_ids))))
