"""Opens a table in the format that its content shows."""

import json
import re
from pathlib import Path

from dedup_assets.tabular.csv_rows import csv_table
from dedup_assets.tabular.json_rows import json_array_table, json_lines_table
from dedup_assets.tabular.parquet_rows import parquet_table
from dedup_assets.tabular.streams import COMPRESSED_ENDINGS, read_head
from dedup_assets.tabular.table import EMPTY, Table, TableError, Vocabulary
from dedup_assets.tabular.workbook_rows import workbook_table

_HEAD = 4096
_JSON_LINE = re.compile(r"^\s?\{ ?\"[^\"\n]+\" ?:", re.MULTILINE)


def open_table(path: Path, vocabulary: Vocabulary, csv_encoding: str | None = None, *, exact: bool = False) -> Table:
    """Opens CSV, JSON, JSON Lines, Parquet or a workbook. An empty file has no rows.

    An `exact` table's cells are data to be given back: they keep their spaces, and the names of a JSON file's
    columns are those of its first rows, which saves reading it twice.
    """
    head = read_head(path, _HEAD)
    if head.startswith(b"PAR1"):
        return parquet_table(path, vocabulary)
    if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        return workbook_table(path, vocabulary)
    if head.startswith(b"%PDF") or head[257:262] == b"ustar":
        raise TableError("it is an archive or a PDF: save it as CSV or as a workbook")
    encoding = json.detect_encoding(head)
    start = head.decode(encoding, errors="ignore").lstrip()
    if not start and len(head) < _HEAD:
        return EMPTY
    if re.match(r"\[\s*(\{|\]\s*$)", start):
        return json_array_table(path, vocabulary, exact=exact)
    if start.startswith("{") or (table_ending(path.name) not in (".csv", ".tsv") and _JSON_LINE.search(start)):
        return json_lines_table(path, vocabulary, encoding, exact=exact)
    return csv_table(path, vocabulary, csv_encoding, exact=exact)


def table_ending(name: str) -> str:
    """Returns the ending of a file's name in lower case, without that of its compression: `.csv` for `a.CSV.gz`."""
    path = Path(name.lower())
    return (path.with_suffix("") if path.suffix in COMPRESSED_ENDINGS else path).suffix
