"""Faults at each point at which a stage makes something last. The next run must give a clean run's result."""

import errno
import multiprocessing
import os
import resource
import signal
import sys
import traceback
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path

import pytest

from dedup_assets.errors import LedgerError
from dedup_assets.stages import pipeline
from dedup_assets.store import claims
from dedup_assets.store.ledger import Ledger
from dedup_assets_tests.faults.scene import fill, result
from dedup_assets_tests.harness import Harness
from dedup_assets_tests.postgresql_server import execute

STAGES = ["deliveries", *pipeline.AFTER_LISTING]


@pytest.fixture(scope="module")
def clean(tmp_path_factory):
    harness = Harness(tmp_path_factory.mktemp("clean"))
    with harness.home:
        harness.run(fill(harness))
        found = result(harness)
    assert {reason for _, reason, _ in found["deliveries"].values()} >= {"same_bytes", "same_text", "same_invoice"}
    assert found["reviews"]
    assert any(text != body for text, body, *_ in found["documents"].values())
    return found


def current_stage():
    files = [Path(frame.filename) for frame in traceback.extract_stack()]
    return next((file.parent.name for file in files if file.parent.name in STAGES), None)


def before_commits(monkeypatch, fault):
    write = Ledger._write

    @contextmanager
    def faulty(ledger, owners):
        with write(ledger, owners) as connection:
            yield connection
            fault()

    monkeypatch.setattr(Ledger, "_write", faulty)


def kill_with_writer(run):
    """The caller is the run's process, or one of its writers."""
    for process in (run, os.getpid()):
        os.kill(process, signal.SIGKILL)


def run_in_a_fork(harness, feed, prepare):
    """Returns its exit status: 1 for an error of the ledger's or the disk's."""

    def run():
        harness.reopen()
        prepare()
        try:
            with harness.home.ledger.lock("run"):
                harness.run(feed)
        except (LedgerError, OSError):
            sys.exit(1)
        except Exception:
            traceback.print_exc()
            sys.exit(2)

    harness.home.close()
    process = multiprocessing.get_context("fork").Process(target=run)
    process.start()
    process.join()
    return process.exitcode


def assert_recovers(harness, feed, clean):
    with harness.home.ledger.lock("run"):
        harness.run(feed)
    assert result(harness) == clean
    assert pipeline.days_with_work(harness.home) == []


def test_a_kill_before_every_commit(harness, database_url, clean, monkeypatch, tmp_path):
    """Each run gets one commit further than the one before, or dies in a later stage."""
    feed, log = fill(harness), tmp_path / "kills"
    log.touch()

    def arm():
        commits = {stage: count() for stage in STAGES}
        kills, run = log.read_text().split(), os.getpid()

        def kill():
            if next(commits[stage := current_stage()]) == kills.count(stage):
                log.write_text(" ".join([*kills, stage]))
                kill_with_writer(run)

        before_commits(monkeypatch, kill)

    while status := run_in_a_fork(harness, feed, arm):
        assert status == -signal.SIGKILL
    assert set(log.read_text().split()) == set(STAGES)
    assert_recovers(harness, feed, clean)


@pytest.mark.parametrize("stage", ["fetched_files", "loaded_documents"])
def test_a_kill_while_a_file_is_written(harness, clean, monkeypatch, stage):
    def arm():
        run = os.getpid()
        monkeypatch.setattr(os, "fsync", lambda _: current_stage() == stage and kill_with_writer(run))

    feed = fill(harness)
    assert run_in_a_fork(harness, feed, arm) == -signal.SIGKILL
    assert list(harness.home.settings.home.glob("unfinished/*"))
    assert_recovers(harness, feed, clean)


def test_a_disk_that_fills_under_each_file(harness, database_url, clean, monkeypatch):
    """Also in a worker that stores an archive's member, and under Parquet."""
    feed = fill(harness)

    def arm():
        files = count()

        def fsync(_descriptor):
            if next(files) >= room:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))

        monkeypatch.setattr(os, "fsync", fsync)

    statuses = []
    while 0 not in statuses:
        room = len(statuses) % 2
        statuses.append(run_in_a_fork(harness, feed, arm))
    assert set(statuses) == {0, 1}
    assert_recovers(harness, feed, clean)


def test_a_disk_that_fills_under_sqlite(tmp_path, clean):
    """The kernel refuses to let the ledger's log grow, at a later point each time."""
    harness = Harness(tmp_path)
    feed, statuses = fill(harness), []

    def arm():
        resource.setrlimit(resource.RLIMIT_FSIZE, (40_000 * (len(statuses) + 1), resource.RLIM_INFINITY))

    while 0 not in statuses:
        statuses.append(run_in_a_fork(harness, feed, arm))
    assert set(statuses) == {0, 1}
    with harness.home:
        assert_recovers(harness, feed, clean)


def test_postgresql_restarts_in_every_stage(tmp_path, postgresql, postgresql_url, clean, monkeypatch):
    harness = Harness(tmp_path, database_url=postgresql_url)
    feed, run = fill(harness), os.getpid()

    def restart():
        if (hit := tmp_path / f"{current_stage()}.hit").exists():
            return
        hit.touch()
        if os.getpid() == run:
            postgresql.stop()
            postgresql.start()
        else:  # A writer cannot wait for the server's process, so it ends every session.
            execute(postgresql.url(), "SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE datname ~ '^test'")

    before_commits(monkeypatch, restart)
    with harness.home:
        for _ in STAGES:
            with suppress(LedgerError), harness.home.ledger.lock("run"):
                harness.run(feed)
        assert {each.stem for each in tmp_path.glob("*.hit")} == set(STAGES)
        assert_recovers(harness, feed, clean)


def test_a_lookup_that_raises_loads_all_and_is_made_good(harness, clean, monkeypatch):
    feed = fill(harness)
    with monkeypatch.context() as patch:
        patch.setattr(claims, "holders", lambda *_: 1 / 0)
        harness.run(feed)
    assert all("unchecked" in each.flags and len(each.sources) == 1 for each in harness.documents())
    harness.run(feed)
    mended = result(harness)
    assert (mended["copies"], len(mended["reviews"])) == (clean["copies"], len(clean["reviews"]))
    assert not any("unchecked" in each.flags for each in harness.documents())
