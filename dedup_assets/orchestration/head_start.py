"""Keeps every core busy from the start of a run.

Loading Dagster, its instance and numba takes seconds on one core. So fetching and extracting begin on a thread
first, and their steps, when they come, wait for the result.
"""

import gc
import sys
import threading
from collections.abc import Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager, suppress
from functools import partial

from dedup_assets import formats
from dedup_assets.checks.pairs import known_pairs
from dedup_assets.orchestration.session import Session
from dedup_assets.records import Report
from dedup_assets.stages import near_duplicate_groups, pipeline
from dedup_assets.store import daily

_STAGES = ("fetched_files", "extracted_structure")
_SWITCH_SECONDS = 0.0002
"""A thread that reads files gives up the interpreter at every call, and by default waits 5 ms to get it back."""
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

    results: dict[str, Future[Report]] = {stage: Future() for stage in _STAGES}
    session.begun = {stage: partial(_wait, session, stage, result) for stage, result in results.items()}
    stopped, progress, interval = threading.Event(), home.progress, sys.getswitchinterval()

    def progress_until_stopped(stage: str, done: int, total: int | None) -> None:
        if stopped.is_set():
            raise CancelledError
        progress(stage, done, total)

    home.progress = progress_until_stopped
    sys.setswitchinterval(_SWITCH_SECONDS)
    thread = threading.Thread(target=_work, args=(session, results, stopped), daemon=True)
    thread.start()
    try:
        yield
    finally:
        stopped.set()
        thread.join(_STOP_SECONDS)
        sys.setswitchinterval(interval)
        if not thread.is_alive():
            home.progress = progress


def _work(session: Session, results: dict[str, Future[Report]], stopped: threading.Event) -> None:
    for stage, result in results.items():
        if stopped.is_set():
            return
        try:
            result.set_result(pipeline.AFTER_LISTING[stage](session.home, session.scope))
        except BaseException as error:
            result.set_exception(error)
            return


def _wait(session: Session, stage: str, result: Future[Report]) -> Report:
    if stage == _STAGES[-1] and not result.done():
        _prepare_later_steps(session)
    return result.result()


def _prepare_later_steps(session: Session) -> None:
    """What fails here fails again in its own step, which reports it."""
    with importing(), suppress(Exception):
        if session.home.settings.grouping.enabled:
            near_duplicate_groups.warm_up()
        import dedup_assets.store.parquet  # noqa: F401

        known_pairs(session.home, session.scope)
