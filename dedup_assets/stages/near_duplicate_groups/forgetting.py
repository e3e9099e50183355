"""Erases what boilerplate and grouping have derived from documents, for a purge."""

import shutil
from collections.abc import Collection
from pathlib import Path

from sqlalchemy import Connection

from dedup_assets.stages.boilerplate import queries as boilerplate
from dedup_assets.stages.boilerplate.bodies import texts_and_models
from dedup_assets.stages.near_duplicate_groups import fingerprints, queries
from dedup_assets.store.sql import bulk

INDEX_FOLDER = "bands"


def forget(connection: Connection, documents: Collection[int]) -> None:
    """Call it in the purge's transaction, before the documents and their texts go, and `forget_index` after.

    Members of an erased principal are grouped anew by the next run. A paragraph that an erased document held
    leaves its source's model, and comes back if enough other documents hold it too.
    """
    erased = set(documents)
    principals = {each.principal for each in queries.load(connection, erased) if each.principal is not None}
    orphans = [key for key, _ in queries.members(connection, principals & erased) if key not in erased]
    queries.move(connection, [(None, None, key) for key in (*orphans, *erased)])
    queries.send_back(connection, orphans)
    queries.settle_principals(connection, principals - erased)
    _unlearn(connection, erased)
    boilerplate.erase_placements(connection, erased)
    fingerprints.remove(connection, erased)
    fingerprints.rename_segments(connection)


def forget_index(cache: Path) -> None:
    """Deletes this machine's index files. Another machine deletes its own at its next search."""
    for folder in (INDEX_FOLDER, "unfinished"):
        shutil.rmtree(cache / folder, ignore_errors=True)


def _unlearn(connection: Connection, documents: Collection[int]) -> None:
    places = boilerplate.whereabouts(connection, documents).values()
    models = boilerplate.load_models(connection, {source for _, source in places})
    shrunk: dict[int, dict[str, int]] = {}
    for batch in bulk.batched([(content, source) for content, source in places if source in models and source], 200):
        for (_, source), (text, _) in zip(batch, texts_and_models(connection, batch), strict=True):
            for paragraph in models[source].keys() & text.paragraphs():
                del shrunk.setdefault(source, models[source])[paragraph]
    boilerplate.save_models(connection, shrunk)
    sources = boilerplate.load_sources(connection, shrunk).values()
    for each in sources:
        each.learned, each.revision, each.due = 0, each.revision + 1, True
    boilerplate.save_sources(connection, sources)
