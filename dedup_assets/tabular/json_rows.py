"""The rows of a file in JSON Lines, or of one JSON array."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Callable, Iterator
from contextlib import suppress
from io import TextIOWrapper
from itertools import islice
from pathlib import Path
from typing import Any

import msgspec

from dedup_assets.tabular.streams import open_stream
from dedup_assets.tabular.table import (
    EMPTY,
    FENCE,
    BadRow,
    Cells,
    DamagedTableError,
    NumberedRows,
    Table,
    TableError,
    Vocabulary,
)

_SAMPLE_ROWS = 10_000
_COMMENTS = (b"#", b"//", FENCE.encode())
_TRAILING_COMMA = re.compile(rb",\s*\}$")
_HALF_PAIR = re.compile("[\ud800-\udfff]")


def json_lines_table(path: Path, vocabulary: Vocabulary, encoding: str, *, exact: bool) -> Table:
    table = _as_table(lambda: ((number, row) for number, row, _ in _lines(path, encoding)), vocabulary, exact)
    return table._replace(json_lines=lambda: (line.strip() for _, _, line in _lines(path, encoding)))


def json_array_table(path: Path, vocabulary: Vocabulary, *, exact: bool) -> Table:
    """Reads an array of objects, which, unlike the other formats, is held in memory whole."""
    try:
        with open_stream(path) as file:
            values = _lenient_loads(file.read())
    except (ValueError, RecursionError) as error:
        raise TableError(f"it is not JSON: {error}") from error
    return (
        _as_table(lambda: enumerate(map(_row, values), 1), vocabulary, exact)._replace(in_memory=True)
        if values
        else EMPTY
    )


def _as_table(read: Callable[[], NumberedRows], vocabulary: Vocabulary, exact: bool) -> Table:
    """Finds and checks the columns, which the rows themselves have to show in JSON."""
    found: dict[str, None] = {}
    with suppress(DamagedTableError):  # The rows before the fault come first.
        for _, row in islice(read(), _SAMPLE_ROWS if exact else None):
            if isinstance(row, dict):
                found.update(dict.fromkeys(vocabulary.names(tuple(row))))
                if exact and not vocabulary.problem(tuple(found)):
                    break
    names = tuple(found)
    if problem := vocabulary.problem(names):
        line, first = next(read(), (1, {}))
        raise TableError(f"line {line}: {first.problem}" if isinstance(first, BadRow) else problem)

    def rows() -> NumberedRows:
        for line, row in read():
            if isinstance(row, dict):
                row = dict(zip(vocabulary.names(tuple(row)), row.values(), strict=True))
                # Where other rows name their owner, a row that leaves the key out has an empty cell.
                if "owner" in names:
                    row.setdefault("owner", None)
            yield line, row

    return Table(names, read if exact else rows)


def _lines(path: Path, encoding: str) -> Iterator[tuple[int, Cells | BadRow, bytes]]:
    """Yields each row with the number of its line, and as it is written."""
    decode = msgspec.json.Decoder().decode
    with open_stream(path) as file:
        is_utf8 = encoding.startswith("utf-8")
        for number, line in enumerate(
            file if is_utf8 else map(str.encode, TextIOWrapper(file, encoding, "replace")), 1
        ):
            try:
                yield number, _row(decode(line)), line
            except (ValueError, RecursionError):
                # Where carriage returns alone end the lines, the whole file comes as one.
                for offset, part in enumerate(line.splitlines()):
                    if (part := part.removeprefix(BOM_UTF8).strip(b" \t,")) and not part.startswith(_COMMENTS):
                        part = _TRAILING_COMMA.sub(b"}", part)
                        yield number + offset, _lenient_row(part), part


def _row(value: Any) -> Cells | BadRow:
    return value if isinstance(value, dict) else BadRow("it is not a JSON object", str(value))


def _lenient_row(line: bytes) -> Cells | BadRow:
    try:
        return _row(_lenient_loads(line))
    except UnicodeError:
        return BadRow("it is not UTF-8: save the file as UTF-8", repr(line))
    except (ValueError, RecursionError) as error:
        return BadRow(f"it is not one JSON object ({getattr(error, 'msg', 'too large or too deep')})", repr(line))


def _lenient_loads(data: bytes) -> Any:
    """Takes the NaN that pandas writes, and half a surrogate pair, as scrapers leave them."""
    value = json.loads(data, parse_constant=lambda name: None, strict=False)
    return json.loads(_HALF_PAIR.sub("\ufffd", json.dumps(value, ensure_ascii=False)))
