"""Executes the job in this process for the command line, on the home's instance, as the UI would in another."""

import uuid
from collections.abc import Callable, Collection, Sequence
from datetime import date
from typing import NamedTuple

import dagster as dg

from dedup_assets.checks import CheckResult
from dedup_assets.defs.asset_checks import check_result
from dedup_assets.defs.causes import cause_of
from dedup_assets.defs.instance import open_instance
from dedup_assets.defs.names import Names
from dedup_assets.defs.partitions import ALSO_TAKES, daily_partitions, plan_runs, run_tags
from dedup_assets.defs.project import pipeline_definitions
from dedup_assets.defs.resources import ListFeeds
from dedup_assets.defs.run_lock import fail_run, run_lock
from dedup_assets.feeds import redact_text
from dedup_assets.home import Home
from dedup_assets.stages.pipeline import days_with_work

_OF_OUR_LOCATION = {".dagster/repository": "__repository__@dedup_assets"}
"""The job's page in the UI lists only runs with this tag, which names the location in workspace.yaml."""
_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}
_NAMES = Names()


class Launch(NamedTuple):
    days: Collection[date]
    """Those that are known to have work."""
    first: date = date.min
    last: date = date.max
    """The run takes every day between the two that has work once the feeds are listed."""
    list_feeds: ListFeeds = lambda home: []
    on_wait: Callable[[], object] = lambda: None
    """Is called if another run is at work on the home."""


class Launched(NamedTuple):
    error: str | None
    """One line on why the run failed."""
    failed_checks: Sequence[CheckResult] = ()
    """Warnings too."""


def run_days(home: Home, launch: Launch) -> Launched:
    """Ctrl-C ends the run, and is then raised."""
    today = home.settings.today()
    tags = run_tags(launch.days, today)
    try:
        with open_instance(home) as instance:
            run = _execute(home, instance, launch, tags | {ALSO_TAKES: f"{launch.first}/{launch.last}"})
            left = [day for day in days_with_work(home) if launch.first <= day <= launch.last] if run.error else []
            if not left or ALSO_TAKES not in tags:
                return run
            # Dagster shows only a run's own partitions as failed, so the days that are left get runs of their own.
            launch = launch._replace(days=left, list_feeds=lambda home: [])
            runs = [_execute(home, instance, launch, run_tags(days, today)) for days in plan_runs(left)]
            return next((run for run in runs if run.error), runs[-1])
    except Exception as error:
        return Launched(redact_text(f"the run failed: {getattr(error, 'orig', error)}".partition("\n")[0]))


def _execute(home: Home, instance: dg.DagsterInstance, launch: Launch, tags: dict[str, str]) -> Launched:
    daily = daily_partitions(home, min(launch.days))
    job = pipeline_definitions(home.settings, _NAMES, daily).resolve_job_def(_NAMES.job)
    given = {_NAMES.home: home, _NAMES.feeds: launch.list_feeds}
    run_id = str(uuid.uuid4())
    with run_lock(home.ledger, instance, run_id, launch.on_wait, home.reservations):
        try:
            result = job.execute_in_process(
                _QUIET,
                instance,
                raise_on_error=False,
                run_id=run_id,
                tags=tags | _OF_OUR_LOCATION,
                resources={key: dg.ResourceDefinition.hardcoded_resource(value) for key, value in given.items()},
            )
        except (KeyboardInterrupt, dg.DagsterExecutionInterruptedError):
            fail_run(instance, run_id, "It was interrupted.")
            raise KeyboardInterrupt from None
    failed_checks = [check_result(each) for each in result.get_asset_check_evaluations() if not each.passed]
    if result.success:
        return Launched(None, failed_checks)
    cause = cause_of(result.all_events[-1])
    if "DagsterExecutionInterruptedError" in cause.line:
        raise KeyboardInterrupt
    return Launched(f"the run failed: {cause.step}: {cause.line}", failed_checks)
