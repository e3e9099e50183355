"""Keeps the full-text index up to date in the background, once somebody has searched this home."""

import logging
import threading

from dedup_assets.actions.search_index import update_in_steps
from dedup_assets.home import Home
from dedup_assets.store.search import entries
from dedup_assets.text.search.words import VERSION

log = logging.getLogger(__name__)

_LOOK_AGAIN_SECONDS = 5
_BREATH_SECONDS = 0.1
"""Between two transactions. A writer of another process asks for its turn on SQLite only this often."""
_WORTH_WAITING_FOR, _WAIT_SECONDS = 1_000, 2
"""A search waits so long for a backlog of up to this size."""


class BackgroundIndexer:
    """A thread that follows the outbox. What it has not reached when the site stops is taken up at the next start."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._asked, self._stopping = threading.Event(), threading.Event()
        self._round_ended = threading.Condition()
        self._thread = threading.Thread(target=self._run, name="search index", daemon=True)

    def start(self) -> None:
        with self._round_ended:
            if self._thread.ident is None:
                self._thread.start()

    def catch_up(self) -> None:
        """Sets the thread to work, and waits for it if there is little to do."""
        if backlog := self._backlog():
            self.start()
            with self._round_ended:
                self._asked.set()
                if backlog <= _WORTH_WAITING_FOR:
                    self._round_ended.wait_for(lambda: not self._backlog(), _WAIT_SECONDS)

    def finish(self) -> None:
        self._stopping.set()
        self._asked.set()
        if self._thread.is_alive():
            self._thread.join()

    def _backlog(self) -> int:
        with self._home.ledger.read() as connection:
            return entries.backlog(connection, VERSION)

    def _run(self) -> None:
        while True:
            asked = self._asked.wait(_LOOK_AGAIN_SECONDS)
            self._asked.clear()
            if self._stopping.is_set():
                return
            try:
                if asked or self._has_begun():
                    self._update()
            except Exception:
                log.exception("The search index could not be brought up to date")
            with self._round_ended:
                self._round_ended.notify_all()

    def _has_begun(self) -> bool:
        with self._home.ledger.read() as connection:
            return entries.position(connection).version > 0

    def _update(self) -> None:
        for left in update_in_steps(self._home):
            if self._stopping.wait(_BREATH_SECONDS * (left > _WORTH_WAITING_FOR)):
                return
