"""Opens a table in the format that its content shows."""

from pathlib import Path

from dedup_assets.tabular.csv_rows import csv_table
from dedup_assets.tabular.table import Table, TableError, Vocabulary
from dedup_assets.tabular.workbook_rows import workbook_table


def open_table(path: Path, vocabulary: Vocabulary, csv_encoding: str | None = None) -> Table:
    with path.open("rb") as file:
        head = file.read(4)
    if head in (b"PK\x03\x04", b"\xd0\xcf\x11\xe0"):
        return workbook_table(path, vocabulary)
    if head.startswith((b"\x1f\x8b", b"%PDF")):
        raise TableError("it is an archive or a PDF: save it as CSV or as a workbook")
    return csv_table(path, vocabulary, csv_encoding)
