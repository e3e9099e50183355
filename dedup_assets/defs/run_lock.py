"""Lets the runs on one home take turns, and fails those that were killed, which Dagster would show as started for ever.

The lock ends with its process, on whatever machine. The ledger names the runs that hold it, so whoever gets the lock
and finds a name there knows that this run is dead. Runs that reserve their owners share the lock, and each has one of
its own to show the others that it lives.
"""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, nullcontext
from functools import cache

import dagster as dg
from sqlalchemy import delete, select

from dedup_assets.store.ledger import Ledger
from dedup_assets.store.reservations import Reservations
from dedup_assets.store.schema.monitoring import active_run
from dedup_assets.store.sql import bulk

KILLED = "Its process was killed. The next run does what it left undone."


@contextmanager
def run_lock(
    ledger: Ledger,
    instance: dg.DagsterInstance,
    run_id: str,
    on_wait: Callable[[], object] = lambda: None,
    reservations: Reservations | None = None,
) -> Iterator[None]:
    on_wait = cache(on_wait)

    def stand_back() -> None:
        on_wait()
        if reservations:  # A run that has the lock may be waiting for the same owners.
            reservations.release()

    with ExitStack() as held:
        held.enter_context(ledger.lock("run", stand_back, shared=reservations is not None))
        if reservations:
            reservations.on_wait = on_wait
            reservations.wait()
            held.enter_context(ledger.lock(f"run {run_id}"))
        _fail_killed(ledger, instance, but=run_id)
        with ledger.write(owners=()) as connection:
            bulk.insert(connection, active_run, ("run_id",), [(run_id,)], on_conflict="ignore")
        try:
            yield
        finally:
            _forget(ledger, run_id)


def is_idle(ledger: Ledger, instance: dg.DagsterInstance) -> bool:
    """Whether no run holds the lock."""
    with ledger.try_lock("run") as free:
        if free:
            _fail_killed(ledger, instance)
    return free


def fail_run(instance: dg.DagsterInstance, run_id: str, why: str) -> None:
    run = instance.get_run_by_id(run_id)
    if run and not run.is_finished:
        instance.report_run_failed(run, why)


def _fail_killed(ledger: Ledger, instance: dg.DagsterInstance, but: str | None = None) -> None:
    with ledger.read() as connection:
        others = set(connection.scalars(select(active_run))) - {but}
    for other in others:
        with nullcontext(True) if ledger.on_sqlite else ledger.try_lock(f"run {other}") as is_dead:
            if is_dead:
                fail_run(instance, other, KILLED)
                _forget(ledger, other)


def _forget(ledger: Ledger, run_id: str) -> None:
    with ledger.write(owners=()) as connection:
        connection.execute(delete(active_run).filter_by(run_id=run_id))
