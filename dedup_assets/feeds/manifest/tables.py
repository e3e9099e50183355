"""Opens a manifest, whatever its format."""

import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING

from dedup_assets.feeds.manifest.json_rows import json_array_table, json_lines_table
from dedup_assets.tabular.opening import open_table
from dedup_assets.tabular.table import EMPTY, NumberedRows, Table, TableError, Vocabulary

if TYPE_CHECKING:
    from pyarrow.parquet import ParquetFile

_JSON_LINE = re.compile(r"^\s?\{ ?\"[^\"\n]+\" ?:", re.MULTILINE)


def open_manifest(path: Path, vocabulary: Vocabulary, csv_encoding: str | None) -> Table:
    """Opens the table in the format that its content shows. An empty file has no rows."""
    with path.open("rb") as file:
        head = file.read(4096)
    if head.startswith(b"PAR1"):
        return _parquet_table(path, vocabulary)
    encoding = json.detect_encoding(head)
    start = head.decode(encoding, errors="ignore").lstrip()
    if not start and len(head) < 4096:
        return EMPTY
    if re.match(r"\[\s*(\{|\]\s*$)", start):
        return json_array_table(path, vocabulary)
    if start.startswith("{") or (path.suffix.lower() not in (".csv", ".tsv") and _JSON_LINE.search(start)):
        return json_lines_table(path, vocabulary, encoding)
    return open_table(path, vocabulary, csv_encoding)


def _parquet_table(path: Path, vocabulary: Vocabulary) -> Table:
    with _parquet_file(path) as file:
        names = vocabulary.names(tuple(file.schema_arrow.names))
    if problem := vocabulary.problem(names):
        raise TableError(problem)

    def rows() -> NumberedRows:
        with _parquet_file(path) as file:
            batches = (batch.rename_columns(names) for batch in file.iter_batches(batch_size=512, use_threads=False))
            yield from enumerate((row for batch in batches for row in batch.to_pylist()), 1)

    return Table(names, rows)


@contextmanager
def _parquet_file(path: Path) -> Iterator["ParquetFile"]:
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            yield file
    except (pyarrow.ArrowException, ValueError, OverflowError) as error:
        raise TableError(f"it cannot be read as Parquet: {' '.join(str(error).split())}") from error
