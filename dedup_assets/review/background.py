"""Hands decisions on to consumers in the background, so that a slow one keeps nobody waiting."""

import logging
from concurrent.futures import Future, ThreadPoolExecutor

from dedup_assets.actions.handoff import hand_off
from dedup_assets.home import Home

log = logging.getLogger(__name__)


class BackgroundHandOff:
    """A thread that sends changes. What it fails to send stays in the outbox, for the next decision or run."""

    def __init__(self, home: Home) -> None:
        self._home = home
        self._thread = ThreadPoolExecutor(1, "hand-off")
        self._latest: Future[None] | None = None

    def wake(self) -> None:
        # A round that has not begun will take this change along.
        if self._home.settings.consumers and (not self._latest or self._latest.running() or self._latest.done()):
            self._latest = self._thread.submit(self._hand_off)

    def finish(self) -> None:
        self._thread.shutdown()

    def _hand_off(self) -> None:
        try:
            for outcome in hand_off(self._home):
                if outcome.problem:
                    log.warning("%s has not been told yet: %s", outcome.consumer, outcome.problem)
        except Exception:
            log.exception("Consumers have not been told yet")
