"""Reads the rows of a manifest, in CSV, JSON Lines or Parquet, one at a time."""

import csv
import json
import re
from collections.abc import Iterator
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

Row = dict[str, Any]
"""Cells by column. The manifest's own columns are under their proper names, and metadata as it was written."""

INVOICE_COLUMNS = frozenset({"supplier", "number", "issued_on", "total", "total_minor", "currency", "kind"})
LOCATION_COLUMNS = ("location", "path", "url")
_COLUMNS = {
    name.replace("_", ""): name
    for name in (*LOCATION_COLUMNS, "text", "owner", "id", "received", "sha256", "source_url", *INVOICE_COLUMNS)
}
_SEPARATORS = ",;\t|"
_TITLE_LINES = 100
_NO_HEADER = "no column is called location, path, url or text, and there are no invoice fields"


class BadRow(msgspec.Struct):
    problem: str
    content: str


class TableError(Exception):
    """The file as a whole cannot be understood."""


Rows = Iterator[tuple[int, Row | BadRow]]


def read_rows(path: Path) -> Rows:
    """Each row that is not blank, with the number of its line. The format is known by the content."""
    with path.open("rb") as file:
        head = file.read(4096)
    if head.startswith(b"PAR1"):
        return _parquet_rows(path)
    if head.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"\x1f\x8b", b"%PDF")):
        raise TableError("it is a workbook, archive or PDF: save it as CSV, JSON Lines or Parquet")
    encoding = json.detect_encoding(head)
    start = head.decode(encoding, errors="ignore").lstrip()
    if re.match(r"\[\s*(\{|\]\s*$)", start):
        return _json_array_rows(path)
    if start.startswith("{") or path.suffix.lower() in (".jsonl", ".ndjson"):
        return _json_lines_rows(path, encoding)
    return _csv_rows(path) if start else iter(())


def names_a_delivery(columns: Any) -> bool:
    return any(name in columns for name in (*LOCATION_COLUMNS, "text")) or len(INVOICE_COLUMNS & set(columns)) > 1


@lru_cache(maxsize=256)
def _column_names(written: tuple[str, ...]) -> tuple[str, ...]:
    names: dict[str, None] = {}
    for position, each in enumerate(written, 1):
        name = _COLUMNS.get(re.sub(r"[\W_]", "", each).lower()) or each.strip() or f"column {position}"
        names[f"{name} ({position})" if name in names else name] = None
    return tuple(names)


def _json_row(value: Any) -> Row | BadRow:
    if not isinstance(value, dict):
        return BadRow("it is not a JSON object", str(value))
    written = tuple(value)
    names = _column_names(written)
    return value if names == written else dict(zip(names, value.values(), strict=True))


def _json_lines_rows(path: Path, encoding: str) -> Rows:
    decode = msgspec.json.Decoder().decode
    with path.open("rb", 1 << 20) if encoding == "utf-8" else path.open(encoding=encoding, errors="replace") as file:
        for number, line in enumerate(file, 1):
            try:
                yield number, _json_row(decode(line))
            except (ValueError, RecursionError):
                if line.strip():
                    yield number, _lenient_json_row(line)


def _lenient_json_row(line: bytes | str) -> Row | BadRow:
    """Python and pandas write NaN, and scrapers half a surrogate pair. Neither is JSON, nor a reason to lose a row."""
    try:
        value = json.loads(line, parse_constant=lambda name: None)
        return _json_row(json.loads(re.sub("[\ud800-\udfff]", "\ufffd", json.dumps(value, ensure_ascii=False))))
    except UnicodeError:
        return BadRow("it is not UTF-8: save the manifest as UTF-8", repr(line))
    except (ValueError, RecursionError) as error:
        return BadRow(f"it is not JSON ({getattr(error, 'msg', 'too large or deep')})", repr(line))


def _json_array_rows(path: Path) -> Rows:
    try:
        values = json.loads(path.read_bytes(), parse_constant=lambda name: None)
    except (ValueError, RecursionError) as error:
        raise TableError(f"it is not JSON: {error}") from error
    return enumerate(map(_json_row, values), 1)


def _parquet_rows(path: Path) -> Rows:
    import pyarrow
    import pyarrow.parquet

    try:
        with pyarrow.parquet.ParquetFile(path, buffer_size=1 << 20) as file:
            names = list(_column_names(tuple(file.schema_arrow.names)))
            if not names_a_delivery(names):
                raise TableError(_NO_HEADER)
            batches = file.iter_batches(batch_size=512, use_threads=False)
            yield from enumerate((row for batch in batches for row in batch.rename_columns(names).to_pylist()), 1)
    except pyarrow.ArrowException as error:
        raise TableError(f"it is not a whole Parquet file: {error}") from error


def _csv_rows(path: Path) -> Rows:
    from charset_normalizer import from_path

    csv.field_size_limit(2**31 - 1)
    guess = from_path(path).best()
    with path.open(encoding=guess.encoding if guess else "utf-8", errors="replace", newline="") as file:
        header_line, separator, names = _find_header(list(islice(file, _TITLE_LINES)))
        file.seek(0)
        reader = csv.reader(islice(file, header_line, None), delimiter=separator, skipinitialspace=True)
        number = header_line + 1
        for cells in reader:
            if any(map(str.strip, cells)):
                yield number, dict(zip(names, cells + [""] * len(names), strict=False))
            number = header_line + reader.line_num + 1


def _find_header(lines: list[str]) -> tuple[int, str, tuple[str, ...]]:
    for number, line in enumerate(lines, 1):
        for separator in _SEPARATORS:
            names = _column_names(tuple(next(csv.reader([line], delimiter=separator, skipinitialspace=True), [])))
            if names_a_delivery(names):
                return number, separator, names
    raise TableError(_NO_HEADER)
