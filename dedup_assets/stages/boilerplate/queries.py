"""Sources, their boilerplate models, and the position of each document in its source."""

from collections.abc import Collection, Mapping
from typing import NamedTuple

import msgspec
from sqlalchemy import ColumnElement, Connection, select, update

from dedup_assets.store.documents import LIVE
from dedup_assets.store.schema.documents import documents
from dedup_assets.store.schema.intake import contents
from dedup_assets.store.schema.similarity import fingerprints, placements, sources
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.bulk import KEYS, for_keys


class BoilerplateSource(msgspec.Struct):
    """A row of `sources`, without its model. The schema describes the columns."""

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


class SourceDocument(NamedTuple):
    source: int
    position: int
    id: int
    content: int
    length: int
    media_type: str | None
    digest: int | None
    """Of the text that it was fingerprinted on, if it was."""
    published: str | None


_NAMED = sources.c.id.in_(KEYS)
_SOURCES = select(*sources.c[BoilerplateSource.__struct_fields__]).where(_NAMED)
_MODELS = select(sources.c.id, sources.c.model).where(_NAMED, sources.c.model.is_not(None))
_REVISE = update(sources).where(_NAMED).values(revision=sources.c.revision + 1, due=True)
_DOCUMENTS = (
    select(*placements.c["source", "position"], *documents.c["id", "content"], *contents.c["length", "media_type"])
    .add_columns(fingerprints.c.digest, documents.c.published)
    .join_from(sources, placements, placements.c.source == sources.c.id)
    .join(documents, documents.c.id == placements.c.document)
    .join(contents, contents.c.id == documents.c.content)
    .outerjoin(fingerprints, fingerprints.c.document == documents.c.id)
    .where(_NAMED, LIVE)
)
_CONTENT_AND_SOURCE = (
    select(documents.c.id, documents.c.content, placements.c.source)
    .outerjoin_from(documents, placements, placements.c.document == documents.c.id)
    .where(documents.c.id.in_(KEYS))
)


def content_and_source(connection: Connection, ids: Collection[int]) -> dict[int, tuple[int, int | None]]:
    """Returns each document's content and source."""
    return {key: (content, source) for key, content, source in for_keys(connection, _CONTENT_AND_SOURCE, ids)}


def load_sources(connection: Connection, ids: Collection[int]) -> dict[int, BoilerplateSource]:
    return {row.id: BoilerplateSource(*row) for row in for_keys(connection, _SOURCES, ids)}


def save_sources(connection: Connection, changed: Collection[BoilerplateSource]) -> None:
    rows = [msgspec.structs.astuple(source) for source in changed]
    bulk.insert(connection, sources, BoilerplateSource.__struct_fields__, rows, on_conflict="update")


def load_models(connection: Connection, ids: Collection[int | None]) -> dict[int | None, dict[str, int]]:
    """Returns the model of each of these sources that has learned anything."""
    return {key: msgspec.msgpack.decode(model) for key, model in for_keys(connection, _MODELS, set(ids) - {None})}


def save_models(connection: Connection, models: Mapping[int, dict[str, int]], **also: object) -> None:
    """Stores models as a new revision, which makes their sources due. `also` sets further columns."""
    rows = [(msgspec.msgpack.encode(model) if model else None, key) for key, model in models.items()]
    bulk.update(connection, sources, ("model",), rows)
    for_keys(connection, _REVISE.values(also), models)


def documents_in(connection: Connection, ids: Collection[int], *where: ColumnElement[bool]) -> list[SourceDocument]:
    """Returns the live documents of these sources, by source and position."""
    if connection.dialect.name == "postgresql":
        # It guesses that a third of a source lies past any position, and would read every document.
        connection.exec_driver_sql("SET LOCAL enable_hashjoin = off")
    return sorted(map(SourceDocument._make, for_keys(connection, _DOCUMENTS.where(*where), ids)))
