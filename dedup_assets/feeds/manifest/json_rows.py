"""The rows of a manifest in JSON Lines, or in one JSON array."""

import json
import re
from codecs import BOM_UTF8
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO, Any

import msgspec

from dedup_assets.feeds.base import CHUNK_SIZE
from dedup_assets.tabular.table import EMPTY, FENCE, BadRow, Cells, NumberedRows, Table, TableError, Vocabulary

_COMMENTS = (b"#", b"//", FENCE.encode())
_TRAILING_COMMA = re.compile(rb",\s*\}$")
_HALF_PAIR = re.compile("[\ud800-\udfff]")


def json_lines_table(path: Path, vocabulary: Vocabulary, encoding: str) -> Table:
    return _as_table(partial(_lines, path, encoding), vocabulary)


def json_array_table(path: Path, vocabulary: Vocabulary) -> Table:
    """Reads an array of objects, which, unlike the other formats, is held in memory whole."""
    try:
        values = _lenient_loads(path.read_bytes())
    except (ValueError, RecursionError) as error:
        raise TableError(f"it is not JSON: {error}") from error
    return _as_table(lambda: enumerate(map(_row, values), 1), vocabulary) if values else EMPTY


def _as_table(read: Callable[[], NumberedRows], vocabulary: Vocabulary) -> Table:
    """Finds and checks the columns, which the rows themselves have to show in JSON."""
    shapes = dict.fromkeys(tuple(row) for _, row in read() if isinstance(row, dict))
    names = tuple(dict.fromkeys(name for written in shapes for name in vocabulary.names(written)))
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

    return Table(names, rows)


def _lines(path: Path, encoding: str) -> NumberedRows:
    decode = msgspec.json.Decoder().decode
    is_utf8 = encoding.startswith("utf-8")
    file: IO[Any] = path.open("rb", CHUNK_SIZE) if is_utf8 else path.open(encoding=encoding, errors="replace")
    with file:
        for number, line in enumerate(file, 1):
            try:
                yield number, _row(decode(line))
            except (ValueError, RecursionError):
                # Where carriage returns alone end the lines, the whole file comes as one.
                for offset, part in enumerate((line if is_utf8 else line.encode()).splitlines()):
                    if (part := part.removeprefix(BOM_UTF8).strip(b" \t,")) and not part.startswith(_COMMENTS):
                        yield number + offset, _lenient_row(part)


def _row(value: Any) -> Cells | BadRow:
    return value if isinstance(value, dict) else BadRow("it is not a JSON object", str(value))


def _lenient_row(line: bytes) -> Cells | BadRow:
    try:
        return _row(_lenient_loads(_TRAILING_COMMA.sub(b"}", line)))
    except UnicodeError:
        return BadRow("it is not UTF-8: save the manifest as UTF-8", repr(line))
    except (ValueError, RecursionError) as error:
        return BadRow(f"it is not one JSON object ({getattr(error, 'msg', 'too large or too deep')})", repr(line))


def _lenient_loads(data: bytes) -> Any:
    """Takes the NaN that pandas writes, and half a surrogate pair, as scrapers leave them."""
    value = json.loads(data, parse_constant=lambda name: None, strict=False)
    return json.loads(_HALF_PAIR.sub("\ufffd", json.dumps(value, ensure_ascii=False)))
