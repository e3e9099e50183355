"""Chosen rows of tables as Arrow and Parquet, under one schema."""

import logging
from collections.abc import Iterable, Iterator, Sequence
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from dedup_assets.store.sql.bulk import batched, batched_by_weight
from dedup_assets.tabular.table import TableError
from dedup_assets.tabular.writing import Chosen, to_json

_BATCH_ROWS = 512
_ROW_GROUP_BYTES = 64 << 20
_NO_COMMON_TYPE = (pa.ArrowException, OverflowError, TypeError)

_Types = dict[str, pa.DataType | None]
"""Each column's type, or None if its values have none in common."""

log = logging.getLogger(__name__)


def to_arrow(parts: Sequence[Chosen]) -> pa.Table:
    schema, as_json = _schema(parts)
    return pa.Table.from_batches(_batches(parts, schema, as_json), schema)


def write_parquet(parts: Sequence[Chosen], file: IO[bytes]) -> None:
    schema, as_json = _schema(parts)
    with pq.ParquetWriter(file, schema, compression="zstd") as writer:
        for group in batched_by_weight(
            _batches(parts, schema, as_json), lambda each: each.nbytes, 2_000, _ROW_GROUP_BYTES
        ):
            writer.write_table(pa.Table.from_batches(group))


def _schema(parts: Sequence[Chosen]) -> tuple[pa.Schema, set[str]]:
    """Returns the schema, and the columns that it holds as JSON text. Parquet files that agree keep theirs."""
    tables = ((part, part.open()) for part in parts)
    types: _Types = {}
    schemas = []
    for part, table in tables:
        if table.arrow:
            schemas.append(table.arrow.schema)
            _widen(types, ((field.name, field.type) for field in table.arrow.schema))
        elif table.names:
            schemas.append(None)
            _widen(types, ((name, pa.null()) for name in table.names))
            for rows in batched(part.rows(), _BATCH_ROWS):
                names = dict.fromkeys(name for row in rows for name in row)
                _widen(types, ((name, _type_of([row.get(name) for row in rows])) for name in names))
    if schemas and all(each is not None and each == schemas[0] for each in schemas):
        return schemas[0], set()
    as_json = {name for name, kind in types.items() if kind is None or _has_empty_struct(kind)}
    if as_json:
        log.warning("written as JSON text, as no one type holds their values: %s", ", ".join(sorted(as_json)))
    return pa.schema({name: pa.string() if name in as_json else kind for name, kind in types.items()}), as_json


def _type_of(values: list[Any]) -> pa.DataType | None:
    try:
        array = pa.array(values)
    except _NO_COMMON_TYPE:
        return None
    # Arrow takes True for 1.0 beside a float.
    return None if pa.types.is_floating(array.type) and bool in map(type, values) else array.type


def _widen(types: _Types, more: Iterable[tuple[str, pa.DataType | None]]) -> None:
    for name, kind in more:
        both = types.setdefault(name, kind), kind
        try:
            schemas = [pa.schema({name: each}) for each in both]
            types[name] = pa.unify_schemas(schemas, promote_options="permissive").types[0]
        except _NO_COMMON_TYPE:
            types[name] = None


def _has_empty_struct(kind: pa.DataType) -> bool:
    """Parquet cannot hold `{}`."""
    children = [kind.field(position).type for position in range(kind.num_fields)]
    return any(map(_has_empty_struct, children)) if children else pa.types.is_struct(kind)


def _batches(parts: Sequence[Chosen], schema: pa.Schema, as_json: set[str]) -> Iterator[pa.RecordBatch]:
    for part in parts:
        arrow = part.open().arrow
        if arrow and arrow.schema == schema and not as_json:
            start = 0
            for batch in arrow.batches():
                yield batch.filter(pa.array(map(bool, part.wanted[start : (start := start + len(batch))]), pa.bool_()))
        else:
            for rows in batched(part.rows(), _BATCH_ROWS):
                columns = [_column([row.get(each.name) for row in rows], each, each.name in as_json) for each in schema]
                yield pa.record_batch(columns, schema=schema)


def _column(values: list[Any], field: pa.Field, as_json: bool) -> pa.Array:
    try:
        return pa.array([None if each is None else to_json(each) for each in values] if as_json else values, field.type)
    except _NO_COMMON_TYPE as error:
        raise TableError(f"the column {field.name!r} does not fit one type ({error}): write JSON Lines") from error
