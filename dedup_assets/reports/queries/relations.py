"""Relations between documents in their public form."""

from collections.abc import Collection, Iterator

from msgspec import Struct
from sqlalchemy import Connection

from dedup_assets.home import Home
from dedup_assets.store.relations import OF_DOCUMENTS, SOURCE, STANDING, TARGET
from dedup_assets.store.schema.documents import documents, relations
from dedup_assets.store.sql.bulk import for_keys
from dedup_assets.store.views import EXPORTED, Selection

_PAGE_SIZE = 5_000
_PUBLIC = SOURCE.c.owner, relations.c.kind, SOURCE.c.document_id, TARGET.c.document_id, relations.c.share
_WITH_ROW_IDS = STANDING.with_only_columns(relations.c.document, relations.c.other, *_PUBLIC).where(OF_DOCUMENTS)


class Relation(Struct):
    """It reads "document replaces other"."""

    owner: str | None
    kind: str
    document_id: str
    other_id: str
    share: float | None
    """How much of the other's body the document holds, for the kinds that measure it."""


def relations_by_document(connection: Connection, row_ids: Collection[int]) -> dict[int, list[Relation]]:
    """Returns the relations that each of these documents has, on either side."""
    found: dict[int, list[Relation]] = {key: [] for key in row_ids}
    for document, other, owner, *rest in sorted(set(map(tuple, for_keys(connection, _WITH_ROW_IDS, row_ids)))):
        for side in found.keys() & {document, other}:
            found[side].append(Relation(owner or None, *rest))
    return found


def relation_pages(home: Home, selection: Selection = Selection()) -> Iterator[list[Relation]]:
    """Yields the relations of the selected documents to any other, from one snapshot."""
    statement = (
        STANDING.with_only_columns(*_PUBLIC)
        .join(documents, documents.c.id == relations.c.document)
        .where(EXPORTED, *selection.of(documents))
        .order_by(*relations.primary_key)
    )
    with home.ledger.read() as connection, connection.execute(statement) as rows:
        for page in rows.partitions(_PAGE_SIZE):
            yield [Relation(owner or None, *rest) for owner, *rest in page]
