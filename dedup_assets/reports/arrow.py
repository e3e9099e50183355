"""Records as Arrow and Parquet. The schema follows from the record's type, so an empty table has it too."""

from collections.abc import Callable, Iterable, Iterator
from operator import attrgetter
from typing import IO, Any, NamedTuple

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq
from msgspec import Struct, inspect

_ROW_GROUP_BYTES = 32 << 20

_SCALARS: dict[type, pa.DataType] = {
    inspect.StrType: pa.string(),
    inspect.EnumType: pa.string(),
    inspect.LiteralType: pa.string(),
    inspect.IntType: pa.int64(),
    inspect.FloatType: pa.float64(),
    inspect.BoolType: pa.bool_(),
    inspect.DateType: pa.date32(),
    inspect.DateTimeType: pa.timestamp("us", "UTC"),
}
_INVOICE = pa.struct(
    dict.fromkeys(("supplier", "vendor_id", "number", "issued_on", "currency", "kind"), pa.string())
    | {"total_minor": pa.int64()}
)


class _Column(NamedTuple):
    type: pa.DataType
    convert: Callable[[Any], Any] | None = None
    """None where Arrow takes the values as they are."""

    def values(self, values: Iterable[Any]) -> list[Any]:
        convert = self.convert
        return [None if value is None else convert(value) for value in values] if convert else list(values)


def table(record: type[Struct], pages: Iterable[list[Any]]) -> pa.Table:
    columns = _columns(inspect.type_info(record))
    return pa.Table.from_batches(_batches(columns, pages), _schema(columns))


def write_parquet(record: type[Struct], pages: Iterable[list[Any]], file: IO[bytes]) -> None:
    columns = _columns(inspect.type_info(record))
    with pq.ParquetWriter(file, _schema(columns), compression="zstd") as writer:
        group, size = [], 0
        for batch in _batches(columns, pages):
            group.append(batch)
            size += batch.nbytes
            if size >= _ROW_GROUP_BYTES:
                writer.write_table(pa.Table.from_batches(group))
                group, size = [], 0
        if group:
            writer.write_table(pa.Table.from_batches(group))


def _batches(columns: dict[str, _Column], pages: Iterable[list[Any]]) -> Iterator[pa.RecordBatch]:
    schema = _schema(columns)
    for page in filter(None, pages):
        values = [column.values(map(attrgetter(name), page)) for name, column in columns.items()]
        yield pa.record_batch(values, schema=schema)


def _schema(columns: dict[str, _Column]) -> pa.Schema:
    return pa.schema({name: column.type for name, column in columns.items()})


def _columns(record: Any) -> dict[str, _Column]:
    return {each.name: _Column(_INVOICE) if each.name == "invoice" else _column(each.type) for each in record.fields}


def _column(kind: Any) -> _Column:
    match kind:
        case inspect.UnionType(types=(only, inspect.NoneType()) | (inspect.NoneType(), only)):
            return _column(only)
        case inspect.ListType(item_type=item) | inspect.VarTupleType(item_type=item):
            return _list_of(_column(item))
        case inspect.TupleType(item_types=items):
            return _list_of(_column(items[0]))
        case inspect.StructType():
            return _struct_of(_columns(kind))
    if type(kind) in _SCALARS:
        return _Column(_SCALARS[type(kind)])
    return _Column(pa.string(), lambda value: msgspec.json.encode(value).decode())


def _struct_of(fields: dict[str, _Column]) -> _Column:
    converted = [(name, each.convert) for name, each in fields.items() if each.convert]

    def convert(record: Struct) -> dict[str, Any]:
        values = msgspec.structs.asdict(record)
        for name, convert_field in converted:
            if values[name] is not None:
                values[name] = convert_field(values[name])
        return values

    return _Column(pa.struct(_schema(fields)), convert)


def _list_of(item: _Column) -> _Column:
    return _Column(pa.list_(item.type), item.values if item.convert else None)
