"""Published documents as Parquet, a folder a day. Groups and sources change often, so they stay in the ledger."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from operator import attrgetter
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
from sqlalchemy import Connection

from dedup_assets.store import blobs
from dedup_assets.store.files import Storage
from dedup_assets.store.publishing.parts import PartRow
from dedup_assets.store.sql.bulk import batched_by_weight

SCHEMA = pa.schema(
    {
        "document_id": pa.string(),
        "owner": pa.string(),
        "media_type": pa.string(),
        "title": pa.string(),
        "flags": pa.list_(pa.string()),
        "text": pa.large_string(),
    }
)

_FEW_VALUES = ["owner", "media_type"]
_ROW_GROUP_CHARACTERS = 4_000_000


def row_groups(connection: Connection, rows: list[PartRow]) -> Iterator[pa.Table]:
    """Loads the texts for rows of `parts.documents_in`, and yields a table for each row group."""
    for group in batched_by_weight(rows, attrgetter("length"), len(rows), _ROW_GROUP_CHARACTERS):
        texts = blobs.load_texts(connection, [row.content for row in group])
        records = [
            (row.document_id, row.owner or None, row.media_type, row.title, row.flags.split(), texts[row.content].text)
            for row in group
        ]
        columns = zip(zip(*records, strict=True), SCHEMA.types, strict=True)
        yield pa.Table.from_arrays([_array(values, kind) for values, kind in columns], schema=SCHEMA)


def _array(values: Sequence[Any], kind: pa.DataType) -> pa.Array:
    """Packs strings, or lists of them. `pa.array` would import pandas, which takes a tenth of a small run's time."""
    if pa.types.is_list(kind):
        parts, data, children = values, [], [_array(list(chain.from_iterable(values)), kind.value_type)]
    else:
        parts, children = [(each or "").encode() for each in values], None
        data = [b"".join(parts)]
    valid = np.packbits(np.array([each is not None for each in values], bool), bitorder="little")
    offsets = np.cumsum([0, *map(len, parts)], dtype=np.int64 if kind == pa.large_string() else np.int32)
    return pa.Array.from_buffers(kind, len(values), list(map(pa.py_buffer, (valid, offsets, *data))), children=children)


@contextmanager
def writer(storage: Storage, path: str) -> Iterator[pq.ParquetWriter]:
    options = {"compression": "zstd", "use_dictionary": _FEW_VALUES, "write_statistics": _FEW_VALUES}
    with storage.create(path) as file, pq.ParquetWriter(file, SCHEMA, **options) as opened:
        yield opened


def document_ids_in(storage: Storage, path: str) -> list[str]:
    with storage.open(path) as file:
        # An Arrow thread that still holds a Python file when the interpreter ends aborts the process.
        return pq.ParquetFile(file, pre_buffer=False).read(["document_id"], use_threads=False).column(0).to_pylist()
