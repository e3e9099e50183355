"""What one document can have any number of, a page at a time: deliveries, versions, relations and passages."""

from typing import Any, NamedTuple

import msgspec
from sqlalchemy import Connection, Select, func, select

from dedup_assets.records import PURGED, DocumentState
from dedup_assets.reports.entities import Delivery, load_deliveries
from dedup_assets.store import relations
from dedup_assets.store.relations import StoredRelation
from dedup_assets.store.schema.documents import documents
from dedup_assets.store.schema.documents import relations as relation_table
from dedup_assets.store.schema.intake import deliveries
from dedup_assets.store.schema.passages import cuttings, passage_places, passages

_NOT_PURGED = ~documents.c.flags.endswith(PURGED)


class PlacedPassage(NamedTuple):
    position: int
    passage_id: str
    text: str
    page: int | None
    headings: list[str]
    shared: bool
    """Another document holds it too."""


def _page(connection: Connection, statement: Select[*tuple[Any, ...]], offset: int, size: int) -> tuple[list[Any], int]:
    """Returns some of a statement's rows, and how many it has."""
    rows = list(connection.execute(statement.offset(offset).limit(size)))
    if len(rows) < size and (rows or not offset):
        return rows, offset + len(rows)
    counted = statement.with_only_columns(func.count(), maintain_column_froms=True).order_by(None)
    return rows, connection.execute(counted).scalar_one()


def deliveries_of(connection: Connection, document: int, offset: int, size: int) -> tuple[list[Delivery], int]:
    """Pages them in order of arrival, and counts all."""
    statement = select(deliveries.c.id).filter_by(document=document).order_by(deliveries.c.id)
    rows, count = _page(connection, statement, offset, size)
    return list(load_deliveries(connection, [row.id for row in rows]).values()), count


def relations_of(connection: Connection, document: int, offset: int, size: int) -> tuple[list[StoredRelation], int]:
    """Pages those that stand, on either side, and counts all."""
    columns = relation_table.c
    statement = relations.STANDING.where((columns.document == document) | (columns.other == document))
    rows, count = _page(connection, statement.order_by(*columns["kind", "document", "other"]), offset, size)
    return list(map(StoredRelation._make, rows)), count


def passages_of(connection: Connection, document: int, offset: int, size: int) -> tuple[list[PlacedPassage], int]:
    """Pages them in reading order, and counts all."""
    places = select(passage_places.c.position).filter_by(document=document).order_by(passage_places.c.position)
    positions, count = _page(connection, places, offset, size)
    other = passage_places.alias()
    shared = select(other.c.passage).where(other.c.passage == passages.c.id, other.c.document != document).exists()
    found = (
        places.add_columns(passages.c.passage_id, passages.c.text, *passage_places.c["page", "headings"], shared)
        .join(passages, passages.c.id == passage_places.c.passage)
        .where(passage_places.c.position.in_([row.position for row in positions]))
    )
    return [
        PlacedPassage(position, passage_id, text or "", page, msgspec.json.decode(headings), is_shared)
        for position, passage_id, text, page, headings, is_shared in connection.execute(found)
    ], count


def is_cut(connection: Connection, document: int) -> bool:
    """Whether its stored passages are those of the body as it was last loaded."""
    return connection.scalar(select(cuttings.c.due).filter_by(document=document)) is False


def versions_of(connection: Connection, document: int) -> list[int]:
    """Lists a document's versions, itself among them, the oldest first.

    They are what its first delivery's item has held over time, and the documents that have superseded each other.
    """
    item = select(deliveries.c.item).filter_by(id=document).scalar_subquery()
    revisions = select(deliveries.c.document, deliveries.c.id).where(deliveries.c.item == item, _NOT_PURGED)
    revisions = revisions.join(documents, documents.c.id == deliveries.c.document).order_by(deliveries.c.revision)
    arrived: dict[int, int] = dict(connection.execute(revisions).all())
    chain = _supersessions(connection, document)
    last = max(arrived.get(key, key) for key in chain or [document])
    # A person may let an earlier arrival supersede a later one, so a chain keeps its own order.
    places = {key: (arrived[key], 0) for key in arrived} | {key: (last, at) for at, key in enumerate(chain)}
    return sorted(places, key=places.__getitem__)


def _supersessions(connection: Connection, document: int) -> list[int]:
    """Lists the documents that lead to the same last successor as this one, each before its own successor."""
    superseded = documents.c.state == DocumentState.SUPERSEDED.value
    columns = select(documents.c.id, documents.c.successor, superseded.label("superseded"))
    later = columns.filter_by(id=document).cte("later", recursive=True)
    later = later.union(columns.join(later, (documents.c.id == later.c.successor) & later.c.superseded))
    last = connection.scalar(select(later.c.id).where(~later.c.superseded | later.c.successor.is_(None))) or document

    columns = select(documents.c.id, documents.c.successor, _NOT_PURGED.label("shown"))
    earlier = columns.filter_by(id=last).cte("earlier", recursive=True)
    earlier = earlier.union(columns.join(earlier, (documents.c.successor == earlier.c.id) & superseded))
    steps, shown = {last: 0}, []
    # A recursive query gives a row after the one that it was reached from.
    for key, successor, is_shown in connection.execute(select(earlier)):
        steps.setdefault(key, steps.get(successor, 0) + 1)
        shown += [key] * is_shown
    return sorted(shown, key=lambda key: (-steps[key], key))
