"""The limits for one web host: caps on connections and rate, Retry-After, and a circuit breaker."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from weakref import WeakValueDictionary

from dedup_assets.errors import FetchError
from dedup_assets.feeds.web.addresses import resolves_privately
from dedup_assets.settings import FetchSettings

LONGEST_PAUSE = 15.0
"""Seconds. A host that asks for more is left to a later run."""
TOTAL_PAUSE = 60.0
"""Seconds that one host may hold up one run in all."""
COOLDOWN = 120.0
"""Seconds for which a host that does not answer is left alone."""


class HostLimiter:
    def __init__(self, name: str, fetching: FetchSettings) -> None:
        self._name = name
        self._slots = threading.Semaphore(fetching.connections_per_host)
        self._interval = 1 / fetching.requests_per_second
        self._lock = threading.Lock()
        self._next_request = self._paused_until = self._blocked_until = self._paused_for = 0.0
        self._why_blocked = ""
        self._unanswered = self._errors = 0
        self._has_answered = False
        # Once a host has answered, a few links that hang must not cost all its others their turn.
        self._tolerance = 2 * fetching.connections_per_host + 1

    @cached_property
    def is_private(self) -> bool:
        return resolves_privately(self._name)

    @property
    def worth_retrying(self) -> bool:
        """False once so many requests in a row have failed that backing off only slows the run."""
        return self._errors < 2 * self._tolerance

    @contextmanager
    def slot(self) -> Iterator[None]:
        """Waits for a free connection and for the rate limit. Fails at once while the host is left alone."""
        with self._slots:
            while wait := self._reserve():
                time.sleep(wait)
            yield

    def record_response(self, *, failed: bool) -> None:
        with self._lock:
            self._has_answered, self._unanswered = True, 0
            self._errors = self._errors + 1 if failed else 0

    def record_no_response(self, cause: str) -> None:
        with self._lock:
            self._unanswered += 1
            if self._unanswered >= (self._tolerance if self._has_answered else 3):
                self._block(COOLDOWN, f"does not answer ({cause})")

    def pause(self, seconds: float) -> None:
        """Follows a Retry-After. One that is too long leaves the host's links to a later run."""
        with self._lock:
            now = time.monotonic()
            longer_by = max(0.0, now + seconds - max(now, self._paused_until))
            if seconds > LONGEST_PAUSE or self._paused_for + longer_by > TOTAL_PAUSE:
                self._block(seconds if seconds > LONGEST_PAUSE else COOLDOWN, f"asked for a pause of {seconds:.0f} s")
            else:
                self._paused_for += longer_by
                self._paused_until = max(self._paused_until, now + seconds)

    def _block(self, seconds: float, why: str) -> None:
        self._blocked_until, self._why_blocked = time.monotonic() + seconds, why

    def _reserve(self) -> float:
        """Returns zero if a request may start now, else the seconds after which to ask again."""
        with self._lock:
            now = time.monotonic()
            if now < self._blocked_until:
                raise FetchError(f"{self._name} {self._why_blocked}")
            wait = max(0.0, self._next_request - now, self._paused_until - now)
            if not wait:
                self._next_request = now + self._interval
            return wait


_hosts: WeakValueDictionary[tuple[str, int | None, FetchSettings], HostLimiter] = WeakValueDictionary()
_hosts_lock = threading.Lock()


def host_limiter(name: str, port: int | None, fetching: FetchSettings) -> HostLimiter:
    """Returns the limiter that all open feeds share for a host. It is forgotten with the last of them."""
    with _hosts_lock:
        return _hosts.setdefault((name, port, fetching), HostLimiter(name, fetching))
