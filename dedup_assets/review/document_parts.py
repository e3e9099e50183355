"""The parts of a document's page that can be long. Each shows its start there, and has pages of its own."""

from collections.abc import Callable
from itertools import pairwise
from typing import Any, NamedTuple

from sqlalchemy import Connection

from dedup_assets.records import Span
from dedup_assets.reports.queries import document_parts as queries
from dedup_assets.review import wording
from dedup_assets.review.visit import Visit
from dedup_assets.stages.boilerplate.bodies import PackedTexts
from dedup_assets.stages.boilerplate.queries import content_and_source
from dedup_assets.store.views import DocumentRow, document_rows
from dedup_assets.text.boilerplate import body_spans, outside

TEXT_SHOWN = 100_000
"""Characters of a document's text on one page."""


class Part(NamedTuple):
    rows: list[Any]
    offset: int
    total: int


class VersionView(NamedTuple):
    row: DocumentRow
    previous: DocumentRow | None


class RelationView(NamedTuple):
    label: str
    other: DocumentRow
    share: float | None


class TextView(NamedTuple):
    pieces: list[tuple[str, bool]]
    """Each with whether it is furniture."""
    span: Span
    length: int
    has_furniture: bool


def deliveries(visit: Visit, connection: Connection, row: DocumentRow, offset: int | None, size: int) -> Part:
    found, total = queries.deliveries_of(connection, row.id, offset or 0, size)
    return Part(found, offset or 0, total)


def passages(visit: Visit, connection: Connection, row: DocumentRow, offset: int | None, size: int) -> Part:
    found, total = queries.passages_of(connection, row.id, offset or 0, size)
    return Part(found, offset or 0, total)


def versions(visit: Visit, connection: Connection, row: DocumentRow, offset: int | None, size: int) -> Part:
    """Without an offset, gives those around this one."""
    keys = queries.versions_of(connection, row.id)
    if offset is None:
        offset = max(0, min(keys.index(row.id) - size // 2, len(keys) - size))
    shown = range(offset, min(offset + size, len(keys)))
    rows = document_rows(connection, keys[max(offset - 1, 0) : shown.stop])
    return Part([VersionView(rows[keys[at]], rows[keys[at - 1]] if at else None) for at in shown], offset, len(keys))


def relations(visit: Visit, connection: Connection, row: DocumentRow, offset: int | None, size: int) -> Part:
    """Words each from this document's side."""
    found, total = queries.relations_of(connection, row.id, offset or 0, size)
    rows = document_rows(connection, {side for each in found for side in (each.document, each.other)})
    worded = [
        RelationView(wording.label(each.kind), rows[each.other], each.share)
        if each.document == row.id
        else RelationView(wording.PASSIVE[each.kind], rows[each.document], each.share)
        for each in found
    ]
    return Part([each for each in worded if visit.may_see(each.other.owner)], offset or 0, total)


PARTS: dict[str, Callable[[Visit, Connection, DocumentRow, int | None, int], Part]] = {
    part.__name__: part for part in (versions, relations, deliveries, passages)
}


def text(connection: Connection, row: DocumentRow, page: int = 1) -> TextView:
    """Cuts one page of a document's text into body and furniture."""
    ((normalised, model),) = PackedTexts.load(connection, content_and_source(connection, [row.id]).values())
    whole = normalised.text
    furniture = outside(whole, body_spans(normalised, model))
    start, end = (min(number * TEXT_SHOWN, len(whole)) for number in (page - 1, page))
    edges = [start, *(min(max(edge, start), end) for span in furniture for edge in span), end]
    pieces = [(whole[a:b], at % 2 == 1) for at, (a, b) in enumerate(pairwise(edges)) if a < b]
    return TextView(pieces, (start, end), len(whole), bool(furniture))
