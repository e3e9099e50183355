"""Batched reads and writes. A statement takes many rows: on SQLite as values, on PostgreSQL as an array a column.

Either driver lets go of the interpreter while a statement runs, so another thread can prepare the next batch.
"""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import chain, islice
from operator import itemgetter
from typing import Any, Literal, TypeVar

from sqlalchemy import Connection, Executable, LargeBinary, Table

from dedup_assets.store.schema.base import counters
from dedup_assets.store.sql.keys import KEYS, as_json, bound
from dedup_assets.store.sql.storable import storable

__all__ = ["KEYS", "allocate", "batched", "for_keys", "growing", "insert", "update", "weighed"]

T = TypeVar("T")
Rows = Sequence[tuple[Any, ...]]

_KEYS_A_QUERY = 5_000
_POSTGRESQL_ROWS = 2_500
_SQLITE_ROWS = (1_024, 128, 16, 1)
"""Each size is a statement to prepare, so there are few."""
_SQLITE_VALUES = 32_766
"""The most that one statement may bind, unless SQLite was built for more."""
_OR_FAIL = "OR FAIL"
"""An error undoes the whole transaction, so SQLite need not keep a journal to undo one statement."""
_ROWS_UNANALYSED = 1_000
_ARRAY_OF = {int: "bigint[]", float: "float8[]", bool: "boolean[]", str: "text[]", bytes: "bytea[]"}


def batched(values: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(values)
    while batch := list(islice(remaining, size)):
        yield batch


def weighed(
    values: Iterable[T], weight: Callable[[T], int], size: int, most: int, growth: int = 1
) -> Iterator[list[T]]:
    """Batches of `size` values, or of fewer that weigh `most`. Late in a long job, `size` grows by up to `growth`."""
    batch: list[T] = []
    full, total = size, 0
    for done, value in enumerate(values, 1):
        batch.append(value)
        total += weight(value)
        if len(batch) == full or total >= most:
            yield batch
            batch, full, total = [], min(max(size, done // 10), growth * size), 0
    if batch:
        yield batch


def growing(
    values: Iterable[T], size: int, weight: Callable[[T], int] = lambda _: 0, most: int = 1
) -> Iterator[list[T]]:
    """Batches to write. Keys are hashes, so a commit rewrites pages all over each index, and the larger those
    become, the more a batch has to hold for that to pay."""
    return weighed(values, weight, size, most, growth=8)


def for_keys(connection: Connection, statement: Executable, keys: Collection[Any], **values: Any) -> list[Any]:
    """Runs a statement that mentions KEYS over any number of keys, and returns the rows that it gives, if any."""
    rows: list[Any] = []
    for batch in batched(keys, _KEYS_A_QUERY):
        result = connection.execute(statement, {**bound(batch, connection.dialect), **values})
        if result.returns_rows:
            rows += result.all()
    return rows


def insert(
    connection: Connection,
    table: Table,
    columns: Sequence[str],
    rows: Rows,
    *,
    on_conflict: Literal["fail", "ignore", "update"] = "fail",
) -> None:
    """With `update`, a row that has the same primary key takes the given columns."""
    if rows:
        rows = _last_of_each_key(table, columns, rows) if on_conflict == "update" else rows
        _execute(connection, partial(_insert_sql, table, tuple(columns), on_conflict), table, columns, rows)


def update(connection: Connection, table: Table, columns: Sequence[str], rows: Rows) -> None:
    """Each row holds the columns' values, and then its primary key. Of two for one key, the later wins."""
    if rows:
        given = (*columns, *_key_of(table))
        rows = _last_of_each_key(table, given, rows)
        _execute(connection, partial(_update_sql, table, tuple(columns)), table, given, rows)


def allocate(connection: Connection, table: Table, count: int) -> range:
    """Row ids that no row of the table has ever had."""
    if not count:
        return range(0)
    mark = "?" if connection.dialect.name == "sqlite" else "%s"
    sql = (
        f"INSERT INTO {counters.name} VALUES ({mark}, {mark}) "
        f"ON CONFLICT (name) DO UPDATE SET value = {counters.name}.value + excluded.value RETURNING value"
    )
    last = connection.exec_driver_sql(sql, (table.name, count)).scalar_one()
    return range(last - count + 1, last + 1)


@cache
def _insert_sql(table: Table, columns: tuple[str, ...], on_conflict: str, rows: int | None) -> str:
    """For that many rows on SQLite, or with None for any number on PostgreSQL."""
    source = _values(columns, rows) if rows else f"SELECT * FROM {_unnest(table, columns)}"
    if rows and on_conflict == "update" and len(columns) == len(table.c):
        # Unlike an upsert, this needs no journal either. It would also replace a row that clashes on another
        # unique index, so a table that has one must not be given whole rows.
        return f"INSERT OR REPLACE INTO {table.name} ({_listed(columns)}) {source}"
    sql = f"INSERT {_OR_FAIL if rows else ''} INTO {table.name} ({_listed(columns)}) {source}"
    if on_conflict == "update":
        keys = _key_of(table)
        others = [name for name in columns if name not in keys]
        return f"{sql} ON CONFLICT ({_listed(keys)}) DO UPDATE SET " + _listed(others, '"{0}" = excluded."{0}"')
    return f"{sql} ON CONFLICT DO NOTHING" if on_conflict == "ignore" else sql


@cache
def _update_sql(table: Table, columns: tuple[str, ...], rows: int | None) -> str:
    keys = _key_of(table)
    given = (*columns, *keys)
    named = f"WITH given({_listed(given)}) AS ({_values(given, rows)})" if rows else ""
    assignment = '"{0}" = given."{0}"'
    condition = _listed(keys, f"{table.name}.{assignment}", " AND ")
    return (
        f"{named} UPDATE {_OR_FAIL if rows else ''} {table.name} SET {_listed(columns, assignment)} "
        f"FROM {'given' if rows else _unnest(table, given)} WHERE {condition}"
    )


@cache
def _key_of(table: Table) -> tuple[str, ...]:
    return tuple(table.primary_key.columns.keys())


def _listed(names: Iterable[str], form: str = '"{0}"', separator: str = ", ") -> str:
    return separator.join(form.format(name) for name in names)


def _values(columns: Sequence[str], rows: int) -> str:
    return "VALUES " + ",".join([f"({_listed(columns, '?', ',')})"] * rows)


def _unnest(table: Table, columns: Sequence[str]) -> str:
    arrays = (_ARRAY_OF[table.c[name].type.python_type] for name in columns)
    return f"unnest({_listed(arrays, '%s::{0}')}) AS given({_listed(columns)})"


def _last_of_each_key(table: Table, columns: Sequence[str], rows: Rows) -> Rows:
    """One statement may touch a row only once."""
    key = itemgetter(*map(list(columns).index, _key_of(table)))
    return list(dict(zip(map(key, rows), rows, strict=True)).values())


def _execute(
    connection: Connection, sql: Callable[[int | None], str], table: Table, columns: Sequence[str], rows: Rows
) -> None:
    if connection.dialect.name == "sqlite":
        start = 0
        for size in _SQLITE_ROWS:
            if size * len(columns) <= _SQLITE_VALUES and (starts := range(start, len(rows) - size + 1, size)):
                connection.exec_driver_sql(sql(size), [tuple(chain(*rows[at : at + size])) for at in starts])
                start = starts[-1] + size
        return
    binary = [isinstance(table.c[name].type, LargeBinary) for name in columns]
    for batch in batched(rows, _POSTGRESQL_ROWS):
        connection.exec_driver_sql(sql(None), tuple(map(_array, zip(*batch, strict=True), binary)))
    _keep_statistics(connection, table, len(rows))


def _keep_statistics(connection: Connection, table: Table, written: int) -> None:
    """Autovacuum comes a minute too late for the stage after a bulk load. This samples the table at each doubling."""
    before = connection.info.get(table, 0)
    connection.info[table] = before + written
    if (before // _ROWS_UNANALYSED).bit_length() < ((before + written) // _ROWS_UNANALYSED).bit_length():
        connection.exec_driver_sql(f"ANALYZE (SKIP_LOCKED) {table.name}")


def _array(values: Sequence[Any], binary: bool) -> str:
    """An array as PostgreSQL spells it. But for its brackets that is JSON, as long as nothing is escaped."""
    if binary:
        inner = ",".join(["null" if value is None else rf'"\\x{value.hex()}"' for value in values])
    elif "\\" in (inner := as_json(values)[1:-1]):
        inner = ",".join(["null" if value is None else _quoted(storable(value)) for value in values])
    return f"{{{inner}}}"


def _quoted(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'
