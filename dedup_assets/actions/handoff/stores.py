"""Keeps a vector store in step with the passages.

A store holds what never changes about a passage: its id, owner and text. Few stores can change an entry without
embedding it again, so places are looked up when a passage is found.
"""

from collections.abc import Collection, Sequence
from typing import Protocol

from msgspec import Struct
from sqlalchemy import Connection, select

from dedup_assets import ids
from dedup_assets.actions.handoff.planning import offset_of, save_offset
from dedup_assets.actions.handoff.sending import consumer_lock
from dedup_assets.errors import UsageError
from dedup_assets.home import Home
from dedup_assets.reports.passages import Passage, PassageChange, PassageChangeKind, passage_change_pages
from dedup_assets.settings import ConsumerSettings
from dedup_assets.store.schema.passages import passages


class PassageStore(Protocol):
    def known(self, passage_ids: Sequence[str]) -> Collection[str] | None:
        """Returns those that it holds, or None if it cannot tell."""

    def add(self, passages: Sequence[Passage]) -> None: ...

    def remove(self, passage_ids: Sequence[str]) -> None:
        """A store that cannot tell what it holds is also given ids that it never had."""


class SyncResult(Struct):
    added: int = 0
    removed: int = 0


def sync_store(home: Home, store: PassageStore, owner: str | None, name: str | None) -> SyncResult:
    """Adds what the store lacks, and removes what has gone. Under a `name`, the next call goes on from here."""
    consumer = ConsumerSettings(name=f"store:{ids.digest(repr(name), repr(owner))}", kind="python", target="")
    result = SyncResult()
    with consumer_lock(home, consumer):
        with home.ledger.read() as connection:
            cursor, _ = offset_of(connection, consumer)
            last = _last_added(connection, cursor, owner)
        # A store that lacks the last passage it was given has been emptied, or put back from a backup.
        if last and (held := store.known([last])) is not None and not held:
            cursor = 0
        for page in passage_change_pages(home, cursor, owner):
            _apply(store, page, result, named=name is not None)
            if name is not None:
                with home.ledger.write() as connection:
                    save_offset(connection, consumer, page[-1].cursor)
    return result


def _last_added(connection: Connection, cursor: int, owner: str | None) -> str | None:
    statement = select(passages.c.passage_id).where(passages.c.cursor <= cursor, passages.c.text.is_not(None))
    statement = statement if owner is None else statement.filter_by(owner=owner)
    return connection.scalar(statement.order_by(passages.c.cursor.desc()).limit(1))


def _apply(store: PassageStore, page: list[PassageChange], result: SyncResult, *, named: bool) -> None:
    if not (changes := [each for each in page if each.kind != PassageChangeKind.PLACES_CHANGED]):
        return
    known = store.known([each.passage_id for each in changes])
    if known is None and not named:
        raise UsageError("this store cannot say what it holds: give it a name, under which that is remembered")
    gone = [each.passage_id for each in changes if not each.text and (known is None or each.passage_id in known)]
    new = [
        Passage(each.passage_id, each.owner, each.text, each.places)
        for each in changes
        if each.text and each.passage_id not in (known or ())
    ]
    # A call that was killed may have added these already, and not every store replaces an entry that it has.
    if doomed := gone + [each.passage_id for each in new if known is None]:
        store.remove(doomed)
    if new:
        store.add(new)
    result.added += len(new)
    result.removed += len(gone)
