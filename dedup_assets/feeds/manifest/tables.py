"""Reads the rows of a manifest one at a time, whatever its format."""

import json
import re
from pathlib import Path

from dedup_assets.feeds.manifest.columns import NO_HEADER, NumberedRows, TableError, column_names, names_a_delivery
from dedup_assets.feeds.manifest.csv_rows import csv_rows
from dedup_assets.feeds.manifest.json_rows import json_array_rows, json_lines_rows

_JSON_LINE = re.compile(r"^\s?\{ ?\"[^\"\n]+\" ?:", re.MULTILINE)


def read_rows(path: Path, csv_encoding: str | None) -> NumberedRows:
    """Yields the rows in the format that the content shows. An empty file has no rows."""
    with path.open("rb") as file:
        head = file.read(4096)
    if head.startswith(b"PAR1"):
        return _parquet_rows(path)
    if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b", b"%PDF")):
        raise TableError("it is a workbook, an archive or a PDF: save it as CSV, JSON Lines or Parquet")
    encoding = json.detect_encoding(head)
    start = head.decode(encoding, errors="ignore").lstrip()
    if not start and len(head) < 4096:
        return iter(())
    if re.match(r"\[\s*(\{|\]\s*$)", start):
        return json_array_rows(path)
    if start.startswith("{") or (path.suffix.lower() not in (".csv", ".tsv") and _JSON_LINE.search(start)):
        return json_lines_rows(path, encoding)
    return csv_rows(path, csv_encoding)


def _parquet_rows(path: Path) -> NumberedRows:
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path, buffer_size=1 << 20, pre_buffer=False) as file:
            names = list(column_names(tuple(file.schema_arrow.names)))
            if not names_a_delivery(names):
                raise TableError(NO_HEADER)
            batches = file.iter_batches(batch_size=512, use_threads=False)
            yield from enumerate((row for batch in batches for row in batch.rename_columns(names).to_pylist()), 1)
    except (pyarrow.ArrowException, ValueError, OverflowError) as error:
        raise TableError(f"it cannot be read as Parquet: {' '.join(str(error).split())}") from error
