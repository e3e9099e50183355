"""Each consumer's place in the outbox, and the messages that it is owed or has had."""

import time
from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, func, select

from dedup_assets.records import State
from dedup_assets.store.schema.documents import documents
from dedup_assets.store.schema.outbox import changes, consumers, messages
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.bulk import KEYS, for_keys


class Message(NamedTuple):
    cursor: int
    document: int
    kind: str
    key: str
    replaces: str | None
    repeat: bool = False


_OF_CONSUMER = messages.c.consumer == bindparam("consumer")
_ABOUT = select(messages.c.id, *messages.c[Message._fields]).where(messages.c.document.in_(KEYS), _OF_CONSUMER)
_PREDECESSORS = select(
    *documents.c["successor", "id", "state", "flags"],
    select(messages.c.id).where(messages.c.document == documents.c.id, _OF_CONSUMER).exists().label("told"),
    documents.c.invoices.is_not(None).label("invoice"),
).where(documents.c.successor.in_(KEYS))
_UNSENT = select(messages).where(_OF_CONSUMER, messages.c.sent_at.is_(None))


def place(connection: Connection, consumer: str) -> Any:
    """Its row of `consumers`, if it has one."""
    return connection.execute(select(consumers).filter_by(name=consumer)).first()


def save_place(connection: Connection, consumer: str, version: str, cursor: int) -> None:
    bulk.insert(
        connection, consumers, ("name", "version", "cursor"), [(consumer, version, cursor)], on_conflict="update"
    )


def save_problem(connection: Connection, consumer: str, problem: str | None) -> None:
    bulk.update(connection, consumers, ("problem",), [(problem, consumer)])


def latest(connection: Connection, consumer: str, ids: Collection[int]) -> dict[int, Message]:
    """The last message about each of these documents."""
    rows = sorted(for_keys(connection, _ABOUT, ids, consumer=consumer), key=lambda row: row.id)
    return {row.document: Message(*row[1:]) for row in rows}


def documents_told(connection: Connection, consumer: str) -> list[int]:
    statement = select(messages.c.document).filter_by(consumer=consumer).distinct().order_by(messages.c.document)
    return list(connection.scalars(statement))


def predecessors(
    connection: Connection, consumer: str, ids: Collection[int], *, payables: bool
) -> dict[int, list[Any]]:
    """The documents that were merged into each of these or superseded by it, and those that went into them.

    A line of revisions can be years long. It is followed only through those that the consumer has missed.
    """

    def leads_on(row: Any) -> bool:
        return row.state != State.SUPERSEDED or (not row.told and (row.invoice or not payables))

    found: dict[int, list[Any]] = {}
    heirs = {each: each for each in ids}
    generation: Collection[int] = ids
    while generation:
        rows = for_keys(connection, _PREDECESSORS, generation, consumer=consumer)
        generation = [row.id for row in rows if row.id not in heirs and leads_on(row)]
        for row in rows:
            found.setdefault(heirs[row.successor], []).append(row)
            heirs.setdefault(row.id, heirs[row.successor])
    return found


def add(connection: Connection, consumer: str, planned: Sequence[Message]) -> None:
    ids = bulk.allocate(connection, messages, len(planned))
    rows = [(row_id, consumer, *message) for row_id, message in zip(ids, planned, strict=True)]
    bulk.insert(connection, messages, ("id", "consumer", *Message._fields), rows)


def unsent(connection: Connection, consumer: str, after: int, limit: int) -> list[Any]:
    statement = _UNSENT.where(messages.c.id > after).order_by(messages.c.id).limit(limit)
    return list(connection.execute(statement, {"consumer": consumer}))


def after_cursor(connection: Connection, consumer: str, cursor: int, limit: int, owner: str | None) -> list[Any]:
    statement = select(messages).where(messages.c.consumer == consumer, messages.c.cursor > cursor)
    if owner is not None:
        statement = statement.join(documents, documents.c.id == messages.c.document).where(documents.c.owner == owner)
    return list(connection.execute(statement.order_by(messages.c.cursor).limit(limit)))


def save_sent(connection: Connection, message: int) -> None:
    bulk.update(connection, messages, ("sent_at",), [(time.time(), message)])


def save_failure(connection: Connection, message: int, attempts: int, retry_at: float) -> None:
    bulk.update(connection, messages, ("attempts", "retry_at"), [(attempts, retry_at, message)])


def waiting(connection: Connection, consumer: str) -> int:
    """Unsent messages, and changes that have not been looked at for this consumer."""
    stored = place(connection, consumer)
    planned = connection.scalar(select(func.count()).select_from(_UNSENT.subquery()), {"consumer": consumer})
    unplanned = connection.scalar(select(func.count()).where(changes.c.cursor > (stored.cursor if stored else 0)))
    return (planned or 0) + (unplanned or 0)
