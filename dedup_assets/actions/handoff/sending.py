"""Sends each consumer its messages, and notes each once it has been acknowledged."""

import time
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, ExitStack
from typing import Any

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Connection

from dedup_assets import ids
from dedup_assets.actions.handoff import queries
from dedup_assets.actions.handoff.planning import BATCH, plan
from dedup_assets.actions.handoff.receivers import Receiver, open_receiver
from dedup_assets.errors import DedupError
from dedup_assets.feeds import redact_text
from dedup_assets.home import Home
from dedup_assets.records import EXPORTED_PAYABLES
from dedup_assets.reports.changes import Change, ChangeReader
from dedup_assets.reports.views import PAGE
from dedup_assets.settings import ConsumerSettings
from dedup_assets.stages.pauses import pause_after
from dedup_assets.stages.threads import side_by_side
from dedup_assets.store import outbox
from dedup_assets.store.outbox import ChangeKind

_MOST_REFUSALS = 10
"""So many new messages refused in a row mean that the consumer is down."""

_EXPORTED_PAYABLES = ConsumerSettings(name=EXPORTED_PAYABLES, kind="python", target="", view="payables")


class Outcome(Struct):
    consumer: str
    sent: int = 0
    waiting: int = 0
    problem: str | None = None


def hand_off(home: Home) -> list[Outcome]:
    """A consumer that is down loses nothing and holds up no other. Its problem is reported, not raised."""
    return side_by_side(lambda consumer: _serve(home, consumer), home.settings.consumers)


def backlog(home: Home) -> dict[str, int]:
    """For each consumer, the changes that it may be owed; a new version counts as one."""
    with home.ledger.read() as connection:
        return {consumer.name: _owed(connection, consumer) for consumer in home.settings.consumers}


def payable_pages(home: Home, after: int = 0, owner: str | None = None, size: int = PAGE) -> Iterator[list[Change]]:
    """What a consumer of payables would be sent, for one that asks by cursor instead."""
    while _plan(home, _EXPORTED_PAYABLES):
        pass
    reader = ChangeReader(home)
    while True:
        with home.ledger.read() as connection:
            page = _as_changes(
                reader, connection, queries.after_cursor(connection, _EXPORTED_PAYABLES.name, after, size, owner)
            )
        if not page:
            return
        yield page
        after = page[-1].cursor


def consumer_lock(home: Home, consumer: ConsumerSettings) -> AbstractContextManager[object]:
    """Held by whoever writes to this consumer."""
    return home.ledger.lock(f"consumer-{ids.digest(consumer.name)}")


def _owed(connection: Connection, consumer: ConsumerSettings) -> int:
    place = queries.place(connection, consumer.name)
    return queries.waiting(connection, consumer.name) + (place is not None and place.version != consumer.version)


def _plan(home: Home, consumer: ConsumerSettings) -> bool:
    with home.ledger.write() as connection:
        return plan(connection, consumer)


def _serve(home: Home, consumer: ConsumerSettings) -> Outcome:
    outcome = Outcome(consumer.name)
    with consumer_lock(home, consumer), ExitStack() as stack:
        try:
            receiver = stack.enter_context(open_receiver(home, consumer))
        except DedupError as error:
            outcome.problem = str(error)
        else:
            _send_all(home, consumer, receiver, outcome)
        with home.ledger.write() as connection:
            queries.save_problem(connection, consumer.name, outcome.problem)
            outcome.waiting = _owed(connection, consumer)
    return outcome


def _send_all(home: Home, consumer: ConsumerSettings, receiver: Receiver, outcome: Outcome) -> None:
    stuck: set[int] = set()
    refusals = 0
    for message, change in _unsent(home, consumer):
        if message.document in stuck or message.retry_at > time.time():
            stuck.add(message.document)
            outcome.problem = outcome.problem or f"it has refused {change.document_id}, which will be tried again"
            continue
        try:
            receiver(change)
        except Exception as error:
            reason = redact_text(str(error) if isinstance(error, DedupError | OSError) else repr(error))
            if isinstance(error, OSError):
                outcome.problem = reason
                return
            outcome.problem = f"{change.document_id}: {reason}"
            stuck.add(message.document)
            failures = message.attempts + 1
            with home.ledger.write() as connection:
                queries.save_failure(connection, message.id, failures, time.time() + pause_after(failures))
            if (refusals := refusals + (failures == 1)) == _MOST_REFUSALS:
                return
        else:
            with home.ledger.write() as connection:
                queries.save_sent(connection, message.id)
            outcome.sent, refusals = outcome.sent + 1, 0


def _unsent(home: Home, consumer: ConsumerSettings) -> Iterator[tuple[Any, Change]]:
    """Plans only as far as it gets, so that an invoice held while its consumer was down does not go out."""
    after, reader = 0, ChangeReader(home)
    while True:
        with home.ledger.read() as connection:
            rows = queries.unsent(connection, consumer.name, after, BATCH)
            changes = _as_changes(reader, connection, rows)
        yield from zip(rows, changes, strict=False)
        if rows:
            after = rows[len(changes) - 1].id
        elif not _plan(home, consumer):
            return


def _as_changes(reader: ChangeReader, connection: Connection, rows: Sequence[Any]) -> list[Change]:
    """Of as many of the first messages as fill a page."""
    stored = outbox.changes_at(connection, {row.cursor for row in rows})
    afresh = {row.cursor for row in rows if row.repeat or row.kind == ChangeKind.ADDED}
    changes = reader.page(connection, [stored[row.cursor] for row in rows], afresh)
    return [
        replace(
            change,
            kind=ChangeKind(row.kind),
            idempotency_key=row.key,
            replaces=row.replaces,
            # To this consumer the body is new if it did not get the change that brought it.
            body_changed=change.body_changed or row.repeat or (row.kind == ChangeKind.ADDED != change.kind),
        )
        for row, change in zip(rows, changes, strict=False)
    ]
