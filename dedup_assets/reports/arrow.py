"""Records as Arrow and Parquet. The schema follows from the record's type, so an empty table has it too."""

from collections.abc import Iterable, Iterator
from datetime import date, datetime
from typing import IO, Any

import msgspec
import pyarrow as pa
import pyarrow.parquet as pq
from msgspec import Struct, inspect

from dedup_assets.invoices.invoice import Details
from dedup_assets.stages.threads import write_behind
from dedup_assets.store.sql.bulk import batched_by_weight

_ROW_GROUP_PAGES = 2_000
_ROW_GROUP_BYTES = 32 << 20

_SCALARS = {
    inspect.IntType: pa.int64(),
    inspect.FloatType: pa.float64(),
    inspect.BoolType: pa.bool_(),
    inspect.DateType: pa.date32(),
    inspect.DateTimeType: pa.timestamp("us", "UTC"),
}


def to_table(record: type[Struct], pages: Iterable[list[Any]]) -> pa.Table:
    """Collects all pages in memory."""
    schema = pa.schema(_arrow_type(inspect.type_info(record)))
    return pa.Table.from_batches(_batches(schema, pages), schema)


def write_parquet(record: type[Struct], pages: Iterable[list[Any]], file: IO[bytes]) -> None:
    """Streams pages into a file, and compresses each row group while the next is read."""
    schema = pa.schema(_arrow_type(inspect.type_info(record)))
    groups = batched_by_weight(_batches(schema, pages), lambda batch: batch.nbytes, _ROW_GROUP_PAGES, _ROW_GROUP_BYTES)
    with pq.ParquetWriter(file, schema, compression="zstd") as writer:
        write_behind(writer.write_table, map(pa.Table.from_batches, groups))


def _arrow_type(kind: inspect.Type) -> pa.DataType:
    match kind:
        case inspect.UnionType(types=(only, inspect.NoneType())):
            return _arrow_type(only)
        case inspect.CollectionType(item_type=item) | inspect.TupleType(item_types=(item, *_)):
            return pa.list_(_arrow_type(item))
        case inspect.StructType(fields=fields):
            return pa.struct(
                {each.name: _invoice_type() if each.name == "invoice" else _arrow_type(each.type) for each in fields}
            )
    return _SCALARS.get(type(kind), pa.string())


def _invoice_type() -> pa.DataType:
    """An invoice's record without the places of its fields. Its dates are text, as they are in the record."""
    texts = dict.fromkeys(("supplier", "vendor_id", "number", "issued_on", "currency", "kind"), pa.string())
    totals = dict.fromkeys(("total_minor", "signed_total_minor"), pa.int64())
    details = {each.name: each.type for each in _arrow_type(inspect.type_info(Details))}
    return pa.struct(texts | totals | details | {"due_on": pa.string()})


def _batches(schema: pa.Schema, pages: Iterable[list[Any]]) -> Iterator[pa.RecordBatch]:
    for page in filter(None, pages):
        rows = msgspec.to_builtins(page, builtin_types=(date, datetime))
        for row in rows:
            # A row is a delivery, or a document or change that holds some. Their metadata has no fixed shape.
            for delivery in [row] if "metadata" in row else (row.get("document") or row).get("sources", ()):
                delivery["metadata"] = msgspec.json.encode(delivery["metadata"]).decode()
        yield pa.RecordBatch.from_pylist(rows, schema)
