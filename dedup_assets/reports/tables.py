"""The tables that a home gives out, as pages of records or written to a file."""

import codecs
import csv
from collections.abc import Callable, Iterable, Iterator
from datetime import date
from itertools import chain
from typing import IO, Any, get_args

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, select

from dedup_assets.errors import UsageError
from dedup_assets.home import Home
from dedup_assets.invoices import FIELDS
from dedup_assets.invoices.record import DETAILS
from dedup_assets.records import Box, Kind
from dedup_assets.reports import entities
from dedup_assets.reports.changes import Change, change_pages
from dedup_assets.reports.choices import FileFormat, Keep, TableName
from dedup_assets.reports.one_per_group import left_out
from dedup_assets.reports.queries.markdown import MarkdownRow, markdown_rows
from dedup_assets.reports.queries.passages import Passage, passage_pages
from dedup_assets.reports.queries.relations import Relation, relation_pages
from dedup_assets.reports.spreadsheet import escape_formula
from dedup_assets.reports.wording import pluralise
from dedup_assets.store import blobs
from dedup_assets.store.schema.documents import documents
from dedup_assets.store.sql.bulk import batched, batched_by_weight
from dedup_assets.store.views import EXPORTED, DocumentRow, Selection, document_rows
from dedup_assets.text.flow import pieces_of_paragraphs, unwrapped_texts, whole_blocks


class BlockRow(Struct, kw_only=True):
    """A block of a live document's structure. A paragraph is whole, however many lines, columns and pages it takes."""

    document_id: str
    owner: str | None
    position: int
    kind: Kind
    text: str
    page: int | None
    level: int | None
    """A heading's depth in the outline, from 1."""
    headings: tuple[str, ...]
    table: int | None
    row: int | None
    column: int | None
    boxes: tuple[Box, ...]
    """One for each line that it has on the page."""
    box_pages: tuple[int, ...]
    """The page of each box, since a paragraph may go on over a page's end."""
    ocr: bool


RECORDS: dict[str, type[Struct]] = {
    "deliveries": entities.Delivery,
    "documents": entities.Document,
    "reviews": entities.Review,
    "relations": Relation,
    "blocks": BlockRow,
    "markdown": MarkdownRow,
    "passages": Passage,
    "changes": Change,
}
_BLOCKS_AT_ONCE = 5_000


class TableQuery(Struct, frozen=True):
    """A table, and which of its rows are wanted."""

    table: TableName
    selection: Selection = Selection()
    one_per_group: bool = False
    after: int = 0
    """A change's cursor."""
    keep: Keep | None = None
    """Which document stands for its group; by default the earliest."""

    def __post_init__(self) -> None:
        if self.table not in RECORDS:
            raise UsageError(f"there is no table {self.table!r}: choose from {', '.join(RECORDS)}")
        if self.one_per_group and self.table not in ("documents", "blocks", "markdown"):
            raise UsageError(f"one per group applies to documents, blocks and markdown, not to {self.table}")
        if self.keep not in (None, *get_args(Keep)):
            raise UsageError(f"cannot keep {self.keep!r}: choose from {', '.join(get_args(Keep))}")
        if self.keep and not self.one_per_group:
            raise UsageError(f"keeping the {self.keep} applies to one per group: ask for that too")
        if self.after and self.table != "changes":
            raise UsageError(f"a cursor applies to changes, not to {self.table}")
        if self.table == "changes" and (self.selection.first_day or self.selection.last_day):
            raise UsageError("changes are chosen by cursor, not by day: any day's run can change any document")


def pages(home: Home, query: TableQuery, warn: Callable[[str, int], object] = lambda *_: None) -> Iterator[list[Any]]:
    """Yields the records from one snapshot, in pages that are bounded in size and so differ in length.

    For one per group, `warn` first gets a note on the documents that are left out, and their number.
    """
    if query.table == "deliveries":
        yield from entities.delivery_pages(home, query.selection)
    elif query.table == "reviews":
        yield entities.open_reviews(home, query.selection)
    elif query.table == "relations":
        yield from relation_pages(home, query.selection)
    elif query.table == "passages":
        yield from passage_pages(home, query.selection)
    elif query.table == "changes":
        yield from change_pages(home, query.after, query.selection.owner)
    else:
        with home.ledger.read() as connection:
            omitted: set[int] = set()
            if query.one_per_group:
                omitted = left_out(connection, query.selection, query.keep or "earliest")
                warn(f"one per group: {pluralise(len(omitted), 'document')} left out", len(omitted))
            for rows in _document_rows(connection, query.selection, omitted):
                if query.table == "blocks":
                    yield from batched(_blocks(connection, rows), _BLOCKS_AT_ONCE)
                elif query.table == "markdown":
                    yield list(markdown_rows(connection, rows))
                else:
                    by_id = {row.id: row for row in rows}
                    yield list(entities.documents_from_rows(home, connection, by_id, by_id).values())


def _document_rows(connection: Connection, selection: Selection, omitted: set[int]) -> Iterator[list[DocumentRow]]:
    selected = select(documents.c.id).where(EXPORTED, *selection.of(documents)).order_by(documents.c.id)
    with connection.scalars(selected) as row_ids:
        for page in row_ids.partitions(entities.PAGE_SIZE):
            rows = document_rows(connection, [each for each in page if each not in omitted])
            yield from batched_by_weight(
                rows.values(), lambda row: row.length, entities.PAGE_SIZE, entities.PAGE_CHARACTERS
            )


def _blocks(connection: Connection, rows: list[DocumentRow]) -> Iterator[BlockRow]:
    structures = blobs.load_structures(connection, {row.content for row in rows})
    for row in rows:
        scanned = set(structures[row.content].ocr_pages)
        groups = pieces_of_paragraphs(structures[row.content].blocks)
        blocks = whole_blocks(structures[row.content].blocks)
        for position, (block, pieces, text) in enumerate(zip(blocks, groups, unwrapped_texts(blocks), strict=True)):
            table, table_row, column = block.cell or (None, None, None)
            yield BlockRow(
                document_id=row.document_id,
                owner=row.owner or None,
                position=position,
                kind=block.kind,
                text=text,
                page=block.page or None,
                level=block.level or None,
                headings=block.headings,
                table=table,
                row=table_row,
                column=column,
                boxes=block.boxes,
                box_pages=tuple(piece.page for piece in pieces for _ in piece.boxes),
                ocr=block.page in scanned,
            )


def write(record: type[Struct], pages: Iterable[list[Any]], file_format: FileFormat, file: IO[bytes]) -> int:
    """Streams pages of records into a file, and returns the number of records."""
    written = 0

    def counting() -> Iterator[list[Any]]:
        nonlocal written
        for page in pages:
            written += len(page)
            yield page

    if file_format == "parquet":
        from dedup_assets.reports import arrow

        arrow.write_parquet(record, counting(), file)
    elif file_format == "csv":
        csv.writer(codecs.getwriter("utf-8-sig")(file)).writerows(_csv_rows(record, counting()))
    else:
        file.writelines(map(msgspec.json.Encoder().encode_lines, counting()))
    return written


def _csv_rows(record: type[Struct], pages: Iterable[list[Any]]) -> Iterator[Iterable[str]]:
    """Yields the header and the rows. An invoice's fields get a column each; other lists and objects are JSON."""
    names = [name for name in record.__struct_fields__ if name != "invoice"]
    invoice_fields = (*FIELDS, *DETAILS, "vendor_id") if "invoice" in record.__struct_fields__ else ()
    yield [*names, *(f"invoice_{name}" for name in invoice_fields)]
    for each in chain.from_iterable(pages):
        invoice = getattr(each, "invoice", None) or {}
        yield map(_csv_cell, [*(getattr(each, name) for name in names), *map(invoice.get, invoice_fields)])


def _csv_cell(value: object) -> str:
    if value is None or isinstance(value, str):
        return escape_formula(value or "")
    encoded = msgspec.json.encode(value).decode()
    return encoded.strip('"') if isinstance(value, date) else encoded
