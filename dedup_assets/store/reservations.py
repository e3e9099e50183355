"""Lets runs on different owners go on side by side, on PostgreSQL. Each reserves its owners, and leaves the others'.

Reservations only keep work from being done twice. What makes it safe is the locks of each write.
"""

import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import contextmanager

from sqlalchemy import Connection

from dedup_assets.store import tallies
from dedup_assets.store.ledger import ASK_AGAIN_SECONDS, Ledger
from dedup_assets.store.sql import locks

_RESERVING = "reserving"
"""Every run that makes reservations shares this lock."""


class Reservations:
    """One run's. They end with its session, however its process dies. Threads may share them."""

    def __init__(self, ledger: Ledger, session: Connection) -> None:
        self._owners: set[str] = set()
        """Those that the run's feeds have listed, and those whose unfinished work it has taken over."""
        self.on_wait: Callable[[], object] = lambda: None
        self._ledger, self._session = ledger, session
        self._held: set[int] = set()
        self._guard = threading.Lock()

    def want(self, owners: Collection[str]) -> None:
        """Adds owners that the run has to work on, and reserves at once those that are free."""
        with self._guard:
            new = set(owners) - self._owners
            self._owners |= new
            self._try(map(self._ledger.slot_of, new))

    def wait(self) -> None:
        """Waits for the other runs that have any of the wanted owners."""
        with self._guard:
            if self._try(self._wanted()):
                return
        self.on_wait()
        with self._guard:
            # Whoever waits holds lower slots only, so no two can wait for each other.
            locks.unlock(self._session, map(_name, self._held))
            self._held.clear()
            for slot in sorted(self._wanted()):
                while not self._try([slot]):
                    time.sleep(ASK_AGAIN_SECONDS)

    def take_over(self, owners: Collection[str]) -> None:
        """Adds those of these owners that no other run has."""
        with self._guard:
            self._try(map(self._ledger.slot_of, owners))
            self._owners.update(owner for owner in owners if self._ledger.slot_of(owner) in self._held)

    def everyone(self) -> tuple[str, ...]:
        """Returns the run's owners, with their company groups."""
        with self._guard:
            return tuple(self._ledger.with_groups(self._owners))

    def limit(self) -> tuple[str, ...] | None:
        """Returns the owners that the run has to keep to, or None while it is alone."""
        return self.everyone() if _reserving_runs(self._ledger) > 1 else None

    def _wanted(self) -> set[int]:
        return set(map(self._ledger.slot_of, self._owners))

    def _try(self, slots: Iterable[int]) -> bool:
        missing = set(slots) - self._held
        self._held.update(slot for slot in sorted(missing) if locks.try_lock(self._session, _name(slot)))
        return missing <= self._held


@contextmanager
def reserving(ledger: Ledger) -> Iterator[Reservations]:
    with ledger.session(_RESERVING) as session:
        yield Reservations(ledger, session)
    # Counting stops all writers, so runs that overlap leave it to the last of them.
    if not _reserving_runs(ledger):
        tallies.refresh(ledger)


def _reserving_runs(ledger: Ledger) -> int:
    with ledger.read() as connection:
        return locks.holders(connection, _RESERVING)


def _name(slot: int) -> str:
    return f"reserved {slot}"
