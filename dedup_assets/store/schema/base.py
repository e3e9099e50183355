"""What all tables share.

Columns are of the drivers' own types, so that bulk writes need no conversion: a day is ISO text, a time is
seconds since the epoch, flags are words parted by spaces, and JSON is text.
"""

from typing import Any

from sqlalchemy import BigInteger, Column, ColumnElement, Index, Integer, MetaData, Table, Text, text

metadata = MetaData(naming_convention={"ix": "%(table_name)s_by_%(column_0_name)s"})

RowId = BigInteger().with_variant(Integer, "sqlite")
"""SQLite makes a primary key the row's address only if it is spelled INTEGER."""


def row_id(name: str = "id") -> Column[int]:
    return Column(name, RowId, primary_key=True, autoincrement=False)


def required(name: str, kind: Any, default: str | None = None, *, index: bool = False) -> Column[Any]:
    return Column(name, kind, nullable=False, index=index, server_default=None if default is None else text(default))


def partial_index(name: str, *columns: str, where: str, **options: Any) -> Index:
    return Index(name, *columns, sqlite_where=text(where), postgresql_where=text(where), **options)


def has_flag(flags: ColumnElement[str], flag: str) -> ColumnElement[bool]:
    """Tests for a flag as a whole word: `needs_ocr` is not `ocr`."""
    return (" " + flags + " ").contains(f" {flag} ")


counters = Table("counters", metadata, Column("name", Text, primary_key=True), required("value", BigInteger))
"""The last row id given out for each table. Ids are never reused."""
AWAITS_REPROCESS = "awaits_reprocess"
"""A row of `counters` that an upgrade adds, and `reprocess` removes."""
