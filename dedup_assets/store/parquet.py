"""Published documents as Parquet, a folder a day. Groups and sources change often, so they stay in the ledger."""

from array import array
from collections.abc import Iterator, Sequence, Sized
from contextlib import contextmanager
from itertools import accumulate, chain
from operator import itemgetter
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from sqlalchemy import Connection

from dedup_assets.store import blobs
from dedup_assets.store.files import Storage
from dedup_assets.store.sql.bulk import weighed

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


def tables_of(connection: Connection, rows: list[Any]) -> Iterator[pa.Table]:
    """A row group each, for rows of `parts.documents_in`."""
    for group in weighed(rows, itemgetter(-1), len(rows), _ROW_GROUP_CHARACTERS):
        ids, owners, contents, flags, media_types, titles, _ = zip(*group, strict=True)
        texts = blobs.load_texts(connection, contents)
        words = [each.split() for each in flags]
        columns = [
            *map(_strings, (ids, [owner or None for owner in owners], media_types, titles)),
            pa.Array.from_buffers(
                SCHEMA.field("flags").type,
                len(words),
                [None, _offsets(words, "i")],
                children=[_strings(list(chain.from_iterable(words)))],
            ),
            _strings([texts[each].text for each in contents], large=True),
        ]
        yield pa.Table.from_arrays(columns, schema=SCHEMA)


@contextmanager
def writer(storage: Storage, path: str) -> Iterator[pq.ParquetWriter]:
    options = {"compression": "zstd", "use_dictionary": _FEW_VALUES, "write_statistics": _FEW_VALUES}
    with storage.create(path) as file, pq.ParquetWriter(file, SCHEMA, **options) as opened:
        yield opened


def _strings(values: Sequence[str | None], *, large: bool = False) -> pa.Array:
    """From buffers, because `pa.array` imports pandas, which takes longer than writing most days."""
    encoded = [(value or "").encode() for value in values]
    bits = int("".join("0" if value is None else "1" for value in reversed(values)) or "0", 2)
    present = bits.to_bytes(len(values) // 8 + 1, "little")
    buffers = [pa.py_buffer(present), _offsets(encoded, "q" if large else "i"), pa.py_buffer(b"".join(encoded))]
    return pa.Array.from_buffers(pa.large_string() if large else pa.string(), len(values), buffers)


def _offsets(values: Sequence[Sized], typecode: str) -> pa.Buffer:
    return pa.py_buffer(array(typecode, accumulate(map(len, values), initial=0)))


def document_ids_in(storage: Storage, path: str) -> list[str]:
    with storage.open(path) as file:
        return pq.ParquetFile(file).read(["document_id"]).column(0).to_pylist()
