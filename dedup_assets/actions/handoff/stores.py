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
from dedup_assets.reports.queries.passages import (
    Passage,
    PassageChange,
    PassageChangeKind,
    find_passages,
    passage_change_pages,
)
from dedup_assets.settings import ConsumerSettings
from dedup_assets.stages.passages.stage import cut_passages
from dedup_assets.store.schema.passages import passages
from dedup_assets.store.sql.bulk import batched

_ASKED_AT_ONCE = 100
"""Some stores silently answer for no more."""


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

    def go_on_from(cursor: int) -> int:
        if name is not None:
            with home.ledger.write(owners=()) as connection:
                save_offset(connection, consumer, cursor)
        return cursor

    with consumer_lock(home, consumer):
        cut_passages(home, owner)
        with home.ledger.read() as connection:
            cursor, _ = offset_of(connection, consumer)
            probe = _last_added(connection, cursor, owner)
        try:
            known = store.known(probe) if probe else ()
        except Exception:
            # Many stores make their table with the first entry, and fail until then. One that is down fails again.
            cursor, known = go_on_from(0), probe
            store.add(list(find_passages(home, probe, owner).values()))
            result.added += 1
        if known is None and name is None:
            raise UsageError("this store cannot say what it holds: give it a name, under which that is remembered")
        if probe and known is not None and not known:
            # It has been emptied, or put back from a backup.
            cursor = go_on_from(0)
        for page in passage_change_pages(home, cursor, owner):
            _apply(store, page, result)
            go_on_from(page[-1].cursor)
    return result


def _last_added(connection: Connection, cursor: int, owner: str | None) -> list[str]:
    """Returns the last live passage up to the cursor, or else the first after it, if there is one."""
    live = select(passages.c.passage_id).where(passages.c.text.is_not(None)).limit(1)
    live = live if owner is None else live.filter_by(owner=owner)
    last = list(connection.scalars(live.where(passages.c.cursor <= cursor).order_by(passages.c.cursor.desc())))
    return last or list(connection.scalars(live.where(passages.c.cursor > cursor).order_by(passages.c.cursor)))


def _apply(store: PassageStore, page: list[PassageChange], result: SyncResult) -> None:
    if not (changes := [each for each in page if each.kind != PassageChangeKind.PLACES_CHANGED]):
        return
    answers = [store.known([each.passage_id for each in some]) for some in batched(changes, _ASKED_AT_ONCE)]
    known = None if None in answers else {key for answer in answers for key in answer or ()}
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
