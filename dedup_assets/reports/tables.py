"""The five tables that a home gives out, as pages of records, as Arrow, or written to a file."""

from collections.abc import Callable, Iterable, Iterator
from typing import IO, TYPE_CHECKING, Any

import msgspec
from msgspec import Struct
from sqlalchemy import Connection

from dedup_assets import records
from dedup_assets.errors import UsageError
from dedup_assets.home import Home
from dedup_assets.reports import csv_file, views
from dedup_assets.reports.changes import Change, change_pages
from dedup_assets.reports.one_per_group import RANKINGS, left_out
from dedup_assets.store import blobs
from dedup_assets.store import views as stored
from dedup_assets.store.sql.bulk import batched, weighed
from dedup_assets.store.views import DocumentRow, Selection

if TYPE_CHECKING:
    import pyarrow as pa


class Block(Struct, kw_only=True):
    """A block of a live document's structure, as it was extracted."""

    document_id: str
    owner: str | None
    position: int
    kind: records.Kind
    text: str
    page: int | None
    headings: tuple[str, ...]
    table: int | None
    row: int | None
    column: int | None
    boxes: tuple[records.Box, ...]
    """One for each line."""
    ocr: bool


RECORDS: dict[str, type[Struct]] = {
    "deliveries": views.Delivery,
    "documents": views.Document,
    "reviews": views.Review,
    "blocks": Block,
    "changes": Change,
}


class Query(Struct, frozen=True):
    """Which rows of `deliveries`, `documents`, `reviews`, `blocks` or `changes`."""

    table: str
    selection: Selection = Selection()
    one_per_group: bool = False
    after: int = 0
    """A change's cursor."""
    keep: str | None = None
    """Which document stands for its group; by default the earliest."""

    def __post_init__(self) -> None:
        if self.table not in RECORDS:
            raise UsageError(f"there is no table {self.table!r}: choose from {', '.join(RECORDS)}")
        if self.one_per_group and self.table not in ("documents", "blocks"):
            raise UsageError(f"one per group applies to documents and blocks, not to {self.table}")
        if self.keep not in (None, *RANKINGS):
            raise UsageError(f"cannot keep {self.keep!r}: choose from {', '.join(RANKINGS)}")
        if self.keep and not self.one_per_group:
            raise UsageError(f"keeping the {self.keep} applies to one per group: ask for that too")
        if self.after and self.table != "changes":
            raise UsageError(f"a cursor applies to changes, not to {self.table}")
        if self.table == "changes" and (self.selection.first_day or self.selection.last_day):
            raise UsageError("changes are chosen by cursor, not by day: any day's run can change any document")


def pages(home: Home, query: Query, on_left_out: Callable[[int], object] = lambda _: None) -> Iterator[list[Any]]:
    """From one snapshot, in pages that are bounded in size and so differ in length.

    For one per group, `on_left_out` is given the number of documents that are left out, before the first page.
    """
    if query.table == "deliveries":
        yield from views.delivery_pages(home, query.selection)
    elif query.table == "reviews":
        yield views.open_reviews(home, query.selection)
    elif query.table == "changes":
        yield from change_pages(home, query.after, query.selection.owner)
    else:
        with home.ledger.read() as connection:
            omitted: set[int] = set()
            if query.one_per_group:
                omitted = left_out(connection, query.selection, query.keep or "earliest")
                on_left_out(len(omitted))
            for rows in _document_rows(connection, query.selection, omitted):
                if query.table == "blocks":
                    yield _blocks(connection, rows)
                else:
                    yield list(views.documents_of(home, connection, {row.id: row for row in rows}).values())


def arrow_table(home: Home, query: Query, on_left_out: Callable[[int], object] = lambda _: None) -> "pa.Table":
    """All rows, in memory. Metadata and other values of no fixed shape are JSON text."""
    from dedup_assets.reports import arrow

    return arrow.table(RECORDS[query.table], pages(home, query, on_left_out))


def write(table: str, rows: Iterable[list[Any]], file_format: str, file: IO[bytes]) -> int:
    """Streams pages of rows as `jsonl`, `csv` or `parquet`, and returns their number."""
    written = 0

    def counted() -> Iterator[list[Any]]:
        nonlocal written
        for page in rows:
            written += len(page)
            yield page

    if file_format == "parquet":
        from dedup_assets.reports import arrow

        arrow.write_parquet(RECORDS[table], counted(), file)
    elif file_format == "csv":
        csv_file.write(RECORDS[table], counted(), file)
    else:
        file.writelines(map(msgspec.json.Encoder().encode_lines, counted()))
    return written


def _document_rows(connection: Connection, selection: Selection, omitted: set[int]) -> Iterator[list[DocumentRow]]:
    selected = (each for each in stored.selected_documents(connection, selection) if each not in omitted)
    for page in batched(selected, views.PAGE):
        found = stored.document_rows(connection, page)
        yield from weighed(map(found.__getitem__, page), lambda row: row.length, views.PAGE, views.PAGE_CHARACTERS)


def _blocks(connection: Connection, rows: list[DocumentRow]) -> list[Block]:
    structures = blobs.load_structures(connection, {row.content for row in rows})
    made = []
    for row in rows:
        structure = structures[row.content]
        scanned = set(structure.ocr_pages)
        for position, block in enumerate(structure.blocks):
            table, table_row, column = block.cell or (None, None, None)
            made.append(
                Block(
                    document_id=row.document_id,
                    owner=row.owner or None,
                    position=position,
                    kind=block.kind,
                    text=block.text,
                    page=block.page or None,
                    headings=block.headings,
                    table=table,
                    row=table_row,
                    column=column,
                    boxes=block.boxes,
                    ocr=block.page in scanned,
                )
            )
    return made
