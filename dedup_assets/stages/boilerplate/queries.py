"""Sources, the documents placed in them, and their boilerplate models."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import msgspec
from sqlalchemy import Connection, Executable, bindparam, delete, select, text

from dedup_assets.records import NO_OWNER, State
from dedup_assets.store.schema.documents import documents
from dedup_assets.store.schema.intake import contents, deliveries
from dedup_assets.store.schema.similarity import fingerprints, placements, sources
from dedup_assets.store.sql import bulk

_MODEL = msgspec.msgpack.Decoder(dict[str, int])


class Source(msgspec.Struct):
    """A row of `sources`, without its model."""

    id: int
    owner: str
    name: str
    learner: str
    placed: int = 0
    learned: int = 0
    due: bool = False
    revision: int = 0
    swept: int = 0
    sweep_all_at: int | None = None


class Arrival(NamedTuple):
    """A document, with what its first delivery says of its source."""

    id: int
    owner: str
    feed: str
    location: str
    source_url: str | None
    normaliser: str | None
    placed_under: str | None


class Placed(NamedTuple):
    source: int
    position: int
    id: int
    content: int
    length: int
    media_type: str | None
    digest: int | None
    """Of the text that it was fingerprinted on, if it was."""
    published: str | None


_ARRIVALS = (
    select(documents.c.id, documents.c.owner, *deliveries.c["feed", "location", "source_url"])
    .add_columns(contents.c.normaliser, placements.c.version)
    .join_from(documents, deliveries, deliveries.c.id == documents.c.id)
    .join(contents, contents.c.id == documents.c.content)
    .outerjoin(placements, placements.c.document == documents.c.id)
    .where(documents.c.id.in_(bulk.KEYS), documents.c.owner != NO_OWNER)
    .order_by(documents.c.id)
)
_SOURCES = select(*sources.c[Source.__struct_fields__]).where(sources.c.id.in_(bulk.KEYS))
_MODELS = select(sources.c.id, sources.c.model).where(sources.c.id.in_(bulk.KEYS), sources.c.model.is_not(None))
_PLACED = (
    select(*placements.c["source", "position"], *documents.c["id", "content"], *contents.c["length", "media_type"])
    .add_columns(fingerprints.c.digest, documents.c.published)
    .join_from(sources, placements, placements.c.source == sources.c.id)
    .join(documents, documents.c.id == placements.c.document)
    .join(contents, contents.c.id == documents.c.content)
    .outerjoin(fingerprints, fingerprints.c.document == documents.c.id)
    .where(sources.c.id.in_(bulk.KEYS), documents.c.state == State.LIVE.value)
)
_UNLEARNED = _PLACED.where(placements.c.position > sources.c.learned - bindparam("before"))
_LATEST = _PLACED.where(
    placements.c.position > sources.c.placed - bindparam("count"),
    fingerprints.c.digest.is_not(None) | documents.c.published.is_not(None),
)
_WHEREABOUTS = (
    select(documents.c.id, documents.c.content, placements.c.source)
    .outerjoin_from(documents, placements, placements.c.document == documents.c.id)
    .where(documents.c.id.in_(bulk.KEYS))
)


def arrivals(connection: Connection, ids: Collection[int]) -> list[Arrival]:
    """Ownerless documents are left out: they belong to no source."""
    return list(map(Arrival._make, bulk.for_keys(connection, _ARRIVALS, ids)))


def whereabouts(connection: Connection, ids: Collection[int]) -> dict[int, tuple[int, int | None]]:
    """Each document's content and source."""
    return {key: (content, source) for key, content, source in bulk.for_keys(connection, _WHEREABOUTS, ids)}


def place(connection: Connection, rows: Sequence[tuple[int, int, int, str]]) -> None:
    bulk.insert(connection, placements, ("document", "source", "position", "version"), rows, on_conflict="update")


def load_sources(connection: Connection, ids: Collection[int]) -> dict[int, Source]:
    return {row.id: Source(*row) for row in bulk.for_keys(connection, _SOURCES, ids)}


def save_sources(connection: Connection, changed: Collection[Source]) -> None:
    rows = [msgspec.structs.astuple(source) for source in changed]
    bulk.insert(connection, sources, Source.__struct_fields__, rows, on_conflict="update")


def due_sources(connection: Connection) -> list[int]:
    return list(connection.scalars(select(sources.c.id).where(text("due"))))


def load_models(connection: Connection, ids: Collection[int | None]) -> dict[int | None, dict[str, int]]:
    """Sources that have learned nothing are left out."""
    return {key: _MODEL.decode(model) for key, model in bulk.for_keys(connection, _MODELS, set(ids) - {None})}


def save_models(connection: Connection, models: dict[int, dict[str, int]]) -> None:
    rows = [(msgspec.msgpack.encode(model) if model else None, key) for key, model in models.items()]
    bulk.update(connection, sources, ("model",), rows)


def unlearned(connection: Connection, ids: Collection[int], before: int) -> list[Placed]:
    """The live documents that these sources have not learned from, and those of the `before` positions ahead."""
    return _placed(connection, _UNLEARNED, ids, before=before)


def latest_in_use(connection: Connection, ids: Collection[int], count: int) -> list[Placed]:
    """The live documents in each source's last `count` positions that have been fingerprinted or published."""
    return _placed(connection, _LATEST, ids, count=count)


def _placed(connection: Connection, statement: Executable, ids: Collection[int], **values: int) -> list[Placed]:
    if connection.dialect.name == "postgresql":
        # It guesses that a third of a source lies past any position, and would read every document.
        connection.exec_driver_sql("SET LOCAL enable_hashjoin = off")
    return sorted(map(Placed._make, bulk.for_keys(connection, statement, ids, **values)))


def erase_placements(connection: Connection, ids: Collection[int]) -> None:
    """A source that has no documents left goes with them, since its name can be a host that only they had."""
    held = {source for _, source in whereabouts(connection, ids).values()} - {None}
    bulk.for_keys(connection, delete(placements).where(placements.c.document.in_(bulk.KEYS)), ids)
    in_use = select(placements.c.document).where(placements.c.source == sources.c.id).exists()
    bulk.for_keys(connection, delete(sources).where(sources.c.id.in_(bulk.KEYS), ~in_use), held)
