"""Reads and writes of many rows in one statement: on SQLite as values, on PostgreSQL as an array for each column.

The SQL is spelled out here because SQLAlchemy names and binds each value, which costs more than the database's work.
Either driver releases the GIL while a statement runs, so another thread can prepare the next batch.
"""

import threading
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import nullcontext
from itertools import accumulate, chain, islice
from operator import itemgetter
from typing import Any, Literal, Self, TypeVar

from sqlalchemy import Connection, Executable, Select, Table, TextClause, bindparam, func, select, text
from sqlalchemy.ext.compiler import compiles
from sqlalchemy.sql.compiler import SQLCompiler
from sqlalchemy.types import NullType

from dedup_assets.store.sql.storable import storable, storable_json
from dedup_assets.store.sql.write_locks import counter_connection

T = TypeVar("T")
Rows = Sequence[tuple[Any, ...]]
OnConflict = Literal["fail", "ignore", "update"]

_KEYS_A_QUERY = 5_000
_POSTGRESQL_ROWS = 2_500
_SQLITE_ROWS = (1_024, 128, 16, 1)
"""Each size is a statement to prepare, so there are few."""
_SQLITE_VALUES = 32_766
"""The most that one statement may bind, unless SQLite was built for more."""
_ROWS_UNANALYSED = 1_000
_ARRAY_OF = {int: "bigint[]", float: "float8[]", bool: "boolean[]", str: "text[]", bytes: "bytea[]"}
_ALLOCATE = text(
    "INSERT INTO counters (name, value) VALUES (:name, :count) "
    "ON CONFLICT (name) DO UPDATE SET value = counters.value + excluded.value RETURNING value"
)
_fetching = threading.Lock()
"""SQLite's driver releases the GIL for each row. Two threads that pass it to and fro take three times as long."""


def batched(values: Iterable[T], size: int) -> Iterator[list[T]]:
    remaining = iter(values)
    while batch := list(islice(remaining, size)):
        yield batch


def batched_by_weight(
    values: Iterable[T], weight: Callable[[T], int], size: int, most: int, growth: int = 1
) -> Iterator[list[T]]:
    """Yields batches of `size` values, or of fewer that weigh `most`. In a long job `size` grows by up to `growth`."""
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


def growing_batches(
    values: Iterable[T], size: int, weight: Callable[[T], int] = lambda _: 0, most: int = 1
) -> Iterator[list[T]]:
    """Yields ever larger batches to write: keys are hashes, so each commit rewrites pages all over a growing index."""
    return batched_by_weight(values, weight, size, most, growth=8)


class _KeyBatch(TextClause):
    inherit_cache = True

    def self_group(self, against: Any = None) -> Self:
        return self


KEYS = _KeyBatch("keys")
"""Stands for a batch of integers, texts or bytes in `column.in_(KEYS)`; see `for_keys`."""


@compiles(_KeyBatch)
def _compile_keys(_keys: _KeyBatch, compiler: SQLCompiler, **options: Any) -> str:
    if compiler.dialect.name == "postgresql":
        return compiler.process(_BATCH, **options)
    piece = f"substr({compiler.process(_BYTES, **options)}, value >> 16, value & 65535)"
    return f"(SELECT coalesce({piece}, value) FROM json_each({compiler.process(_BATCH, **options)}))"


_BATCH, _BYTES = bindparam("keys", type_=NullType()), bindparam("key_bytes", type_=NullType())


def for_keys(connection: Connection, statement: Executable, keys: Collection[Any], **values: Any) -> list[Any]:
    """Runs a statement that mentions KEYS over any number of keys, and returns the rows that it gives, if any."""
    rows: list[Any] = []
    for batch in batched([key for key in keys if key is not None], _KEYS_A_QUERY):
        bound = _sqlite_keys(batch) if connection.dialect.name == "sqlite" else {"keys": tuple(batch)}
        result = connection.execute(statement, {**bound, **values})
        if result.returns_rows:
            with _fetching if connection.dialect.name == "sqlite" else nullcontext():
                rows += result.all()
    return rows


def count(connection: Connection, statement: Select[*tuple[Any, ...]], most: int | None = None) -> int:
    """Counts a statement's rows, but no further than `most`."""
    return connection.execute(select(func.count()).select_from(statement.limit(most).subquery())).scalar_one()


def scalars_for_keys(connection: Connection, statement: Executable, keys: Collection[Any]) -> set[Any]:
    """Runs a statement of one column as `for_keys` does, and returns its distinct values other than NULL."""
    return {value for (value,) in for_keys(connection, statement, keys) if value is not None}


def _sqlite_keys(keys: list[Any]) -> dict[str, Any]:
    if not isinstance(keys[0], bytes):
        return {"keys": storable_json(keys), "key_bytes": None}
    # JSON has no bytes. They travel as one value, and the JSON says where each begins and how long it is.
    # A byte goes first, since to SQLite any part of an empty value is NULL.
    places = zip(accumulate(map(len, keys), initial=2), map(len, keys), strict=False)
    return {
        "keys": storable_json([start << 16 | size for start, size in places]),
        "key_bytes": b"".join([b"\0", *keys]),
    }


def insert(
    connection: Connection, table: Table, columns: Sequence[str], rows: Rows, *, on_conflict: OnConflict = "fail"
) -> None:
    """Inserts rows. With `update`, a stored row that has the same primary key takes the given columns."""
    if not rows:
        return
    mode, ending = _or_fail(connection), "ON CONFLICT DO NOTHING" if on_conflict == "ignore" else ""
    if on_conflict == "update":
        rows, keys = _last_of_each_key(table, columns, rows), table.primary_key.columns.keys()
        if connection.dialect.name == "sqlite" and len(columns) == len(table.c):
            # Unlike an upsert, this needs no journal either. It would also replace a row that clashes on another
            # unique index, so a table that has one must not be given whole rows.
            mode = "OR REPLACE"
        else:
            assignments = _listed([name for name in columns if name not in keys], '"{0}" = excluded."{0}"')
            ending = f"ON CONFLICT ({_listed(keys)}) DO UPDATE SET {assignments}"
    sql = f"INSERT {mode} INTO {table.name} ({_listed(columns)}) {{rows}} {ending}"
    _execute(connection, sql, table, columns, rows)


def update(connection: Connection, table: Table, columns: Sequence[str], rows: Rows) -> None:
    """Sets columns. Each row holds their values, and then its primary key. Of two rows for one key, the later wins."""
    if not rows:
        return
    keys = table.primary_key.columns.keys()
    given, equals = (*columns, *keys), '"{0}" = given."{0}"'
    sql = (
        f"WITH given({_listed(given)}) AS ({{rows}}) UPDATE {_or_fail(connection)} {table.name} "
        f"SET {_listed(columns, equals)} FROM given WHERE {_listed(keys, f'{table.name}.{equals}', ' AND ')}"
    )
    _execute(connection, sql, table, given, _last_of_each_key(table, given, rows))


def allocate_ids(connection: Connection, table: Table, count: int) -> range:
    """Reserves row ids that no row of the table has ever had. For an ordered counter, do it late: see write_locks."""
    if not count:
        return range(0)
    with counter_connection(connection, table) as counting:
        last = counting.scalar(_ALLOCATE, {"name": table.name, "count": count})
    return range(last - count + 1, last + 1)


def _or_fail(connection: Connection) -> str:
    """Spares SQLite the journal that undoes one statement: an error undoes the whole transaction anyway."""
    return "OR FAIL" if connection.dialect.name == "sqlite" else ""


def _listed(names: Iterable[str], form: str = '"{0}"', separator: str = ", ") -> str:
    return separator.join(form.format(name) for name in names)


def _last_of_each_key(table: Table, columns: Sequence[str], rows: Rows) -> Rows:
    """Drops all rows of a primary key but the last: one statement may touch a row only once."""
    key = itemgetter(*map(list(columns).index, table.primary_key.columns.keys()))
    return list({key(row): row for row in rows}.values())


def _execute(connection: Connection, sql: str, table: Table, columns: Sequence[str], rows: Rows) -> None:
    """Runs a statement in which `{rows}` stands for the rows, as often as it takes to send them all."""
    if connection.dialect.name == "sqlite":
        _execute_on_sqlite(connection, sql, rows)
        return
    types = [table.c[name].type.python_type for name in columns]
    sql = sql.format(rows=f"SELECT * FROM unnest({_listed([_ARRAY_OF[kind] for kind in types], '%s::{0}')})")
    for batch in batched(rows, _POSTGRESQL_ROWS):
        connection.exec_driver_sql(sql, tuple(map(_array, zip(*batch, strict=True), types)))
    # Autovacuum comes a minute too late for the stage after a bulk load, so the table is sampled at each doubling.
    before = connection.info.get(table, 0)
    after = connection.info[table] = before + len(rows)
    if (before // _ROWS_UNANALYSED).bit_length() < (after // _ROWS_UNANALYSED).bit_length():
        connection.exec_driver_sql(f"ANALYZE (SKIP_LOCKED) {table.name}")


def _execute_on_sqlite(connection: Connection, sql: str, rows: Rows) -> None:
    """Binds a value only once if very many rows all have it. Most columns are such, and binding holds the GIL."""
    width = len(rows[0])
    values = list(chain.from_iterable(rows))
    many = len(rows) >= _SQLITE_ROWS[0]
    shared = {at: each for at, each in enumerate(rows[0][:-1]) if many and values[at::width].count(each) == len(rows)}
    for at in reversed(shared):
        del values[at::width]
        width -= 1
    own = (f"column{number}" for number in range(1, width + 1))
    selected = ",".join(["?" if at in shared else next(own) for at in range(len(rows[0]))])
    start, marks = 0, f"({','.join('?' * width)})"
    for size in _SQLITE_ROWS:
        while (count := size * width) <= min(len(values) - start, _SQLITE_VALUES - len(shared)):
            given = f"SELECT {selected} FROM (VALUES {','.join([marks] * size)}) WHERE true"
            connection.exec_driver_sql(sql.format(rows=given), (*shared.values(), *values[start : start + count]))
            start += count


def _array(values: Sequence[Any], kind: type) -> str:
    """Spells an array for PostgreSQL. But for its brackets that is JSON, as long as nothing is escaped."""
    if kind is bytes:
        inner = ",".join(["null" if value is None else rf'"\\x{value.hex()}"' for value in values])
    elif "\\" in (inner := storable_json(values)[1:-1]):
        inner = ",".join(["null" if value is None else _quoted(storable(value)) for value in values])
    return f"{{{inner}}}"


def _quoted(value: str) -> str:
    return '"' + value.replace("\\", "\\\\").replace('"', '\\"') + '"'
