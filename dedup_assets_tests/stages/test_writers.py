"""Several writers on a real PostgreSQL server: each owner's results are those that one writer gives."""

import multiprocessing
import os
import random
import signal
import threading
from collections import defaultdict
from concurrent.futures import wait
from contextlib import ExitStack, closing, contextmanager

import dagster as dg
import pytest
from sqlalchemy import func, select, update

from dedup_assets.actions.adding import Upload, Uploader
from dedup_assets.actions.search_index import update_index
from dedup_assets.defs.run_lock import run_lock
from dedup_assets.errors import LedgerError
from dedup_assets.home import Home, open_ledger
from dedup_assets.records import Scope
from dedup_assets.reports import run_summary
from dedup_assets.stages import pipeline
from dedup_assets.stages.boilerplate import stage as boilerplate
from dedup_assets.stages.deliveries.stage import list_feeds
from dedup_assets.stages.near_duplicate_groups.stage import warm_up
from dedup_assets.stages.threads import in_thread
from dedup_assets.store import claims
from dedup_assets.store.publishing import outbox
from dedup_assets.store.schema.intake import deliveries, erasures
from dedup_assets.store.schema.reporting import tallies
from dedup_assets.store.schema.search import search_names
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.locks import lock_key
from dedup_assets_tests.faults.scene import BILL, fill, result
from dedup_assets_tests.harness import Harness
from dedup_assets_tests.makers import edited, prose
from dedup_assets_tests.postgresql_server import execute
from dedup_assets_tests.workers.hazards import eventually

OWNERS = ("north", "south", "mill", "works")
GROUP = {"companies": [{"owner": "mill", "group": "timber"}, {"owner": "works", "group": "timber"}]}


@pytest.fixture
def harness(tmp_path, postgresql_url):
    warm_up()  # Forked writers then need not each load the kernels.
    harness = Harness(tmp_path, database_url=postgresql_url, invoices=GROUP, workers=1)
    yield harness
    harness.home.close()


def rows(seed, owners=OWNERS):
    """Copies, near-duplicates and invoices. The same ids and texts recur among the owners."""
    chance, made = random.Random(seed), []
    for number in range(12):
        for owner in owners:
            text, fields = prose(chance.randrange(5), 80), {}
            if (kind := chance.random()) < 0.3:
                text = edited(text, chance.randrange(9), 1)
            elif kind < 0.6:
                text, fields = prose(100 + number, 30), BILL | {"total": chance.choice(("10.00", "12.00"))}
            made.append({"id": number, "owner": owner, "text": text, "received": "2024-03-01", **fields})
    return made


def outcome(harness):
    history = defaultdict(list)
    for kind, document in harness.changes():
        history[document].append(kind)
    return result(harness) | {"changes": history}


def run_mirror(harness, seed):
    """The second listing replaces most of the first. Returns the reports."""
    feeds = (harness.manifest(rows(each), name="all", mode="mirror", max_retired_share=1) for each in (seed, seed + 1))
    return [harness.run(feed) for feed in feeds]


def waiting(harness):
    url = harness.home.settings.database_url.get_secret_value()
    return execute(url, "SELECT 1 FROM pg_stat_activity WHERE wait_event_type = 'Lock'")


@contextmanager
def paused_before_commit(home, action):
    """Starts `action` on a thread, and keeps its first write of many rows open until the block ends."""
    reached, released, write = threading.Event(), threading.Event(), home.ledger._write

    @contextmanager
    def pausing(owners):
        with write(owners) as connection:
            yield connection
            if connection.scalar(select(func.pg_current_xact_id_if_assigned())):
                reached.set()
                released.wait(60)

    home.ledger._write = pausing
    done = in_thread(action)
    try:
        assert reached.wait(60)
        yield
    finally:
        released.set()
        done.result()


def test_results_and_reports_are_those_of_one_writer(harness, tmp_path):
    alone = Harness(tmp_path / "alone", invoices=GROUP, workers=1)
    harness.reopen(writers=3)
    with alone.home:
        assert run_mirror(harness, 3) == run_mirror(alone, 3)
        assert outcome(harness) == (expected := outcome(alone))
    assert expected["reviews"]
    assert {"superseded", "added"} <= {kind for kinds in expected["changes"].values() for kind in kinds}


def test_a_killed_writers_share_is_done_by_another(harness, tmp_path, monkeypatch):
    run, add = os.getpid(), claims.add

    def add_and_die_once(*arguments):
        add(*arguments)
        if os.getpid() != run and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)

    monkeypatch.setattr(claims, "add", add_and_die_once)
    alone = Harness(tmp_path / "alone", invoices=GROUP, workers=1)
    harness.reopen(writers=2)
    with alone.home:
        for each in (harness, alone):
            each.run(each.manifest(rows(5), name="all"))
        assert (tmp_path / "killed").exists()
        assert outcome(harness) == outcome(alone)


def test_a_writer_that_is_killed_between_two_steps_leaves_neither_undone(harness, tmp_path, monkeypatch):
    run, learn = os.getpid(), boilerplate.new_entries

    def learn_and_die_once(*arguments):
        found = learn(*arguments)
        if os.getpid() != run and any(found.values()) and not (tmp_path / "killed").exists():
            (tmp_path / "killed").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return found

    monkeypatch.setattr(boilerplate, "new_entries", learn_and_die_once)
    alone = Harness(tmp_path / "alone", invoices=GROUP, workers=1)
    harness.reopen(writers=2)
    with alone.home:
        for each in (harness, alone):
            each.run(fill(each))
        assert (tmp_path / "killed").exists()
        assert outcome(harness) == outcome(alone)


def test_writers_stop_when_their_run_has_lost_its_lock(harness):
    harness.reopen(writers=2)
    harness.list(harness.manifest(rows(1)))
    pipeline.process(harness.home, end="normalised_text")
    with harness.home.ledger.lock("run"):
        ((session, _),) = harness.home.ledger.advisory.held()
        execute(harness.home.settings.database_url.get_secret_value(), f"SELECT pg_terminate_backend({session}, 5000)")
        with pytest.raises(LedgerError, match="`run` lock was lost"):
            pipeline.process(harness.home, start="unique_documents")
    assert {each.outcome for each in harness.deliveries()} == {"pending"}


def test_a_run_that_waits_behind_a_backup_leaves_its_owners_to_the_run_ahead(harness):
    ahead, url, waited = harness.home, harness.home.settings.database_url.get_secret_value(), threading.Event()

    def run(home):
        with run_lock(home.ledger, dg.DagsterInstance.ephemeral(), "behind", waited.set, home.reservations):
            pass

    with Home(ahead.settings) as behind, behind.beside_other_runs():
        with ahead.beside_other_runs(), ahead.ledger.lock("run", shared=True):
            backup = in_thread(execute, url, f"SELECT pg_advisory_lock({lock_key('run')})")
            eventually(lambda: waiting(harness))
            behind.reservations.want(["north"])
            later = in_thread(run, behind)
            assert waited.wait(60)
            ahead.reservations.want(["north"])
            in_thread(ahead.reservations.wait).result(20)
        backup.result()
        later.result()


def test_a_run_removes_no_file_of_another_runs_owner(harness):
    stored = harness.home.files.put("south", [b"purged, and about to be recorded again"])
    with harness.home.ledger.write() as connection:
        bulk.insert(connection, erasures, ("sha256", "owner"), [(stored.sha256, "south")])
    for owner, left in (("north", 1), ("south", 0)):
        pipeline.process(harness.home, Scope(owners=(owner,)), start="loaded_documents")
        assert len(harness.home.storage.find("files")) == left


@pytest.mark.parametrize(
    ("first", "second", "waits"),
    [
        (["north"], ["south"], False),
        (["north"], ["south", "north"], True),
        (["mill"], ["works"], True),
        (["north"], None, True),
        (None, (), True),
    ],
)
def test_who_waits_for_whom(harness, first, second, waits):
    def write(ledger):
        with ledger.write(second) as connection:
            return bulk.allocate_ids(connection, deliveries, 2)

    with closing(open_ledger(harness.home.settings)) as other:
        with harness.home.ledger.write(first) as connection:
            assert bulk.allocate_ids(connection, deliveries, 2) == range(1, 3)
            done = in_thread(write, other)
            eventually(lambda: done.done() or waiting(harness))
            assert done.done() != waits
        assert done.result() == range(3, 5)


def test_a_consumer_misses_no_change_that_commits_late(harness):
    harness.list(harness.manifest(rows(1, OWNERS[:2])))
    pipeline.process(harness.home, end="near_duplicate_groups")

    def load(home, owner):
        return pipeline.process(home, Scope(deliveries=(), owners=(owner,)), start="loaded_documents")

    with Home(harness.home.settings) as slow, Home(harness.home.settings) as quick:
        with paused_before_commit(slow, lambda: load(slow, "north")):
            done = in_thread(load, quick, "south")
            eventually(lambda: done.done() or waiting(harness))
            with harness.home.ledger.read() as connection:
                seen = outbox.changes_after(connection, 0, 100)
        done.result()
    assert len(seen) + len(harness.changes(seen[-1].cursor if seen else 0)) == len(harness.documents()) > 10


def test_the_search_index_misses_no_delivery_that_commits_late(harness):
    north, south = (harness.manifest(rows(1, [owner]), f"{owner}.csv") for owner in OWNERS[:2])
    update_index(harness.home)
    with Home(harness.home.settings) as slow:
        list_feeds(slow, [harness.manifest(rows(1, ["mill"]), "north.csv")])
        harness.manifest(rows(1, ["north"]), "north.csv")
        with paused_before_commit(slow, lambda: list_feeds(slow, [north])):
            harness.list(south)
            indexed = in_thread(update_index, harness.home)
            eventually(lambda: waiting(harness))
    indexed.result()
    with harness.home.ledger.read() as connection:
        assert bulk.count(connection, select(search_names)) == len(harness.deliveries()) == 36


def test_writers_that_drop_the_same_tallies_do_not_deadlock(harness):
    with harness.home.ledger.write() as connection:
        bulk.allocate_ids(connection, deliveries, 4_094)
    harness.list(harness.manifest(rows(1, OWNERS[:2])[1:]))
    with harness.home.ledger.write() as connection:
        counted = [(block, "block", "", "", "", "", 0, 0) for block in (0, 1)]
        bulk.insert(
            connection, tallies, [each.name for each in tallies.c if each.name not in ("owner", "places")], counted
        )

    def touch(connection, key):
        connection.execute(update(deliveries).filter_by(id=key).values(flags="forced"))

    def from_the_last_block(ledger):
        with ledger.write(["north"]) as connection:
            touch(connection, 4_096)

    with closing(open_ledger(harness.home.settings)) as other:
        with harness.home.ledger.write(["south"]) as connection:
            touch(connection, 4_095)
            done = in_thread(from_the_last_block, other)
            eventually(lambda: done.done() or waiting(harness))
            assert not done.done()
            touch(connection, 4_097)
        done.result()


def add_all(settings, number, owner):
    with Home(settings) as home:
        uploader = Uploader(home, f"process {number}")
        for batch in bulk.batched(range(12), 4):
            uploader.add([Upload(prose(seed, 40).encode(), owner) for seed in batch])


def test_processes_add_to_the_same_and_to_other_owners(harness):
    harness.home.close()
    fork = multiprocessing.get_context("fork")
    owners = enumerate(("north", "north", "south"))
    processes = [fork.Process(target=add_all, args=(harness.home.settings, *each)) for each in owners]
    for process in processes:
        process.start()
    for process in processes:
        process.join()
    assert [process.exitcode for process in processes] == [0, 0, 0]
    harness.reopen()
    found = sorted((each.owner, len(each.sources)) for each in harness.documents())
    assert found == [("north", 2)] * 12 + [("south", 1)] * 12
    assert sum(kind == "added" for kind, _ in harness.changes()) == 24


def test_a_run_leaves_another_runs_owners_and_takes_over_what_nobody_has(harness):
    feeds = {owner: harness.manifest(rows(1, [owner]), f"{owner}.csv") for owner in OWNERS}
    harness.list(feeds["mill"])
    home, waited = harness.home, threading.Event()
    with Home(home.settings) as other, Home(home.settings) as third, home.beside_other_runs():
        began = run_summary.checkpoint(home)
        with third.beside_other_runs(), ExitStack() as run:
            run.enter_context(other.beside_other_runs())
            list_feeds(other, [feeds["south"]])
            harness.list(feeds["north"])
            pipeline.reserve_owners(home)
            pipeline.process(home, Scope(owners=home.reservations.everyone()))
            assert {each.owner for each in harness.deliveries() if each.outcome == "pending"} == {"south"}
            assert run_summary.summarise(home, began).delivered == 12

            third.reservations.on_wait = waited.set
            list_feeds(third, [feeds["south"]])
            reserved = in_thread(pipeline.reserve_owners, third)
            assert waited.wait(60)
            assert wait([reserved], 0.1).not_done
            run.close()
            reserved.result()
