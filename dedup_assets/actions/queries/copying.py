"""Copies a ledger into another, table by table."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from typing import Any

from sqlalchemy import Connection, LargeBinary, Table, Text, func, literal, select

from dedup_assets.store import blobs
from dedup_assets.store.schema import metadata
from dedup_assets.store.schema.intake import inline_bytes, structures, texts
from dedup_assets.store.sql import bulk

_ROWS = 2_000
_BYTES = 32 << 20

Batch = tuple[Table, list[Any]]


def is_empty(connection: Connection) -> bool:
    return not any(connection.scalar(select(literal(1)).select_from(table).limit(1)) for table in _tables())


def counts(connection: Connection) -> dict[str, int]:
    return {table.name: connection.execute(select(func.count()).select_from(table)).scalar_one() for table in _tables()}


def batches(source: Connection) -> Iterator[Batch]:
    for table in _tables():
        weight = partial(
            _size, [at for at, column in enumerate(table.c) if isinstance(column.type, LargeBinary | Text)]
        )
        for rows in bulk.weighed(source.execute(select(table)), weight, _ROWS, _BYTES):
            yield table, rows


def save(target: Connection, batch: Batch) -> None:
    table, rows = batch
    if table in (inline_bytes, structures, texts):
        blobs.save_packed(target, table, rows)
    else:
        bulk.insert(target, table, table.c.keys(), rows)


@contextmanager
def indexed_afterwards(target: Connection) -> Iterator[None]:
    """Building an index in one go is much faster than adding each row. Readers wait until the transaction ends."""
    indexes = [index for table in _tables() for index in table.indexes]
    for index in indexes:
        index.drop(target)
    yield
    for index in indexes:
        index.create(target)


def _tables() -> Sequence[Table]:
    return list(metadata.tables.values())


def _size(long_columns: list[int], row: Sequence[Any]) -> int:
    return sum([len(row[at] or "") for at in long_columns])
