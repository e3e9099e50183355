"""Cuts the bodies of loaded documents into passages, and tells consumers which have come, gone or moved.

It runs when passages are asked for, and catches up with all that has been loaded since. Changes are written only
once every document is cut, so a passage that passes from one document to another is never removed in between.
"""

from collections.abc import Iterator
from typing import NamedTuple

from sqlalchemy import Connection

from dedup_assets import ids
from dedup_assets.home import Home
from dedup_assets.records import Report
from dedup_assets.settings import Settings
from dedup_assets.stages.boilerplate.bodies import load_bodies
from dedup_assets.stages.passages import queries
from dedup_assets.stages.passages.queries import DueDocument
from dedup_assets.stages.passages.tasks import CuttingTask, cut_documents
from dedup_assets.stages.threads import write_behind
from dedup_assets.store import blobs, schema
from dedup_assets.store.publishing import passages
from dedup_assets.store.publishing.passages import Cut
from dedup_assets.store.sql.bulk import batched, batched_by_weight

VERSION = "1"
"""Raise it when the same body is cut elsewhere, or gives other ids. Indexes then have to embed whatever differs."""

_DOCUMENTS_AT_ONCE = 2_000
_CHARACTERS_AT_ONCE = 12_000_000
_CHANGES_AT_ONCE = 10_000


class _Batch(NamedTuple):
    documents: list[DueDocument]
    stamps: dict[int, str | None]
    cuts: dict[int, list[Cut]]
    """Of the documents whose stamp has changed."""


def version(settings: Settings) -> str:
    return f"{VERSION} {settings.passages.max_characters}"


def is_in_every_run(settings: Settings) -> bool:
    return settings.passages.every_run or any(each.view == "passages" for each in settings.consumers)


def has_work(connection: Connection, settings: Settings, owner: str | None = None) -> bool:
    if passages.cutter(connection) != _cutter(settings):
        return True
    return bool(queries.due(connection, owner) or passages.dirty(connection, owner))


def cut_passages(home: Home, owner: str | None = None) -> Report:
    """Brings one owner's passages up to date, or those of all."""
    report, cutter = Report(), _cutter(home.settings)
    with home.ledger.read() as connection:
        if not has_work(connection, home.settings, owner):
            return report
    with home.ledger.lock("passages"):
        with home.ledger.write() as connection:
            if passages.cutter(connection) != cutter:
                queries.mark_all_due(connection, cutter)
            due = queries.due(connection, owner)
        write_behind(lambda batch: report.update(documents=_save(home, batch)), _batches(home, due))
        with home.ledger.read() as connection:
            dirty = passages.dirty(connection, owner)
        for keys in batched(dirty, _CHANGES_AT_ONCE):
            with home.ledger.write_for(schema.passages.passages, keys) as connection:
                report += passages.publish(connection, keys)
    return report


def _cutter(settings: Settings) -> int:
    return int(ids.digest(version(settings))[:15], 16)


def _batches(home: Home, lengths: dict[int, int]) -> Iterator[_Batch]:
    done = 0
    for keys in batched_by_weight(lengths, lengths.__getitem__, _DOCUMENTS_AT_ONCE, _CHARACTERS_AT_ONCE):
        with home.ledger.read() as connection:
            rows = queries.load(connection, keys)
            stamps, tasks = _plan(connection, home.settings, rows)
        ended: dict[int, list[Cut]] = {row.id: [] for row in rows if not row.published}
        yield _Batch(rows, stamps, ended | cut_documents(home.workers, tasks))
        home.progress("passages", done := done + len(keys), len(lengths))


def _plan(
    connection: Connection, settings: Settings, rows: list[DueDocument]
) -> tuple[dict[int, str | None], list[CuttingTask]]:
    """Returns each document's stamp, and a task for each live one whose stamp has changed."""
    live = [row for row in rows if row.published]
    bodies = {key: body for key, (_, body) in load_bodies(connection, [row.id for row in live]).items()}
    stamps: dict[int, str | None] = dict.fromkeys(row.id for row in rows)
    for row in live:
        stamps[row.id] = ids.digest(version(settings), f"{row.content} {row.reader} {row.normaliser}", bodies[row.id])
    stale = [row for row in live if stamps[row.id] != row.stamp]
    structures = blobs.load_packed(connection, blobs.structures, {row.content for row in stale})
    limit = settings.passages.max_characters
    return stamps, [
        CuttingTask(row.id, row.document_id, row.owner, bodies[row.id], structures.get(row.content), limit)
        for row in stale
    ]


def _save(home: Home, batch: _Batch) -> int:
    """Leaves out the documents that have been changed or purged meanwhile. Returns how many it has cut."""
    with home.ledger.write(each.owner for each in batch.documents) as connection:
        unchanged = {row.id for row in set(queries.load(connection, batch.stamps)).intersection(batch.documents)}
        passages.replace(connection, {key: cuts for key, cuts in batch.cuts.items() if key in unchanged})
        queries.mark_cut(connection, {key: batch.stamps[key] for key in unchanged})
    return sum(bool(batch.cuts.get(key)) for key in unchanged)
