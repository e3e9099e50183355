"""Lets runs on different owners go on side by side, on PostgreSQL. Each reserves its owners, and leaves the others'.

So each owner goes through the stages and their checks in order. The rows themselves are guarded by each write's locks.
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
        self.release()
        with self._guard:
            # Whoever waits holds lower slots only, so no two can wait for each other.
            for slot in sorted(self._wanted()):
                while not self._try([slot]):
                    time.sleep(ASK_AGAIN_SECONDS)

    def release(self) -> None:
        """Lets other runs have the wanted owners, until `wait` reserves them again."""
        with self._guard:
            locks.unlock(self._session, map(_name, self._held))
            self._held.clear()

    def take_over(self, owners: Collection[str]) -> None:
        """Adds those of these owners that no other run has."""
        with self._guard:
            self._try(map(self._ledger.slot_of, owners))
            self._owners.update(owner for owner in owners if self._ledger.slot_of(owner) in self._held)

    def everyone(self) -> tuple[str, ...]:
        """Returns the run's owners, with their company groups. It keeps to them, also once the other runs are gone.

        One that has died may have left its owners between two stages, or before their checks.
        """
        with self._guard:
            return tuple(self._ledger.with_groups(self._owners))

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
    with ledger.read() as connection:
        others = locks.holders(connection, _RESERVING)
    if not others:
        tallies.refresh(ledger)


def _name(slot: int) -> str:
    return f"reserved {slot}"
