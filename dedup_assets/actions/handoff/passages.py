"""What a consumer of passages is owed. It has a cursor in their outbox, and a list of what it has refused."""

from collections.abc import Generator, Iterator
from functools import partial

from sqlalchemy import Connection, delete, func, select

from dedup_assets.actions.handoff.owed import Owed
from dedup_assets.actions.handoff.planning import BATCH, offset_of, save_offset
from dedup_assets.home import Home
from dedup_assets.reports.queries.passages import ROWS, StoredPassage, as_changes, changed_after, count_changes
from dedup_assets.settings import ConsumerSettings, Settings
from dedup_assets.stages.passages.stage import cut_passages, has_work
from dedup_assets.store.schema.passages import passage_refusals, passages
from dedup_assets.store.sql import bulk


def owed_passages(home: Home, consumer: ConsumerSettings) -> Generator[Owed, None, None]:
    """Taking a change says that the one before is dealt with. The cursor is saved after each page, and on close."""
    cut_passages(home, consumer.owner)
    consumer = _in_this_view(consumer)
    with home.ledger.write(owners=()) as connection:
        cursor, new_version = offset_of(connection, consumer)
        if new_version:
            cursor = 0
            connection.execute(delete(passage_refusals).filter_by(consumer=consumer.name))
        save_offset(connection, consumer, cursor)
    yield from _refused(home, consumer)
    while True:
        with home.ledger.read() as connection:
            changed = changed_after(connection, cursor, consumer.owner)
            page = as_changes(connection, changed, consumer.name, consumer.version)
        if not page:
            return
        try:
            for (at, row), change in zip(changed, page, strict=True):
                yield Owed(row.passage_id, change, 0, 0, lambda: None, partial(_postpone, home, consumer, row.id, at))
                cursor = at
        finally:
            with home.ledger.write(owners=()) as connection:
                save_offset(connection, consumer, cursor)


def count_owed_passages(
    connection: Connection, settings: Settings, consumer: ConsumerSettings, most: int | None = None
) -> int:
    """Counts refused and unsent changes. Documents that have yet to be cut count as one."""
    cursor, new_version = offset_of(connection, _in_this_view(consumer))
    refused = connection.scalar(select(func.count()).where(passage_refusals.c.consumer == consumer.name)) or 0
    unsent = count_changes(connection, 0 if new_version else cursor, consumer.owner, most)
    return refused + unsent + has_work(connection, settings, consumer.owner)


def _in_this_view(consumer: ConsumerSettings) -> ConsumerSettings:
    """Marks the version, so that a consumer which had documents under this name does not go on from their cursor."""
    return consumer.model_copy(update={"version": f"passages {consumer.version}"})


def _refused(home: Home, consumer: ConsumerSettings) -> Iterator[Owed]:
    """Yields each refused passage as it is now, which stands for the changes that were passed over meanwhile."""
    statement = (
        ROWS.add_columns(*passage_refusals.c["cursor", "attempts", "retry_at"])
        .where(passage_refusals.c.consumer == consumer.name, passage_refusals.c.passage == passages.c.id)
        .order_by(passage_refusals.c.passage)
        .limit(BATCH)
    )
    after = 0
    while True:
        with home.ledger.read() as connection:
            rows = connection.execute(statement.where(passage_refusals.c.passage > after)).all()
            changed = []
            for *values, refused, _, _ in rows:
                passage = StoredPassage(*values)
                changed.append((passage.cursor if refused <= passage.cursor else passage.moved or refused, passage))
            page = as_changes(connection, changed, consumer.name, consumer.version)
        if not page:
            return
        for (key, *_, attempts, retry_at), change in zip(rows, page, strict=True):
            postpone = partial(_postpone, home, consumer, key, change.cursor)
            yield Owed(change.passage_id, change, attempts, retry_at, partial(_forget, home, consumer, key), postpone)
        after = rows[-1].id


def _postpone(
    home: Home, consumer: ConsumerSettings, passage: int, cursor: int, attempts: int, retry_at: float
) -> None:
    with home.ledger.write(owners=()) as connection:
        row = consumer.name, passage, cursor, attempts, retry_at
        bulk.insert(connection, passage_refusals, passage_refusals.c.keys(), [row], on_conflict="update")


def _forget(home: Home, consumer: ConsumerSettings, passage: int) -> None:
    with home.ledger.write(owners=()) as connection:
        connection.execute(delete(passage_refusals).filter_by(consumer=consumer.name, passage=passage))
