"""Spreads a stage's work over several writer processes, by owner. Each owner's rows go to one, in their order."""

import os
from collections import Counter
from collections.abc import Callable, Sequence
from contextlib import nullcontext
from functools import partial

from sqlalchemy import ColumnElement, Table, false, select

from dedup_assets.errors import DedupError
from dedup_assets.home import Home
from dedup_assets.records import Report
from dedup_assets.settings import Settings
from dedup_assets.stages.threads import thread_map
from dedup_assets.store import origins
from dedup_assets.store.sql.bulk import KEYS, for_keys
from dedup_assets.store.sql.locks import HeldLocks
from dedup_assets.workers import Failure

Job = Callable[[Home], Report]


def count_writers(home: Home) -> int:
    return 1 if home.ledger.on_sqlite else home.settings.writers


def spread(
    home: Home,
    work: Callable[[Home, list[int]], Report],
    table: Table,
    ids: list[int],
    unless: ColumnElement[bool] = false(),  # noqa: B008
) -> Report:
    """Calls `work` with each writer's share of these rows, and returns the sum of the reports.

    It is all done in this process if there is one writer or one owner, or if `unless` holds for any of the rows.
    """
    rows = []
    if len(ids) > 1 and count_writers(home) > 1:
        with home.ledger.read() as connection:
            rows = for_keys(connection, select(table.c.id, table.c.owner, unless).where(table.c.id.in_(KEYS)), ids)
    slots = {owner: home.ledger.slot_of(owner) for owner in {owner for _, owner, _ in rows}}
    if len(set(slots.values())) < 2 or any(bound for _, _, bound in rows):
        return work(home, ids)
    slot_of = {key: slots[owner] for key, owner, _ in rows}
    dealt = _balance(Counter(slot_of.values()), count_writers(home))
    shares = [[key for key in ids if slot_of.get(key) in each] for each in dealt]
    return in_writers(home, [partial(_on_rows, work, share) for share in shares])


def may_have_counted(home: Home, report: Report, name: str) -> bool:
    """Whether the ledger has to be asked for the work that `name` counts. A killed writer's count is lost."""
    return bool(report[name]) or count_writers(home) > 1


def in_writers(home: Home, jobs: Sequence[Job]) -> Report:
    """Runs each job in a writer process. One whose process is killed is run once more, and finds what is left."""
    if len(jobs) < 2:
        return sum((job(home) for job in jobs), Report())
    with home.ledger.read() as connection:
        names = {name for each in origins.load_all(connection).values() for name in each.feed.passwords_env}
    passwords = {name: os.environ[name] for name in names if name in os.environ}
    # A Dask thread stands for one core.
    workers = 1 if home.settings.dask_scheduler else max(home.settings.workers // len(jobs), 1)
    settings = home.settings.model_copy(update={"writers": 1, "workers": workers, "dask_scheduler": None})
    report = Report()
    for _, result in home.writers.map(partial(_write, settings, passwords, home.ledger.advisory.held()), jobs):
        if isinstance(result, Failure):
            raise DedupError("a writer process was killed twice: lower `writers` if memory ran out, and run again")
        report += result
    return report


def share_out(home: Home, name: str, work: Callable[[int], Report], numbers: list[int], threads: int) -> Report:
    """Works on each number under its own lock. Those that another process holds come last, so that both get on."""

    def work_if_free(number: int) -> Report | None:
        with nullcontext(True) if home.ledger.on_sqlite else home.ledger.try_lock(f"{name} {number}") as free:
            return work(number) if free else None

    reports = dict(zip(numbers, thread_map(work_if_free, numbers, threads), strict=True))
    for number in [number for number, report in reports.items() if report is None]:
        with home.ledger.lock(f"{name} {number}"):
            reports[number] = work(number)
    return sum(filter(None, reports.values()), Report())


def _balance(sizes: Counter[int], writers: int) -> list[set[int]]:
    """Deals slots out, the largest first, each to the writer that has least so far."""
    shares: list[set[int]] = [set() for _ in range(min(writers, len(sizes)))]
    loads = [0] * len(shares)
    for slot, size in sizes.most_common():
        shares[least := loads.index(min(loads))].add(slot)
        loads[least] += size
    return shares


def _on_rows(work: Callable[[Home, list[int]], Report], ids: list[int], home: Home) -> Report:
    return work(home, ids)


def _write(settings: Settings, passwords: dict[str, str], locks: HeldLocks, job: Job) -> Report:
    os.environ.update(passwords)
    with Home(settings) as home:
        home.ledger.advisory.depend_on(locks)
        return job(home)
