"""Relations between documents in their public form."""

from collections.abc import Iterator

from msgspec import Struct

from dedup_assets.home import Home
from dedup_assets.store.relations import SOURCE, STANDING, TARGET
from dedup_assets.store.schema.documents import documents, relations
from dedup_assets.store.views import EXPORTED, Selection

_PAGE_SIZE = 5_000


class Relation(Struct):
    """It reads "document replaces other"."""

    owner: str | None
    kind: str
    document_id: str
    other_id: str
    share: float | None
    """How much of the other's body the document holds, for the kinds that measure it."""


def relation_pages(home: Home, selection: Selection = Selection()) -> Iterator[list[Relation]]:
    """Yields the relations of the selected documents to any other, from one snapshot."""
    columns = SOURCE.c.owner, relations.c.kind, SOURCE.c.document_id, TARGET.c.document_id, relations.c.share
    statement = (
        STANDING.with_only_columns(*columns)
        .join(documents, documents.c.id == relations.c.document)
        .where(EXPORTED, *selection.of(documents))
        .order_by(*relations.primary_key)
    )
    with home.ledger.read() as connection, connection.execute(statement) as rows:
        for page in rows.partitions(_PAGE_SIZE):
            yield [Relation(owner or None, *rest) for owner, *rest in page]
