"""Erases what boilerplate and grouping have derived from documents, for a purge."""

import secrets
import shutil
from collections.abc import Collection
from pathlib import Path

from sqlalchemy import Connection, Text, cast, delete, select, update

from dedup_assets.stages.boilerplate.bodies import PackedTexts
from dedup_assets.stages.boilerplate.queries import content_and_source, load_models, save_models
from dedup_assets.stages.near_duplicate_groups import queries
from dedup_assets.store.schema.similarity import placements, segments, sources
from dedup_assets.store.sql.bulk import KEYS, batched, for_keys
from dedup_assets.text.boilerplate import content_paragraphs, sentences

INDEX_FOLDER, SAMPLES_FOLDER = "bands", "samples"


def erase_derived(connection: Connection, ids: Collection[int]) -> None:
    """Call it in the purge's transaction, before the documents' texts go, and `delete_index_files` after."""
    queries.save_groups(connection, queries.load(connection, ids), {}, keep=())
    queries.remove_fingerprints(connection, ids)
    # New names make every copy of the index, on any machine, out of date.
    connection.execute(update(segments).values(token=secrets.token_hex(12) + cast(segments.c.first, Text)))
    _erase_from_sources(connection, ids)


def delete_index_files(cache: Path) -> None:
    """Deletes this machine's index files. Another machine deletes its own at its next search."""
    for folder in (INDEX_FOLDER, SAMPLES_FOLDER, "unfinished"):
        shutil.rmtree(cache / folder, ignore_errors=True)


def _erase_from_sources(connection: Connection, ids: Collection[int]) -> None:
    """The documents' words leave their sources' models, and are learned again if enough others hold them."""
    places = content_and_source(connection, ids).values()
    models = load_models(connection, {source for _, source in places})
    shrunk: dict[int, dict[str, int]] = {}
    for batch in batched([(content, source) for content, source in places if source and source in models], 200):
        for (_, source), (text, _) in zip(batch, PackedTexts.load(connection, batch), strict=True):
            paragraphs = {*text.paragraphs(), *content_paragraphs(text)}
            for learned in models[source].keys() & paragraphs.union(*map(sentences, paragraphs)):
                del shrunk.setdefault(source, models[source])[learned]
    save_models(connection, shrunk, learned=0)
    for_keys(connection, delete(placements).where(placements.c.document.in_(KEYS)), ids)
    # A source without documents goes too, since its name can be a host that only they had.
    in_use = select(placements.c.document).where(placements.c.source == sources.c.id).exists()
    for_keys(connection, delete(sources).where(sources.c.id.in_(KEYS), ~in_use), {source for _, source in places})
