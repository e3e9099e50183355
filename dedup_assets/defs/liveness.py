"""Tells runs that are alive from those whose process was killed, which Dagster would show as started for ever.

A run holds a lock of its own name, which ends with its process on whatever machine, and a tag says that it does.
"""

import time
from collections.abc import Iterator
from contextlib import contextmanager

import dagster as dg

from dedup_assets.defs.steps import Wiring
from dedup_assets.home import Home

HELD, RELEASED = "held", "released"

_STATUS = dg.DagsterRunStatus
_UNFINISHED = [_STATUS.QUEUED, _STATUS.NOT_STARTED, _STATUS.STARTING, _STATUS.STARTED, _STATUS.CANCELING]
_GRACE_SECONDS = 600
"""A run of our job is without its lock for a moment at its start and at its end. This long is no moment."""


def lock_of(run_id: str) -> str:
    return f"running/{run_id}"


@contextmanager
def alive(wiring: Wiring, home: Home, instance: dg.DagsterInstance, run_id: str) -> Iterator[None]:
    with home.ledger.lock(lock_of(run_id)):
        instance.add_run_tags(run_id, {wiring.lock_tag: HELD})
        try:
            yield
        finally:
            instance.add_run_tags(run_id, {wiring.lock_tag: RELEASED})


def is_ours(wiring: Wiring, run: dg.DagsterRun) -> bool:
    return run.job_name == wiring.job or wiring.lock_tag in run.tags


def fail_dead_runs(wiring: Wiring, home: Home, instance: dg.DagsterInstance) -> list[str]:
    """Returns the ids of this home's other unfinished runs."""
    living = []
    for record in instance.get_run_records(dg.RunsFilter(statuses=_UNFINISHED)):
        run = record.dagster_run
        if not is_ours(wiring, run):
            continue
        if run.tags.get(wiring.lock_tag) == HELD:
            with home.ledger.try_lock(lock_of(run.run_id)) as free:
                dead = free
        else:
            idle = time.time() - record.update_timestamp.timestamp()
            dead = run.job_name == wiring.job and run.status == _STATUS.STARTED and idle > _GRACE_SECONDS
        # It may have ended properly since it was read.
        if dead and instance.get_run_by_id(run.run_id) == run:
            instance.report_run_failed(run, "Its process was killed. The next run does what it left undone.")
        else:
            living.append(run.run_id)
    return living
