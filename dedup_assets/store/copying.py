"""Copies a ledger into another, table by table."""

from collections.abc import Iterator, Sequence
from typing import Any

from sqlalchemy import Connection, Table, func, literal, select

from dedup_assets.store import bulk
from dedup_assets.store.schema import metadata

_ROWS = 2_000
_BYTES = 32 << 20


def is_empty(connection: Connection) -> bool:
    return not any(connection.scalar(select(literal(1)).select_from(table).limit(1)) for table in _tables())


def counts(connection: Connection) -> dict[str, int]:
    return {table.name: connection.execute(select(func.count()).select_from(table)).scalar_one() for table in _tables()}


def copy_rows(source: Connection, target: Connection) -> Iterator[int]:
    """Gives the number of rows in each batch, once that is written."""
    for table in _tables():
        for batch in _batches(source, table):
            bulk.insert(target, table, table.c.keys(), batch)
            yield len(batch)


def _tables() -> Sequence[Table]:
    return list(metadata.tables.values())


def _batches(source: Connection, table: Table) -> Iterator[list[tuple[Any, ...]]]:
    batch: list[tuple[Any, ...]] = []
    size = 0
    for row in source.execute(select(table)):
        batch.append(tuple(row))
        size += sum(len(value) for value in row if isinstance(value, bytes | str))
        if len(batch) == _ROWS or size >= _BYTES:
            yield batch
            batch, size = [], 0
    yield batch
