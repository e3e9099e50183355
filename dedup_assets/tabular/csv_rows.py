"""The rows of a CSV file, as spreadsheets and people save it."""

import csv
import logging
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from io import TextIOWrapper
from itertools import islice, zip_longest
from pathlib import Path

from dedup_assets.tabular.streams import open_stream
from dedup_assets.tabular.table import (
    FENCE,
    TITLE_LINES,
    BadRow,
    Cells,
    DamagedTableError,
    Header,
    NumberedRows,
    Table,
    Vocabulary,
    find_header,
)

_SEPARATORS = ",;\t|:~^ "
_SAMPLE_SIZE = 1 << 20
# What spreadsheets save. Offered every code page, the detector takes a few accents for a rare one.
_ENCODINGS = ("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "cp1252", "cp1250", "cp1251")
_ENCODINGS_ELSEWHERE = ("cp1253", "cp1254", "cp1255", "cp1256", "cp932", "cp949", "gb18030", "big5", "mac_roman")

log = logging.getLogger(__name__)


def csv_table(path: Path, vocabulary: Vocabulary, encoding: str | None, *, exact: bool) -> Table:
    csv.field_size_limit(2**31 - 1)
    opened = partial(_open_text, path, encoding or _encoding(path))
    with opened() as file:
        top = list(islice(file, TITLE_LINES))
    header = find_header(_candidates(top, vocabulary), vocabulary)
    names = vocabulary.names(tuple(header.cells))
    # The header shows whether the space after a separator is layout.
    spaced = header.separator != " " and (not exact or f"{header.separator} " in top[header.line - 1])
    # Files that were joined repeat their header. In a single column, the same word may be a text.
    is_list = exact and len(names) == 1
    no_rows = [] if is_list else [header.cells, [FENCE]]

    def rows() -> NumberedRows:
        with opened() as file:
            for line, cells in _records(islice(file, header.line, None), header, spaced):
                if isinstance(cells, BadRow):
                    yield line, cells
                elif cells not in no_rows and (cells if is_list else cells[1:] or "".join(cells).strip()):
                    yield line, _row(cells, names, header.separator)

    return Table(names, rows, [_split(line, header.separator) for line in top[: header.line - 1]])


@contextmanager
def _open_text(path: Path, encoding: str) -> Iterator[TextIOWrapper]:
    with open_stream(path) as stream, TextIOWrapper(stream, encoding, "backslashreplace", newline="") as file:
        yield file


def _encoding(path: Path) -> str:
    sample = None
    with suppress(DamagedTableError), open_stream(path) as file:  # The rows before a fault come first.
        blocks = iter(partial(file.read, _SAMPLE_SIZE), b"")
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


def _candidates(lines: list[str], vocabulary: Vocabulary) -> Iterator[Header]:
    """Splits each line in each way. Below a possible header it stops at a cell of several lines, which is a text."""
    below_header = False
    for number, line in enumerate(lines, 1):
        if below_header and line.count('"') % 2:
            return
        for separator in _SEPARATORS:
            cells = _split(line[:20_000], separator)
            yield Header(number, cells, separator)
            below_header = below_header or not vocabulary.problem(vocabulary.names(tuple(cells)))


def _split(line: str, separator: str) -> list[str]:
    return next(csv.reader([line], delimiter=separator, skipinitialspace=separator != " "), [])


def _records(lines: Iterator[str], header: Header, spaced: bool) -> Iterator[tuple[int, list[str] | BadRow]]:
    """Yields each record with its first line. A quote that is left open costs its own line, and swallows no others."""
    taken: list[str] = []
    put_back: deque[str] = deque()

    def take() -> str:
        taken.append(put_back.popleft() if put_back else next(lines))
        return taken[-1]

    number = header.line + 1
    while True:
        separator = header.separator
        reader = csv.reader(iter(take, None), delimiter=separator, skipinitialspace=spaced, strict=True)
        try:
            for cells in reader:
                yield number, cells
                number += len(taken)
                taken.clear()
            return
        except csv.Error:
            bare = taken[0].rstrip("\r\n").split(separator)
            if separator == "\t" and len(bare) == len(header.cells):
                yield number, bare  # Many programs write TSV without quoting, so a quote is a part of the text.
            elif taken[0].count('"') % 2:
                yield number, BadRow('a quote (") in it is not closed, or not doubled', taken[0])
            else:
                yield number, _split(taken[0], separator)
            put_back.extendleft(reversed(taken[1:]))
            number += 1
            taken.clear()


def _row(cells: list[str], names: tuple[str, ...], separator: str) -> Cells | BadRow:
    width = len(names)
    if any(map(str.strip, cells[width:])):
        if width == 1:
            return {names[0]: separator.join(cells)}
        # The cells have slipped, so the owner could be anything.
        problem = f"it has {len(cells)} cells under {width} columns: put quotes around a cell with {separator!r}"
        return BadRow(problem, separator.join(cells))
    return dict(zip_longest(names, cells[:width], fillvalue=""))
