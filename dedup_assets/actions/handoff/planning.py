"""Decides which changes of the outbox a consumer gets, and stores each as a message before anything is sent."""

from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, func, select

from dedup_assets import ids
from dedup_assets.records import PURGED, DocumentState
from dedup_assets.settings import ConsumerSettings
from dedup_assets.store.documents import StoredDocument, rows
from dedup_assets.store.publishing import outbox
from dedup_assets.store.publishing.outbox import ENDINGS, ChangeKind, Published
from dedup_assets.store.schema.documents import documents
from dedup_assets.store.schema.outbox import changes, consumers, messages
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.bulk import KEYS, for_keys

BATCH = 200


class PlannedMessage(NamedTuple):
    cursor: int
    document: int
    kind: str
    key: str
    replaces: str | None
    repeat: bool = False


_OF_CONSUMER = messages.c.consumer == bindparam("consumer")
_ABOUT = select(*messages.c[PlannedMessage._fields]).where(messages.c.document.in_(KEYS), _OF_CONSUMER)
_PREDECESSORS = select(
    *documents.c["successor", "id", "state", "flags"],
    select(messages.c.id).where(messages.c.document == documents.c.id, _OF_CONSUMER).exists().label("told"),
    documents.c.invoices.is_not(None).label("invoice"),
).where(documents.c.successor.in_(KEYS))
_LAST_ENDING = (
    select(changes.c.document, func.max(changes.c.cursor))
    .where(changes.c.document.in_(KEYS), changes.c.kind.in_(ENDINGS))
    .group_by(changes.c.document)
)


def offset_of(connection: Connection, consumer: ConsumerSettings) -> tuple[int, bool]:
    """Returns the last change that was planned for a consumer, and whether it has had another version since."""
    row = connection.execute(select(consumers).filter_by(name=consumer.name)).first()
    return (row.cursor, row.version != consumer.version) if row else (0, False)


def save_offset(connection: Connection, consumer: ConsumerSettings, cursor: int) -> None:
    offset = consumer.name, consumer.version, cursor
    bulk.insert(connection, consumers, ("name", "version", "cursor"), [offset], on_conflict="update")


def plan(connection: Connection, consumer: ConsumerSettings) -> bool:
    """Turns the next batch of changes into messages. False if there was nothing to take."""
    cursor, new_version = offset_of(connection, consumer)
    if new_version:
        _repeat_all(connection, consumer)
    batch = outbox.changes_after(connection, cursor, BATCH)
    _store(connection, consumer, _messages_for(connection, consumer, batch))
    save_offset(connection, consumer, batch[-1].cursor if batch else cursor)
    return new_version or bool(batch)


def predecessors(connection: Connection, consumer: ConsumerSettings, keys: Collection[int]) -> dict[int, list[Any]]:
    """Returns the documents that were merged into each of these or superseded by it, and those that went into them.

    A line of revisions can be years long. It is followed only through those that the consumer has missed.
    """
    found: dict[int, list[Any]] = {key: [] for key in keys}
    successor_of = {key: key for key in keys}
    while generation := for_keys(connection, _PREDECESSORS, keys, consumer=consumer.name):
        missed = {row.id for row in generation if not row.told and (row.invoice or consumer.view != "payables")}
        keys = (missed | {row.id for row in generation if row.state != DocumentState.SUPERSEDED}) - successor_of.keys()
        for row in generation:
            found[successor_of[row.successor]].append(row)
            successor_of.setdefault(row.id, successor_of[row.successor])
    return found


def _messages_for(connection: Connection, consumer: ConsumerSettings, batch: list[Any]) -> list[PlannedMessage]:
    changed = rows(connection, {change.document for change in batch})
    wanted = [row.id for row in changed.values() if consumer.owner in (None, row.owner)]
    earlier = predecessors(connection, consumer, wanted)
    about = {*earlier, *(each.id for old in earlier.values() for each in old)}
    told = for_keys(connection, _ABOUT.order_by(messages.c.id), about, consumer=consumer.name)
    latest = {row.document: PlannedMessage(*row) for row in told}
    ended = dict(for_keys(connection, _LAST_ENDING, wanted)) if consumer.view == "payables" else {}
    planned = []
    for change in batch:
        row, old = changed[change.document], earlier.get(change.document)
        if old is None or (row.flags.endswith(PURGED) and change.kind not in ENDINGS):
            continue
        last = latest.get(row.id)
        # A document that has ended and come back since is added once, by its return.
        if last is None and change.cursor < ended.get(row.id, 0) and "baseline" not in row.flags.split():
            continue
        if kind := _kind_for_payables(change, row, last, old) if consumer.view == "payables" else change.kind:
            replaced = last or max((latest[each.id] for each in old if each.id in latest), default=None)
            key = ids.idempotency_key(consumer.name, consumer.version, row.document_id, change.number)
            latest[row.id] = PlannedMessage(change.cursor, row.id, kind, key, replaced.key if replaced else None)
            planned.append(latest[row.id])
    return planned


def _kind_for_payables(change: Any, row: StoredDocument, last: PlannedMessage | None, old: list[Any]) -> str | None:
    """Returns what payables hear of a change. An invoice goes out only if it was fit to be paid then, and still is."""
    kind, then = change.kind, outbox.parse(change.published)
    if then.text_only:
        return None
    # The user has a baseline's invoices already, and so any document that one of them was merged into.
    adopted = any(
        "baseline" in each.flags.split() for each in [row, *(p for p in old if p.state == DocumentState.MERGED)]
    )
    if adopted:
        return _kind_for_history(kind, last)
    if last is None or last.kind in ENDINGS:
        return ChangeKind.ADDED if _may_be_paid(then) and _may_be_paid(outbox.parse(row.published or "")) else None
    if kind in ENDINGS:
        return kind
    if not then.payable:
        return ChangeKind.RETIRED if kind == ChangeKind.UPDATED else None
    # Neither may read as leave to pay what is out already, and was never stopped.
    if kind == ChangeKind.ADDED or (kind == ChangeKind.RELEASED and last.kind == ChangeKind.ADDED):
        return None
    return None if kind in (ChangeKind.SOURCES_CHANGED, ChangeKind.REGROUPED) else kind


def _kind_for_history(kind: str, last: PlannedMessage | None) -> str | None:
    """Of an invoice that is paid, payables hear only what stops a posting. All else could read as leave to pay."""
    if last and last.kind in ENDINGS:
        return None
    return kind if kind in ENDINGS or (kind == ChangeKind.HELD and last) else None


def _may_be_paid(published: Published) -> bool:
    return published.state == DocumentState.LIVE and published.payable and not published.held


def _repeat_all(connection: Connection, consumer: ConsumerSettings) -> None:
    """Gives a consumer's new version each document that it has once more, naming the message that this replaces."""
    latest = select(func.max(messages.c.id)).filter_by(consumer=consumer.name).group_by(messages.c.document)
    statement = (
        select(*messages.c["cursor", "document", "key"], documents.c.document_id, changes.c.number)
        .where(documents.c.id == messages.c.document, changes.c.cursor == messages.c.cursor)
        .where(messages.c.id.in_(latest.correlate(None)), messages.c.kind.not_in(ENDINGS))
    )
    for batch in connection.execute(statement.order_by(messages.c.document)).partitions(5_000):
        repeats = []
        for last in batch:
            key = ids.idempotency_key(consumer.name, consumer.version, last.document_id, last.number)
            repeats.append(PlannedMessage(last.cursor, last.document, ChangeKind.UPDATED, key, last.key, repeat=True))
        _store(connection, consumer, repeats)


def _store(connection: Connection, consumer: ConsumerSettings, planned: list[PlannedMessage]) -> None:
    keys = bulk.allocate_ids(connection, messages, len(planned))
    values = [(key, consumer.name, *message) for key, message in zip(keys, planned, strict=True)]
    bulk.insert(connection, messages, ("id", "consumer", *PlannedMessage._fields), values)
