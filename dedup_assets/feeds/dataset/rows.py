"""Turns the rows of a data set's shard into items."""

from collections.abc import Iterator, Sequence
from functools import lru_cache

from xxhash import xxh3_128_hexdigest

from dedup_assets.feeds.cells import cell_text, digest_of, metadata_value, serialised
from dedup_assets.feeds.credentials import redact_name
from dedup_assets.feeds.options import DatasetOptions
from dedup_assets.invoices.columns.names import UNDERSTOOD, choose_columns, column_key, describes_invoice, is_vague
from dedup_assets.records import Item
from dedup_assets.settings import normalise_owner
from dedup_assets.tabular.table import BadRow, Cells, Table, distinct_names, is_empty

NO_TEXT, BAD_ROW = "no_text", "bad_row"
_NAMES_SHOWN = 20


class DatasetColumns:
    """The columns that the options name. Every column keeps the name that it was written with."""

    def __init__(self, options: DatasetOptions) -> None:
        self._named = {"text": options.text_column, "id": options.id_column, "owner": options.owner_column}

    def names(self, written: tuple[str, ...]) -> tuple[str, ...]:
        return written if len(set(written)) == len(written) else distinct_names(written)

    def known(self, names: Sequence[str]) -> int:
        return sum(_find(tuple(names), name) is not None for name in self._named.values() if name)

    def problem(self, names: Sequence[str]) -> str | None:
        for role, name in self._named.items():
            if name and _find(tuple(names), name) is None:
                has = f": it has {', '.join(each[:60] for each in names[:_NAMES_SHOWN])}" * bool(names)
                return f"there is no column {name!r}{has}; name the right one with --{role}-column or {role}_column"
        return None


class RowItems:
    """Makes the items of one shard. Their ids need only differ from each other, since each names its shard too."""

    def __init__(self, file: Item, options: DatasetOptions) -> None:
        self._file, self._options = file, options
        self._seen: dict[tuple[str | None, str], int] = {}

    def of(self, table: Table) -> Iterator[Item]:
        """Yields one item for each of the table's rows."""
        file = self._file
        for line, row in table.rows():
            item = Item(source_id="", location="", owner=file.owner, day=file.day, modified=file.modified)
            try:
                if not isinstance(row, BadRow):
                    self._read(item, line, row)
            except RecursionError:
                row = BadRow("it is nested too deeply", str(line))
            if isinstance(row, BadRow):
                item.source_id = f"row-{digest_of(row.content)[:16]}"
                item.skip = BAD_ROW, f"Line {line} of {file.location}: {row.problem}."
            self._make_unique(item)
            item.shard, item.location = file.source_id, f"{file.location}#{item.source_id.replace('#', '%23')}"
            yield item

    def _read(self, item: Item, line: int, row: Cells) -> None:
        options, names = self._options, tuple(row)
        columns = options.text_column, "id" if options.id_column is None else options.id_column, options.owner_column
        found = [_find(names, name) if name else None for name in columns]
        text, own_id, owner = (None if name is None else row[name] for name in found)
        item.metadata = {
            name: metadata_value(cell) for name, cell in row.items() if name not in found and not is_empty(cell)
        }
        if _may_state_invoice(tuple(item.metadata)):
            item.metadata[UNDERSTOOD] = {}
        if options.owner_column:
            item.owner = normalise_owner(cell_text(owner))
        if is_empty(text) or text in (b"", [], {}):
            item.skip = NO_TEXT, f"Line {line} of {self._file.location} has nothing in {options.text_column!r}."
        else:
            item.data, item.encoding = (text, None) if isinstance(text, bytes) else (serialised(text).encode(), "utf-8")
            item.size, item.stamp = len(item.data), xxh3_128_hexdigest(item.data)
        item.source_id = redact_name(cell_text(own_id)) or f"row-{_digest_of_row(item)}"

    def _make_unique(self, item: Item) -> None:
        """Gives a repeated id a suffix, made from what its row says and not from its position."""
        if (item.owner, item.source_id) in self._seen:
            item.source_id += f"#{_digest_of_row(item)[:12]}"
        stem = item.source_id
        while (item.owner, item.source_id) in self._seen:
            self._seen[item.owner, stem] += 1
            item.source_id = f"{stem}-{self._seen[item.owner, stem]}"
        self._seen[item.owner, item.source_id] = 1


def _digest_of_row(item: Item) -> str:
    return digest_of([item.stamp, item.metadata])[:20]


@lru_cache(maxsize=1024)
def _find(names: tuple[str, ...], wanted: str) -> str | None:
    """Finds the column of this name, or else one that differs only in case, spaces and punctuation."""
    if wanted in names:
        return wanted
    return next((name for name in names if column_key(name) == column_key(wanted) != ""), None)


@lru_cache(maxsize=256)
def _may_state_invoice(names: tuple[str, ...]) -> bool:
    """Tells whether metadata of these names would be read as an invoice's fields, and so could merge two texts."""
    fields = choose_columns(names)
    return UNDERSTOOD in names or describes_invoice(fields) or not all(map(is_vague, fields.values()))
