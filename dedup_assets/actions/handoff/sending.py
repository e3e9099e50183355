"""Sends each consumer its messages, and marks each as sent once it has been acknowledged."""

import time
from collections.abc import Callable, Container, Generator, Iterator
from contextlib import AbstractContextManager, ExitStack, closing
from functools import partial
from typing import Any, get_args

from msgspec import Struct
from msgspec.structs import replace
from sqlalchemy import Connection, Select, select

from dedup_assets import ids
from dedup_assets.actions.handoff.folder import FolderConsumer
from dedup_assets.actions.handoff.owed import Owed
from dedup_assets.actions.handoff.passages import count_owed_passages, owed_passages
from dedup_assets.actions.handoff.planning import BATCH, offset_of, plan
from dedup_assets.actions.handoff.webhook import open_webhook
from dedup_assets.backoff import retry_delay
from dedup_assets.errors import DedupError
from dedup_assets.feeds import redact_text
from dedup_assets.home import Home
from dedup_assets.plugins import load_plugin
from dedup_assets.records import EXPORTED_PAYABLES
from dedup_assets.reports.changes import Change, ChangeReader
from dedup_assets.reports.choices import ChangeView
from dedup_assets.reports.entities import PAGE_SIZE
from dedup_assets.settings import ConsumerSettings
from dedup_assets.stages.threads import thread_map
from dedup_assets.store.publishing.outbox import ChangeKind, changes_at
from dedup_assets.store.schema.documents import documents
from dedup_assets.store.schema.outbox import changes, consumers, messages
from dedup_assets.store.sql import bulk

Receiver = Callable[[Any], object]
"""Takes one change. It raises OSError if the consumer is down, and anything else if it refuses this change."""

_MOST_REFUSALS = 10
"""So many new messages refused in a row mean that the consumer is down."""


class HandOffResult(Struct):
    consumer: str
    sent: int = 0
    waiting: int = 0
    problem: str | None = None


def hand_off(home: Home, views: Container[str] = get_args(ChangeView)) -> list[HandOffResult]:
    """Serves these views' consumers. One that is down loses nothing and holds up no other; its problem is reported."""
    return thread_map(partial(_serve, home), [each for each in home.settings.consumers if each.view in views])


def backlog(home: Home, most: int | None = None) -> dict[str, int]:
    """Counts the changes that each consumer may be owed. A count that reaches `most` may be too low."""
    with home.ledger.read() as connection:
        return {each.name: _count_waiting(home, connection, each, most) for each in home.settings.consumers}


def payable_pages(
    home: Home, after: int = 0, owner: str | None = None, size: int = PAGE_SIZE
) -> Iterator[list[Change]]:
    """Yields what a consumer of payables would be sent, for one that pulls by cursor instead."""
    while _plan(home, ConsumerSettings(name=EXPORTED_PAYABLES, kind="python", target="", view="payables")):
        pass
    reader, planned = ChangeReader(home), select(messages).filter_by(consumer=EXPORTED_PAYABLES)
    if owner is not None:
        planned = planned.where(documents.c.id == messages.c.document, documents.c.owner == owner)
    while page := _page(home, reader, planned.where(messages.c.cursor > after).order_by(messages.c.cursor).limit(size)):
        yield [change for _, change in page]
        after = page[-1][1].cursor


def consumer_lock(home: Home, consumer: ConsumerSettings) -> AbstractContextManager[object]:
    """Returns the lock that whoever writes to this consumer holds."""
    return home.ledger.lock(f"consumer-{ids.digest(consumer.name)}")


def _unsent(consumer: ConsumerSettings) -> Select[Any]:
    return select(messages).filter_by(consumer=consumer.name, sent_at=None)


def _count_waiting(home: Home, connection: Connection, consumer: ConsumerSettings, most: int | None = None) -> int:
    """Counts unsent messages and changes not yet planned. A new version counts as one."""
    if consumer.view == "passages":
        return count_owed_passages(connection, home.settings, consumer, most)
    cursor, new_version = offset_of(connection, consumer)
    unplanned = select(changes.c.cursor).where(changes.c.cursor > cursor)
    return bulk.count(connection, _unsent(consumer), most) + bulk.count(connection, unplanned, most) + new_version


def _plan(home: Home, consumer: ConsumerSettings) -> bool:
    with home.ledger.write() as connection:
        return plan(connection, consumer)


def _serve(home: Home, consumer: ConsumerSettings) -> HandOffResult:
    outcome = HandOffResult(consumer.name)
    with consumer_lock(home, consumer), ExitStack() as stack:
        try:
            if consumer.kind == "webhook":
                receiver: Receiver = stack.enter_context(open_webhook(consumer, home.settings.fetching.timeout))
            elif consumer.kind == "folder":
                receiver = FolderConsumer(home, consumer.target).write
            else:
                receiver = load_plugin(consumer.target)
        except DedupError as error:
            outcome.problem = str(error)
        else:
            with closing((owed_passages if consumer.view == "passages" else _owed_messages)(home, consumer)) as owed:
                _send_all(owed, receiver, outcome)
        with home.ledger.write(owners=()) as connection:
            bulk.update(connection, consumers, ("problem",), [(outcome.problem, consumer.name)])
            outcome.waiting = _count_waiting(home, connection, consumer)
    return outcome


def _send_all(owed: Iterator[Owed], receiver: Receiver, outcome: HandOffResult) -> None:
    """Sends in order. After a refusal, the later messages on that document or passage wait, and others go on."""
    blocked: set[str] = set()
    refusals = 0
    for message in owed:
        if message.subject in blocked or message.retry_at > time.time():
            blocked.add(message.subject)
            outcome.problem = outcome.problem or f"it has refused {message.subject}, which will be tried again"
            continue
        try:
            receiver(message.change)
        except OSError as error:
            outcome.problem = redact_text(str(error))
            return
        except Exception as error:
            reason = redact_text(str(error) if isinstance(error, DedupError) else repr(error))
            outcome.problem, failures = f"{message.subject}: {reason}", message.attempts + 1
            blocked.add(message.subject)
            message.postpone(failures, time.time() + retry_delay(failures))
            if (refusals := refusals + (failures == 1)) == _MOST_REFUSALS:
                return
        else:
            message.acknowledge()
            outcome.sent, refusals = outcome.sent + 1, 0


def _acknowledge(home: Home, message: int) -> None:
    with home.ledger.write(owners=()) as connection:
        bulk.update(connection, messages, ("sent_at",), [(time.time(), message)])


def _postpone(home: Home, message: int, attempts: int, retry_at: float) -> None:
    with home.ledger.write(owners=()) as connection:
        bulk.update(connection, messages, ("attempts", "retry_at"), [(attempts, retry_at, message)])


def _owed_messages(home: Home, consumer: ConsumerSettings) -> Generator[Owed, None, None]:
    """Plans only as far as sending gets, so that an invoice held while its consumer was down does not go out."""
    after, reader, unsent = 0, ChangeReader(home), _unsent(consumer).order_by(messages.c.id).limit(BATCH)
    while (page := _page(home, reader, unsent.where(messages.c.id > after))) or _plan(home, consumer):
        for row, change in page:
            acknowledge, postpone = partial(_acknowledge, home, row.id), partial(_postpone, home, row.id)
            yield Owed(change.document_id, change, row.attempts, row.retry_at, acknowledge, postpone)
            after = row.id


def _page(home: Home, reader: ChangeReader, statement: Select[Any]) -> list[tuple[Any, Change]]:
    """Loads as many of the selected messages as fill a page, each with the change as its consumer gets it."""
    with home.ledger.read() as connection:
        rows = connection.execute(statement).all()
        stored = changes_at(connection, {row.cursor for row in rows})
        in_full = {row.cursor for row in rows if row.repeat or row.kind == ChangeKind.ADDED}
        found = reader.page(connection, [stored[row.cursor] for row in rows], in_full)
    page = []
    for row, change in zip(rows, found, strict=False):
        # To this consumer the body is new if it did not get the change that brought it.
        new_body = change.body_changed or row.repeat or (row.kind == ChangeKind.ADDED != change.kind)
        keyed = replace(change, idempotency_key=row.key, replaces=row.replaces)
        page.append((row, replace(keyed, kind=ChangeKind(row.kind), body_changed=new_body)))
    return page
