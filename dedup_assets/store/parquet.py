"""Published documents as Parquet, a folder a day. Groups and sources change often, so they stay in the ledger."""

from collections.abc import Iterator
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

_ROW_GROUP_CHARACTERS = 8_000_000


def write_part(connection: Connection, storage: Storage, part: parts.Part) -> None:
    rows = parts.documents_in(connection, part)
    if not rows:
        storage.remove(part.path)
        return
    with (
        storage.create(part.path) as file,
        pq.ParquetWriter(file, SCHEMA, compression="zstd", use_dictionary=["owner", "media_type"]) as writer,
    ):
        for group in _row_groups(rows):
            ids, owners, contents, flags, media_types, titles, _ = zip(*group, strict=True)
            texts = blobs.load_texts(connection, contents)
            columns = [ids, [owner or None for owner in owners], media_types, titles, list(map(str.split, flags))]
            writer.write_table(pa.table([*columns, [texts[each].text for each in contents]], schema=SCHEMA))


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
