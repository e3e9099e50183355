"""Which Parquet files lag behind the ledger. A day's documents are published in parts of bounded size."""

from collections.abc import Collection
from itertools import starmap
from typing import NamedTuple

from msgspec import Struct
from sqlalchemy import Connection, delete, select

from dedup_assets.store.documents import LIVE
from dedup_assets.store.schema.documents import documents
from dedup_assets.store.schema.intake import contents
from dedup_assets.store.schema.outbox import stale_parts
from dedup_assets.store.sql import bulk

ROWS = 10_000
FOLDER = "published"


class Part(NamedTuple):
    day: str
    part: int

    @classmethod
    def of(cls, day: str, document: int) -> "Part":
        return cls(day, document // ROWS)

    @property
    def path(self) -> str:
        return f"{FOLDER}/day={self.day}/part-{self.part:06}.parquet"


class PartRow(Struct, gc=False):
    """What a Parquet file says of a document, but for its text."""

    document_id: str
    owner: str
    content: int
    flags: str
    media_type: str
    title: str
    length: int


def mark_stale(connection: Connection, parts: Collection[Part]) -> None:
    if parts:
        (since,) = bulk.allocate_ids(connection, stale_parts, 1)
        bulk.insert(
            connection, stale_parts, stale_parts.c.keys(), [(*part, since) for part in parts], on_conflict="update"
        )


def stale(connection: Connection) -> dict[Part, int]:
    return {Part(day, part): since for day, part, since in connection.execute(select(stale_parts))}


def mark_written(connection: Connection, part: Part, since: int) -> None:
    """A part that has changed again meanwhile stays stale."""
    connection.execute(delete(stale_parts).filter_by(day=part.day, part=part.part, since=since))


def documents_in(connection: Connection, part: Part) -> list[PartRow]:
    statement = (
        select(*documents.c[PartRow.__struct_fields__[:4]], *contents.c[PartRow.__struct_fields__[4:]])
        .join(contents, contents.c.id == documents.c.content)
        .where(documents.c.day == part.day, documents.c.id.between(part.part * ROWS, (part.part + 1) * ROWS - 1))
        .where(LIVE, documents.c.published.is_not(None))
        .order_by(documents.c.id)
    )
    return list(starmap(PartRow, connection.execute(statement).all()))
