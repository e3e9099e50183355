"""Lets the runs on one home take turns, and fails those that were killed, which Dagster would show as started for ever.

The lock ends with its process, on whatever machine. The ledger names the run that holds it, so whoever gets the lock
and finds a name there knows that this run is dead.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

import dagster as dg
from sqlalchemy import delete, insert, select

from dedup_assets.store.ledger import Ledger
from dedup_assets.store.schema.monitoring import active_run

KILLED = "Its process was killed. The next run does what it left undone."


@contextmanager
def run_lock(
    ledger: Ledger, instance: dg.DagsterInstance, run_id: str, on_wait: Callable[[], object] = lambda: None
) -> Iterator[None]:
    with ledger.lock("run", on_wait):
        _hand_over(ledger, instance, run_id)
        try:
            yield
        finally:
            with ledger.write() as connection:
                connection.execute(delete(active_run))


def is_idle(ledger: Ledger, instance: dg.DagsterInstance) -> bool:
    """Whether no run holds the lock."""
    with ledger.try_lock("run") as free:
        if free:
            _hand_over(ledger, instance, None)
    return free


def fail_run(instance: dg.DagsterInstance, run_id: str, why: str) -> None:
    run = instance.get_run_by_id(run_id)
    if run and not run.is_finished:
        instance.report_run_failed(run, why)


def _hand_over(ledger: Ledger, instance: dg.DagsterInstance, run_id: str | None) -> None:
    with ledger.read() as connection:
        killed = connection.scalar(select(active_run))
    if killed and killed != run_id:
        fail_run(instance, killed, KILLED)
    if killed or run_id:
        with ledger.write() as connection:
            connection.execute(delete(active_run))
            if run_id:
                connection.execute(insert(active_run).values(run_id=run_id))
