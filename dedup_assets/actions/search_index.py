"""Brings the full-text index up to date. No run does, so that those who never search pay nothing for it.

It follows the outbox for documents, and the deliveries' row ids for names. Each step is prepared on a snapshot and
written in one short transaction, so it can be stopped at any point, and run beside a pipeline or another like it.
"""

from collections.abc import Collection, Iterator, Mapping
from itertools import takewhile
from typing import Any, NamedTuple
from urllib.parse import unquote

from sqlalchemy import Connection, select

from dedup_assets.home import Home
from dedup_assets.records import PURGED, DocumentState
from dedup_assets.reports.search.results import CHARACTERS_INDEXED
from dedup_assets.store import blobs
from dedup_assets.store.publishing import outbox
from dedup_assets.store.schema.documents import documents
from dedup_assets.store.schema.intake import contents, deliveries
from dedup_assets.store.schema.search import search_names, search_texts
from dedup_assets.store.search import entries
from dedup_assets.store.search.entries import Entry, Position
from dedup_assets.store.sql.bulk import KEYS, batched_by_weight, for_keys
from dedup_assets.text.search.words import VERSION, spaced

_ROWS, _CHARACTERS = 1_000, 1_000_000
"""The most that one step takes, but for one long text."""

_DOCUMENTS = (
    select(*documents.c["id", "owner", "state", "content"], *contents.c["title", "length"])
    .join_from(documents, contents, contents.c.id == documents.c.content)
    .where(documents.c.id.in_(KEYS))
)
_DELIVERIES = (
    select(*deliveries.c["id", "owner", "reason", "source_id", "location", "source_url"], documents.c.published)
    .outerjoin_from(deliveries, documents, documents.c.id == deliveries.c.id)
    .where(deliveries.c.id.in_(KEYS))
)


class _Step(NamedTuple):
    to: Position
    texts: dict[int, Entry | None]
    names: dict[int, Entry | None]
    due: list[int]
    arrived: Collection[int] = ()


def update_index(home: Home) -> None:
    """Indexes all that has come, changed or ended, and begins the index if there is none."""
    most = 0
    for left in update_in_steps(home):
        most = max(most, left)
        home.progress("search index", most - left, most)


def update_in_steps(home: Home) -> Iterator[int]:
    """Yields the backlog before each transaction, and ends when there is none."""
    with home.ledger.read() as connection:
        begun = entries.position(connection).version == VERSION
    if not begun:
        with home.ledger.write() as connection:
            entries.begin(connection, VERSION)
    while True:
        with home.ledger.read() as connection:
            left = entries.backlog(connection, VERSION)
            at = entries.position(connection)
            # Another version has taken the index over.
            if not left or at.version != VERSION:
                return
            step = _next_step(connection, at)
        yield left
        with home.ledger.write() as connection:
            if entries.position(connection) == at and _has_every_arrival(connection, at, step):
                entries.save(connection, search_texts, step.texts)
                entries.save(connection, search_names, step.names)
                entries.clear_due(connection, step.due)
                entries.advance(connection, step.to)


def _has_every_arrival(connection: Connection, at: Position, step: _Step) -> bool:
    """False if another owner's writer has since committed deliveries with lower ids than those of the step."""
    passed = select(deliveries.c.id).where(deliveries.c.id > at.delivery, deliveries.c.id <= step.to.delivery)
    return set(connection.scalars(passed)) <= set(step.arrived)


def _next_step(connection: Connection, at: Position) -> _Step:
    """Names go first, since they are few words and answer for files that have no text."""
    arrivals = select(deliveries.c.id).where(deliveries.c.id > at.delivery).order_by(deliveries.c.id).limit(_ROWS)
    if arrived := connection.scalars(arrivals).all():
        return _Step(at._replace(delivery=arrived[-1]), {}, _names(connection, arrived), [], arrived)
    if due := entries.due(connection, _ROWS):
        rows = _first_documents(connection, due)
        due = [key for key in due if key in rows]
        return _Step(at, _texts(connection, rows), _names(connection, due), due)
    changes = outbox.changes_after(connection, at.change, _ROWS)
    rows = _first_documents(connection, [change.document for change in changes])
    changes = list(takewhile(lambda change: change.document in rows, changes))
    renamed = {delivery for change in changes for delivery in outbox.parse(change.published).changed_deliveries}
    names = _names(connection, renamed | rows.keys())
    return _Step(at._replace(change=changes[-1].cursor), _texts(connection, rows), names, [])


def _first_documents(connection: Connection, ids: list[int]) -> dict[int, Any]:
    """Reads as many of the documents, from the first on, as one step takes. One that has no content is None."""
    rows = dict.fromkeys(ids) | {row.id: row for row in for_keys(connection, _DOCUMENTS, set(ids))}
    return dict(
        next(batched_by_weight(rows.items(), lambda each: each[1].length if each[1] else 0, _ROWS, _CHARACTERS))
    )


def _texts(connection: Connection, rows: Mapping[int, Any]) -> dict[int, Entry | None]:
    live = [row for row in rows.values() if row and row.state == DocumentState.LIVE]
    texts = blobs.load_texts(connection, {row.content for row in live})
    wanted: dict[int, Entry | None] = dict.fromkeys(rows)
    for row in live:
        text = texts[row.content].text[:CHARACTERS_INDEXED] if row.content in texts else ""
        wanted[row.id] = Entry(entries.owner_key(row.owner), spaced(f"{row.title} {text}"))
    return entries.differing(connection, search_texts, wanted)


def _names(connection: Connection, ids: Collection[int]) -> dict[int, Entry | None]:
    wanted: dict[int, Entry | None] = dict.fromkeys(ids)
    for row in for_keys(connection, _DELIVERIES, ids):
        if row.reason != PURGED:
            invoice = outbox.parse(row.published or "{}").invoice or {}
            names = [row.location, row.source_id * (not row.location.endswith(row.source_id))]
            names += [row.source_url != row.location and row.source_url, invoice.get("supplier"), invoice.get("number")]
            wanted[row.id] = Entry(entries.owner_key(row.owner), spaced(unquote(" ".join(filter(None, names)))))
    return entries.differing(connection, search_names, wanted)
