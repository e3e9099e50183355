"""A real scheduler and two workers on loopback, and moto's S3 server for the files."""

import socket
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from functools import partial

import psutil
import pytest
from distributed import LocalCluster

from dedup_assets.actions.purge import purge
from dedup_assets.checks import run_checks
from dedup_assets.errors import DedupError, UsageError
from dedup_assets.settings import Limits, ReadingSettings
from dedup_assets.store.files import LocalStorage
from dedup_assets.workers import Split, Workers, cluster
from dedup_assets_tests.harness import Harness
from dedup_assets_tests.makers import archive, edited, pdf, prose, resaved
from dedup_assets_tests.workers.hazards import FORMAT, eventually, hanging, has_ended


def local_cluster(workers, **options):
    options |= {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "threads_per_worker": 1}
    return LocalCluster(n_workers=workers, silence_logs="CRITICAL", **options)


@pytest.fixture(scope="module")
def dask(s3):
    with local_cluster(2) as running:
        yield running


def worker_ids(dask):
    return {nanny.pid for nanny in dask.workers.values()}


def fill(harness):
    harness.put("a.pdf", pdf(prose(1)))
    harness.put("resaved.pdf", resaved(pdf(prose(1))))
    harness.put("near.txt", edited(prose(1), 1, 3))
    harness.put("box.zip", archive(one=prose(2), two=prose(3)))


@pytest.mark.parametrize("on_dask", [False, True], ids=["local pool", "dask"])
def test_results_equal_the_local_ones(harness, tmp_path, s3, dask, on_dask):
    fill(harness)
    harness.run()
    expected, bucket = harness.documents(), s3.bucket()
    assert sorted(len(each.sources) for each in expected) == [1, 1, 1, 2]
    assert sum(each.group_id is not None for each in expected) == 2

    scheduler = dask.scheduler_address if on_dask else None
    remote = Harness(tmp_path, home=tmp_path / "remote", storage_url=f"{bucket}/prefix", dask_scheduler=scheduler)
    with remote.home as home:
        remote.run()
        assert remote.documents() == expected
        assert not {"files", "published"} & {path.name for path in home.settings.home.iterdir()}
        for folder in ("files", "published"):
            assert home.storage.find(folder) == harness.home.storage.find(folder)
        assert all(each.passed for each in run_checks(home, deep=True) if each.blocking)
        purge(home, owner="default")
        assert home.storage.find("files") + home.storage.find("published") == []


def test_a_missing_bucket_fails_the_run_and_flags_nothing(harness, s3):
    harness.reopen(storage_url="s3://never-made")
    harness.put("a.txt", prose(1))
    with pytest.raises(DedupError, match=r"storage_url cannot be used: .*bucket"):
        harness.run()
    assert harness.delivery("a.txt").outcome == "pending"


def test_a_deadly_file_is_flagged_and_no_dask_worker_dies(harness, dask):
    before = worker_ids(dask)
    limits = Limits(seconds=5, memory="500MB")
    harness.reopen(dask_scheduler=dask.scheduler_address, reading=ReadingSettings(formats=(FORMAT,)), limits=limits)
    causes = {"crash": "crashed", "hang": "timed_out", "swell": "out_of_memory"}
    for order in (*causes, "fine"):
        harness.put(order, f"hazard: {order}")
    harness.run()
    flags = {order: set(harness.document(order).flags) for order in (*causes, "fine")}
    assert flags == {order: {"unreadable", cause} for order, cause in causes.items()} | {"fine": set()}
    assert worker_ids(dask) == before


def test_a_killed_dask_worker_loses_nothing_and_flags_nothing(harness, dask, tmp_path):
    harness.reopen(dask_scheduler=dask.scheduler_address, reading=ReadingSettings(formats=(FORMAT,)))
    fill(harness)
    harness.put("slow", f"hazard: hang-once {tmp_path / 'pids'}")
    with ThreadPoolExecutor(1) as thread:
        run = thread.submit(harness.run)
        reader, worker = hanging(tmp_path / "pids")
        assert worker.pid in worker_ids(dask)
        worker.kill()
        run.result()
    assert [each.flags for each in harness.documents()] == [[]] * 5
    eventually(lambda: has_ended(reader))


def in_parts(number):
    return Split([partial(abs, -each) for each in range(number)], tuple)


def test_parts_run_on_the_cluster(harness, dask):
    harness.reopen(dask_scheduler=dask.scheduler_address)
    assert harness.home.workers.processes() == 2
    assert dict(harness.home.workers.map(in_parts, [1, 12])) == {1: (0,), 12: tuple(range(12))}


class ThisDiskOnly(LocalStorage, frozen=True):
    """Looks empty from any other process, as a folder does from another machine."""

    pid: int

    def size(self, path):
        return super().size(path) if psutil.Process().pid == self.pid else None


def test_workers_that_cannot_see_the_files_are_refused(harness, dask, tmp_path):
    settings = harness.home.settings.model_copy(update={"dask_scheduler": dask.scheduler_address})
    workers = Workers(settings, ThisDiskOnly(str(tmp_path), psutil.Process().pid))
    with pytest.raises(UsageError, match="set storage_url, or mount the home"):
        list(workers.map(abs, [1], [1]))
    workers.close()


def test_an_adaptive_cluster_is_given_work_before_it_has_a_worker(harness):
    with local_cluster(0) as adaptive:
        adaptive.adapt(minimum=0, maximum=1, interval="100ms", wait_count=100)
        settings = harness.home.settings.model_copy(update={"dask_scheduler": adaptive.scheduler_address})
        with closing(Workers(settings, harness.home.storage)) as workers:
            assert list(workers.map(abs, [-1], [1])) == [(-1, 1)]


def test_a_cluster_that_cannot_work_fails_the_run_and_flags_nothing(harness, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 1)
    monkeypatch.setattr(cluster, "WAIT_FOR_WORKERS_SECONDS", 0.2)
    harness.put("a.txt", prose(1))
    with socket.socket() as closed, local_cluster(0) as idle:
        closed.bind(("127.0.0.1", 0))
        faults = {f"127.0.0.1:{closed.getsockname()[1]}": "cannot be reached", idle.scheduler_address: "has no workers"}
        for address, words in faults.items():
            harness.reopen(dask_scheduler=address)
            with pytest.raises(DedupError, match=words):
                harness.run()
        harness.reopen(dask_scheduler=None)
    harness.run()
    assert harness.document("a.txt").flags == []
