"""Decides which changes a consumer gets, and writes each as a message before anything is sent."""

from typing import Any

from sqlalchemy import Connection

from dedup_assets import ids
from dedup_assets.actions.handoff import queries
from dedup_assets.actions.handoff.queries import Message
from dedup_assets.records import PURGED, State
from dedup_assets.settings import ConsumerSettings
from dedup_assets.store import documents, outbox
from dedup_assets.store.outbox import ENDINGS, ChangeKind, Published
from dedup_assets.store.sql.bulk import batched

BATCH = 200

_OF_NO_USE_TO_PAYABLES = {ChangeKind.SOURCES_CHANGED, ChangeKind.REGROUPED}


def plan(connection: Connection, consumer: ConsumerSettings) -> bool:
    """Takes the next batch of changes. False if there was nothing to take."""
    place = queries.place(connection, consumer.name)
    new_version = place is not None and place.version != consumer.version
    if new_version:
        _repeat_all(connection, consumer)
    cursor = place.cursor if place else 0
    changes = outbox.changes_after(connection, cursor, BATCH)
    queries.add(connection, consumer.name, _messages(connection, consumer, changes))
    queries.save_place(connection, consumer.name, consumer.version, changes[-1].cursor if changes else cursor)
    return new_version or bool(changes)


def _messages(connection: Connection, consumer: ConsumerSettings, changes: list[Any]) -> list[Message]:
    rows = documents.rows(connection, {change.document for change in changes})
    wanted = [key for key, row in rows.items() if consumer.owner in (None, row.owner)]
    earlier = queries.predecessors(connection, consumer.name, wanted, payables=consumer.view == "payables")
    latest = queries.latest(connection, consumer.name, {*rows, *(each.id for old in earlier.values() for each in old)})
    planned = []
    for change in changes:
        row, old = rows[change.document], earlier.get(change.document, [])
        if consumer.owner not in (None, row.owner) or (row.flags.endswith(PURGED) and change.kind not in ENDINGS):
            continue
        last = latest.get(row.id)
        kind: ChangeKind | None = ChangeKind(change.kind)
        if consumer.view == "payables":
            kind = _for_payables(change, row, last, old)
        if kind:
            replaced = last or max((latest[each.id] for each in old if each.id in latest), default=None)
            key = ids.idempotency_key(consumer.name, consumer.version, row.document_id, change.number)
            latest[row.id] = Message(change.cursor, row.id, kind, key, replaced.key if replaced else None)
            planned.append(latest[row.id])
    return planned


def _for_payables(change: Any, document: Any, last: Message | None, predecessors: list[Any]) -> ChangeKind | None:
    """Fails closed: an invoice goes out only if it was fit to be paid at this change, and still is."""
    kind, then = ChangeKind(change.kind), outbox.parse(change.published)
    if then.text_only:
        return None
    # The user has a baseline's invoices already, and so any document that one of them was merged into.
    absorbed = any(each.state == State.MERGED and _adopted(each) for each in predecessors)
    if not (last.kind not in ENDINGS if last else absorbed or _adopted(document)):
        return ChangeKind.ADDED if _fit(then) and _fit(outbox.parse(document.published)) else None
    if kind in ENDINGS:
        return kind
    if not then.payable:
        return ChangeKind.RETIRED if kind == ChangeKind.UPDATED else None
    # Neither may read as leave to pay what is out already.
    if kind == ChangeKind.ADDED or (kind == ChangeKind.RELEASED and last is None):
        return None
    return None if kind in _OF_NO_USE_TO_PAYABLES else kind


def _adopted(document: Any) -> bool:
    return "baseline" in document.flags.split()


def _fit(published: Published) -> bool:
    return published.state == State.LIVE and published.payable and not published.held


def _repeat_all(connection: Connection, consumer: ConsumerSettings) -> None:
    """A consumer's new version gets each document that it has once more, naming the message that it replaces."""
    for batch in batched(queries.documents_told(connection, consumer.name), 5_000):
        standing = [
            each for each in queries.latest(connection, consumer.name, batch).values() if each.kind not in ENDINGS
        ]
        changes = outbox.changes_at(connection, [each.cursor for each in standing])
        rows = documents.rows(connection, batch)
        repeats = [
            last._replace(
                kind=ChangeKind.UPDATED,
                key=ids.idempotency_key(
                    consumer.name, consumer.version, rows[last.document].document_id, changes[last.cursor].number
                ),
                replaces=last.key,
                repeat=True,
            )
            for last in standing
        ]
        queries.add(connection, consumer.name, repeats)
