"""Runs the pipeline for some days, from the command line."""

import logging
from collections.abc import Sequence
from datetime import date

from msgspec import Struct

from dedup_assets.checks import Result
from dedup_assets.defs.session import Session
from dedup_assets.home import Home
from dedup_assets.records import Report

_log = logging.getLogger(__name__)


class RunResult(Struct):
    run_id: str
    success: bool
    error: str | None
    """One line."""
    reports: dict[str, Report]
    """By asset, for those that ran."""
    failed_checks: list[Result]
    """Warnings too."""
    warnings: list[str] = []
    """A line on each consumer that could not be reached."""


def run_days(home: Home, days: Sequence[date]) -> RunResult:
    """One Dagster run in this process. The caller has listed the feeds. It waits for any other run on this home."""
    session = Session(home, sorted(set(days)), listed=True)
    with (
        home.ledger.lock("run", lambda: _log.warning("Waiting for another run on this home to end.")),
    ):
        from dedup_assets.defs.in_process import execute

        run_id, error = execute(session)
    return RunResult(run_id, error is None, error, session.reports, session.failed_checks, session.warnings)
