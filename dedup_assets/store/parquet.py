"""Published documents as Parquet, a folder a day. Groups and sources change often, so they stay in the ledger."""

from array import array
from collections.abc import Iterator, Sequence, Sized
from itertools import accumulate, chain
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq
from sqlalchemy import Connection

from dedup_assets.store import blobs, parts
from dedup_assets.store.files import Storage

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
_ROW_GROUP_CHARACTERS = 8_000_000


def write_part(connection: Connection, storage: Storage, part: parts.Part) -> None:
    rows = parts.documents_in(connection, part)
    if not rows:
        storage.remove(part.path)
        return
    with (
        storage.create(part.path) as file,
        pq.ParquetWriter(
            file, SCHEMA, compression="zstd", use_dictionary=_FEW_VALUES, write_statistics=_FEW_VALUES
        ) as writer,
    ):
        for group in _row_groups(rows):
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
            writer.write_table(pa.Table.from_arrays(columns, schema=SCHEMA))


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


def _row_groups(rows: list[Any]) -> Iterator[list[Any]]:
    start = size = 0
    for end, row in enumerate(rows, 1):
        size += row.length
        if size >= _ROW_GROUP_CHARACTERS or end == len(rows):
            yield rows[start:end]
            start, size = end, 0
