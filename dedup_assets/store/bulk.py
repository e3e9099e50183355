"""Batched reads and writes. Rows go to the driver as tuples, which is several times faster than as dicts."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from itertools import islice
from typing import Any, Literal, TypeVar

from sqlalchemy import BindParameter, Connection, Executable, Table, bindparam

from dedup_assets.store.schema.base import counters

T = TypeVar("T")

KEYS: BindParameter[Any] = bindparam("keys", expanding=True)
"""Stands for a batch of values in `column.in_(KEYS)`; see `for_keys`."""

_KEYS_A_QUERY = 5_000


def batched(values: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(values)
    while batch := list(islice(remaining, size)):
        yield batch


def for_keys(connection: Connection, statement: Executable, keys: Collection[Any], **values: Any) -> list[Any]:
    """Runs a statement that mentions KEYS over any number of keys, and returns the rows that it gives, if any."""
    rows: list[Any] = []
    for batch in batched(keys, _KEYS_A_QUERY):
        result = connection.execute(statement, {"keys": batch, **values})
        if result.returns_rows:
            rows += result.all()
    return rows


def insert(
    connection: Connection,
    table: Table,
    columns: Sequence[str],
    rows: Sequence[tuple[Any, ...]],
    *,
    on_conflict: Literal["fail", "ignore", "update"] = "fail",
) -> None:
    """With `update`, a row that has the same primary key takes the given columns."""
    _execute_many(connection, _insert_sql(table, tuple(columns), on_conflict), rows)


def update(connection: Connection, table: Table, columns: Sequence[str], rows: Sequence[tuple[Any, ...]]) -> None:
    """Each row holds the columns' values, and then its primary key."""
    _execute_many(connection, _update_sql(table, tuple(columns)), rows)


def allocate(connection: Connection, table: Table, count: int) -> range:
    """Row ids that no row of the table has ever had."""
    if not count:
        return range(0)
    sql = (
        f"INSERT INTO {counters.name} VALUES (?, ?) "
        f"ON CONFLICT (name) DO UPDATE SET value = {counters.name}.value + excluded.value RETURNING value"
    )
    last = connection.exec_driver_sql(_in_dialect(connection, sql), (table.name, count)).scalar_one()
    return range(last - count + 1, last + 1)


@cache
def _insert_sql(table: Table, columns: tuple[str, ...], on_conflict: str) -> str:
    sql = f"INSERT INTO {table.name} ({_listed(columns)}) VALUES ({_listed(columns, '?')})"
    if on_conflict == "update":
        keys = table.primary_key.columns.keys()
        others = [name for name in columns if name not in keys]
        return f"{sql} ON CONFLICT ({_listed(keys)}) DO UPDATE SET " + _listed(others, '"{0}" = excluded."{0}"')
    return f"{sql} ON CONFLICT DO NOTHING" if on_conflict == "ignore" else sql


@cache
def _update_sql(table: Table, columns: tuple[str, ...]) -> str:
    assignment = '"{0}" = ?'
    condition = _listed(table.primary_key.columns.keys(), assignment, " AND ")
    return f"UPDATE {table.name} SET {_listed(columns, assignment)} WHERE {condition}"


def _listed(names: Iterable[str], form: str = '"{0}"', separator: str = ", ") -> str:
    return separator.join(form.format(name) for name in names)


def _in_dialect(connection: Connection, sql: str) -> str:
    return sql if connection.dialect.name == "sqlite" else sql.replace("?", "%s")


def _execute_many(connection: Connection, sql: str, rows: Sequence[tuple[Any, ...]]) -> None:
    if rows:
        connection.exec_driver_sql(_in_dialect(connection, sql), list(rows))
