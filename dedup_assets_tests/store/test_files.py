import random
import threading

import pytest

from dedup_assets.errors import DedupError
from dedup_assets.stages.threads import thread_map
from dedup_assets.store import files
from dedup_assets.store.files import LocalStorage, open_storage


def write(storage, path, data):
    with storage.create(path) as file:
        file.write(data)


def test_a_sweep_takes_what_killed_writers_left_and_spares_one_at_work(tmp_path):
    storage = LocalStorage(str(tmp_path))
    with storage.create("files/a") as file:
        file.write(b"whole")
        for name in ("with-lock", "with-lock.lock", "only-draft", "only-lock.lock"):
            (tmp_path / "unfinished" / name).touch()
        storage.remove_unfinished()
        assert len(storage.find("unfinished")) == 2
    assert (storage.find(""), storage.size("files/a")) == (["files/a"], 5)


def test_sweeps_that_race_with_writers_cost_no_file(tmp_path):
    storage, done = LocalStorage(str(tmp_path)), threading.Event()

    def sweep():
        while not done.is_set():
            storage.remove_unfinished()

    sweeper = threading.Thread(target=sweep)
    sweeper.start()
    try:
        thread_map(lambda number: write(storage, f"files/{number}", b"x"), range(200))
    finally:
        done.set()
        sweeper.join()
    assert (len(storage.find("files")), storage.find("unfinished")) == (200, [])


@pytest.fixture
def bucket(s3, tmp_path, monkeypatch):
    monkeypatch.setattr(files, "_ONE_REQUEST", 100)
    return open_storage(tmp_path, s3.bucket())


@pytest.mark.parametrize("size", [0, 100, 101, 5_000_000])
def test_an_object_of_any_size_comes_back_as_written(bucket, size):
    data = random.Random(1).randbytes(size)
    write(bucket, "files/a", data)
    assert bucket.open("files/a").read() == data


def test_an_upload_that_is_cut_short_leaves_no_object(bucket, monkeypatch):
    def copy_half(source, target, _length):
        target.write(source.read(500))
        raise OSError("cut short")

    monkeypatch.setattr(files.shutil, "copyfileobj", copy_half)
    with pytest.raises(DedupError, match="cut short"):
        write(bucket, "files/a", bytes(1_000))
    assert bucket.find("files") == []
