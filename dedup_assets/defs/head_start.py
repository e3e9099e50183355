"""Keeps every core busy from the start of a run.

Loading Dagster, its instance and numba takes seconds on one core, and fetching mostly waits. So fetching and
extracting begin on threads, side by side, and their steps, when they come, wait for the result.
"""

import copy
import gc
import sys
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future, wait
from contextlib import contextmanager, suppress

from dedup_assets import formats
from dedup_assets.checks.pairs import known_pairs
from dedup_assets.defs.session import Session
from dedup_assets.records import Report
from dedup_assets.reports.queries import daily
from dedup_assets.stages import pipeline
from dedup_assets.stages.extracted_structure.stage import extract
from dedup_assets.stages.near_duplicate_groups.stage import warm_up
from dedup_assets.stages.threads import started
from dedup_assets.store import contents

_SWITCH_SECONDS = 0.0005
"""A thread that reads files gives up the interpreter at every call, and by default waits 5 ms to get it back."""
_FIRST_FILES_SECONDS = 0.3
"""Imports would slow the fetching of the first files, while the workers have nothing to do."""
_STOP_SECONDS = 2


@contextmanager
def importing() -> Iterator[None]:
    """Imports make many objects and no garbage, so collecting waits too."""
    collecting = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if collecting:
            gc.enable()


@contextmanager
def head_start(session: Session) -> Iterator[None]:
    home = session.home
    with home.ledger.read() as connection:
        needed = daily.pending(connection, session.scope, most=home.settings.workers)
    if not needed:
        yield
        return
    formats.preload()
    home.workers.start(needed)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(_SWITCH_SECONDS)
    ahead = _Ahead(session)
    session.begun = {"fetched_files": ahead.fetched.result, "extracted_structure": ahead.wait_for_extraction}
    try:
        ahead.under_way.wait(_FIRST_FILES_SECONDS)
        yield
    finally:
        ahead.stop()
        sys.setswitchinterval(interval)


class _Ahead:
    """Fetches, then extracts. Files are extracted while the rest are being fetched, in ever larger lots."""

    def __init__(self, session: Session) -> None:
        self._session, self._scope = session, session.scope
        # The stages hear of a stop, and tell of their first files, through a progress of their own.
        self._home = copy.copy(session.home)
        self._home.progress = self._progress
        self._stopped, self._choosing = threading.Event(), threading.Lock()
        self._work: list[Future[Report]] = []
        # A locked file is tried with the passwords of all feeds that deliver it, so then all are fetched first.
        self._overlaps = not any(feed.passwords_env for feed in session.home.settings.feeds)
        self._early_contents: set[int] = set()
        self._early: list[Future[Report]] = []
        self._next_lot_at = 0
        self.under_way = threading.Event()
        self.fetched = self._start(lambda: pipeline.AFTER_LISTING["fetched_files"](self._home, self._scope))
        self._extracted = self._start(self._extract)

    def wait_for_extraction(self) -> Report:
        if not self._extracted.done():
            _prepare_later_steps(self._session)
        return self._extracted.result()

    def stop(self) -> None:
        self._stopped.set()
        wait(self._work, _STOP_SECONDS)

    def _start(self, work: Callable[[], Report]) -> Future[Report]:
        self._work.append(result := started(work))
        return result

    def _progress(self, stage: str, done: int, total: int | None) -> None:
        if self._stopped.is_set():
            raise CancelledError
        if stage == "fetched_files" and self._overlaps and done < (total or 0):
            self._extract_early(done)
        if stage == "extracted_structure":
            self.under_way.set()
        if stage:
            self._session.home.progress(stage, done, total)

    def _extract_early(self, fetched: int) -> None:
        """Finding what is unread looks at every pending delivery, so it waits until half as much again has come."""
        with self._choosing:
            if fetched >= self._next_lot_at:
                self._next_lot_at = fetched * 3 // 2
                jobs = self._unread()
                self._early_contents.update(job.content for job in jobs)
                quiet = copy.copy(self._home)
                quiet.progress = lambda *_: self._progress("", 0, None)
                self._early.append(self._start(lambda: extract(quiet, jobs)))
                self.under_way.set()

    def _unread(self) -> list[contents.Job]:
        with self._home.ledger.read() as connection:
            return [job for job in contents.unread(connection, self._scope) if job.content not in self._early_contents]

    def _extract(self) -> Report:
        try:
            self.fetched.result()
            report = Report()
            if self._early:
                report = extract(self._home, self._unread())
                report = sum((lot.result() for lot in self._early), report)
            return report + pipeline.AFTER_LISTING["extracted_structure"](self._home, self._scope)
        finally:
            self.under_way.set()


def _prepare_later_steps(session: Session) -> None:
    """What fails here fails again in its own step, which reports it."""
    with importing(), suppress(Exception):
        if session.home.settings.grouping.enabled:
            warm_up()
        import dedup_assets.store.parquet  # noqa: F401

        known_pairs(session.home, session.scope)
