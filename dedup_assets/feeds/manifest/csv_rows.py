"""The rows of a manifest in CSV, as spreadsheets and people save it."""

import csv
import logging
from collections import deque
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice, zip_longest
from pathlib import Path

from msgspec import Struct

from dedup_assets.feeds.base import CHUNK_SIZE
from dedup_assets.feeds.manifest.columns import (
    COLUMNS,
    FENCE,
    NO_HEADER,
    BadRow,
    Cells,
    NumberedRows,
    TableError,
    column_names,
    names_a_delivery,
)

_SEPARATORS = ",;\t|:~^ "
_TITLE_LINES = 100
# What spreadsheets save. Offered every code page, the detector takes a few accents for a rare one.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "cp1250", "cp1251")
_ENCODINGS_ELSEWHERE = ("cp1253", "cp1254", "cp1255", "cp1256", "cp932", "cp949", "gb18030", "big5", "mac_roman")

log = logging.getLogger(__name__)


class CsvHeader(Struct):
    line: int
    separator: str
    cells: list[str]
    names: tuple[str, ...]


def csv_rows(path: Path, encoding: str | None) -> NumberedRows:
    csv.field_size_limit(2**31 - 1)
    with path.open(encoding=encoding or _encoding(path), errors="backslashreplace", newline="") as file:
        top = list(islice(file, _TITLE_LINES))
        header = _find_header(top)
        for line, cells in _records(chain(top[header.line :], file), header):
            if isinstance(cells, BadRow):
                yield line, cells
            elif cells not in (header.cells, [FENCE]):  # Files that were joined repeat their header.
                yield line, _row(cells, header)


def _encoding(path: Path) -> str:
    with path.open("rb") as file:
        blocks = iter(partial(file.read, CHUNK_SIZE), b"")
        sample = next((block + file.read(4096) for block in blocks if not block.isascii() or b"\0" in block), None)
    if sample is None:
        return "utf-8"
    import chardet

    choices = _ENCODINGS + _ENCODINGS_ELSEWHERE
    encoding = chardet.detect(sample, max_bytes=len(sample), include_encodings=choices)["encoding"] or "utf-8"
    if not encoding.lower().startswith("utf"):
        log.warning(
            "%s is read as %s, which is a guess: save it as UTF-8, or set options.encoding", path.name, encoding
        )
    return encoding


def _find_header(lines: list[str]) -> CsvHeader:
    """Finds the line and separator that give the most known columns: a title may hold one such word by chance."""
    best, most = None, 0
    for number, line in enumerate(lines, 1):
        if best and (number > best.line + 10 or line.count('"') % 2):
            break
        for separator in _SEPARATORS:
            cells = _split(line[:20_000], separator)
            names = column_names(tuple(cells))
            known = len(COLUMNS.intersection(names))
            is_prose = separator in ": " and (known < 2 or 2 * known < len(names) or best)
            if known > most and names_a_delivery(names) and not is_prose:
                best, most = CsvHeader(number, separator, cells, names), known
    if not best:
        raise TableError(NO_HEADER)
    return best


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=separator != " "), [])


def _records(lines: Iterator[str], header: CsvHeader) -> Iterator[tuple[int, list[str] | BadRow]]:
    """Yields each record with its first line. A quote that is left open costs its own line, and swallows no others."""
    taken: list[str] = []
    put_back: deque[str] = deque()

    def take() -> str:
        taken.append(put_back.popleft() if put_back else next(lines))
        return taken[-1]

    number = header.line + 1
    while True:
        separator = header.separator
        reader = csv.reader(iter(take, None), delimiter=separator, skipinitialspace=separator != " ", strict=True)
        try:
            for cells in reader:
                yield number, cells
                number += len(taken)
                taken.clear()
            return
        except csv.Error:
            if taken[0].count('"') % 2:
                yield number, BadRow('a quote (") in it is not closed, or not doubled', taken[0])
            else:
                yield number, _split(taken[0], separator)
            put_back.extendleft(reversed(taken[1:]))
            number += 1
            taken.clear()


def _row(cells: list[str], header: CsvHeader) -> Cells | BadRow:
    width = len(header.names)
    if any(map(str.strip, cells[width:])):
        if width == 1:
            return {header.names[0]: header.separator.join(cells)}
        # The cells have slipped, so the owner could be anything.
        problem = f"it has {len(cells)} cells under {width} columns: put quotes around a cell with {header.separator!r}"
        return BadRow(problem, header.separator.join(cells))
    return dict(zip_longest(header.names, cells[:width], fillvalue=""))
