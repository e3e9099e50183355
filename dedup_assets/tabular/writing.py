"""Writes chosen rows of tables as one table, with their own columns and values."""

import codecs
import csv
from collections.abc import Callable, Iterator, Sequence
from datetime import date, time
from itertools import chain, compress
from typing import IO, Any, NamedTuple

import msgspec

from dedup_assets.tabular.table import Cells, Table


class Chosen(NamedTuple):
    """A table, and which of its rows are wanted."""

    table: Table | Callable[[], Table]
    """A function opens a table that is too large to hold while the others are read."""
    wanted: bytes
    """A byte for each row: 1 if it is wanted, else 0."""

    def open(self) -> Table:
        return self.table if isinstance(self.table, Table) else self.table()

    def rows(self) -> Iterator[Cells]:
        return (row for _, row in compress(self.open().rows(), self.wanted) if isinstance(row, dict))


def _plain(value: object) -> str:
    return value.isoformat() if isinstance(value, date | time) else str(value)


to_json = msgspec.json.Encoder(enc_hook=_plain, decimal_format="number").encode


def write_json_lines(parts: Sequence[Chosen], file: IO[bytes]) -> None:
    """A row that came as a line of JSON is copied as it was written."""
    for part in parts:
        written = part.open().json_lines
        lines = compress(written(), part.wanted) if written else map(to_json, part.rows())
        file.writelines(line + b"\n" for line in lines)


def write_csv(parts: Sequence[Chosen], file: IO[bytes]) -> None:
    """Text is written as it is, and any other value as JSON."""
    names = list(dict.fromkeys(chain.from_iterable(map(_names, parts))))
    writer = csv.writer(codecs.getwriter("utf-8")(file))
    writer.writerow(names)
    writer.writerows([_csv_cell(row.get(name)) for name in names] for part in parts for row in part.rows())


def _names(part: Chosen) -> Iterator[str]:
    yield from part.open().names
    yield from chain.from_iterable(part.rows())


def _csv_cell(value: Any) -> str:
    if value is None or isinstance(value, str):
        return value or ""
    return repr(value) if isinstance(value, float) else to_json(value).decode().strip('"')
