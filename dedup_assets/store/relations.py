"""Relations between documents. A row reads "document replaces other".

Consumers hear of a relation through the later of its two documents, which is mostly about to be published anyway.
"""

from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, or_, select

from dedup_assets.ids import digest
from dedup_assets.records import DocumentState
from dedup_assets.store.documents import mark_dirty
from dedup_assets.store.schema.documents import documents, relations
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.bulk import KEYS, for_keys

CONTAINS = "contains"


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
    .where((TARGET.c.state == DocumentState.LIVE.value) | (_SUPERSEDED_BY_SOURCE & (relations.c.kind != CONTAINS)))
)
"""The relations between live documents, and those of a document to one that it has superseded, but for `contains`."""

OF_DOCUMENTS = or_(relations.c.document.in_(KEYS), relations.c.other.in_(KEYS))
_ALL = select(relations).where(OF_DOCUMENTS)
_TARGET_IS_SUPERSEDED = select(documents.c.id).filter_by(id=relations.c.other, state=DocumentState.SUPERSEDED.value)
_OF_KINDS = relations.c.kind.in_(bindparam("kinds", expanding=True))
_ERASE = delete(relations).where(OF_DOCUMENTS).returning(relations)
_FORGET = _ERASE.where(_OF_KINDS, ~_TARGET_IS_SUPERSEDED.exists())
_REMOVE = delete(relations).filter_by(document=bindparam("document"), kind=bindparam("kind"), other=bindparam("other"))


def add(connection: Connection, found: Collection[StoredRelation]) -> None:
    bulk.insert(connection, relations, StoredRelation._fields, sorted(found), on_conflict="update")
    _announce(connection, found)


def remove(connection: Connection, stored: Collection[StoredRelation]) -> None:
    if stored:
        connection.execute(_REMOVE, [each._asdict() for each in stored])
        _announce(connection, stored)


def forget(connection: Connection, document_ids: Collection[int], kinds: Collection[str]) -> None:
    """Deletes the relations that are about to be found again. One to a superseded document would not be, and stays."""
    _announce(connection, for_keys(connection, _FORGET, document_ids, kinds=list(map(str, kinds))))


def erase(connection: Connection, document_ids: Collection[int]) -> None:
    _announce(connection, for_keys(connection, _ERASE, document_ids))


def of_documents(
    connection: Connection, document_ids: Collection[int], kind: str | None = None
) -> list[StoredRelation]:
    """Returns the standing relations that these documents have, on either side."""
    statement = STANDING.where(OF_DOCUMENTS, *([relations.c.kind == kind] if kind else []))
    return sorted(set(map(StoredRelation._make, for_keys(connection, statement, document_ids))))


def digests(connection: Connection, document_ids: Collection[int]) -> dict[int, str]:
    """Returns a digest of each document's relations to earlier ones, if it has any.

    Those that have ended count too. Their own ending says so, and the end of a book need not change each chapter.
    """
    found = defaultdict(list)
    for row in sorted(set(map(tuple, for_keys(connection, _ALL, document_ids)))):
        found[max(row[0], row[2])].append(repr(row))
    return {key: digest(*found[key])[:16] for key in found.keys() & document_ids}


def _announce(connection: Connection, changed: Iterable[StoredRelation]) -> None:
    mark_dirty(connection, {max(each.document, each.other) for each in changed})
