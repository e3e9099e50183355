import hashlib
import time

import pytest

from dedup_assets.actions import lifecycle
from dedup_assets.settings import Limits
from dedup_assets.stages import pipeline
from dedup_assets.store.files import FileStore
from dedup_assets_tests.makers import prose


@pytest.fixture
def missing(harness):
    return harness.manifest([{"location": harness.inbox / "late.txt", "id": "late", "received": "2026-03-01"}])


def test_a_failed_fetch_is_retried_from_the_ledger_alone(harness, missing):
    harness.run(missing)
    assert harness.delivery("late").outcome == "failed"
    harness.reopen()
    harness.put("late.txt", prose(1))
    assert list(map(str, pipeline.days_with_work(harness.home))) == ["2026-03-01"]
    pipeline.process(harness.home)
    assert harness.delivery("late").outcome == "new"


def test_pauses_grow_until_the_period_ends_and_retry_revives(harness, missing, monkeypatch):
    start, tried = time.time(), []
    for minute in [*[0] * 4, *range(1, 20), 8 * 24 * 60, 9 * 24 * 60]:
        monkeypatch.setattr(time, "time", lambda minute=minute: start + 60 * minute)
        tried += [minute] * harness.run(missing)["fetched_files"]["attempted"]
    assert tried == [0, 0, 0, 0, 1, 3, 7, 15, 8 * 24 * 60]
    assert harness.delivery("late").reason == "given_up"
    harness.put("late.txt", prose(1))
    assert lifecycle.retry(harness.home) == 1
    pipeline.process(harness.home)
    assert harness.delivery("late").outcome == "new"


@pytest.mark.parametrize(
    ("trusted", "owner", "outcome"),
    [(True, "acme", "duplicate"), (False, "acme", "failed"), (True, "globex", "failed")],
)
def test_a_stated_hash_saves_the_fetch_only_on_a_trusted_feed_of_that_owner(harness, trusted, owner, outcome):
    sha256 = hashlib.sha256(harness.put("a.txt", prose(1)).read_bytes()).hexdigest()
    harness.run(harness.feed(owner="acme"))
    harness.run(
        harness.manifest([{"location": "nowhere.txt", "id": "b", "sha256": sha256}], trusted=trusted, owner=owner)
    )
    assert harness.delivery("b").outcome == outcome


def test_known_bytes_are_stored_and_extracted_once(harness):
    for name in "abc":
        harness.put(name, prose(1))
    assert harness.run()["extracted_structure"]["extracted"] == 1
    assert len(harness.home.storage.find("files")) == 1


def test_past_the_limits_a_file_is_kept_and_flagged_or_else_skipped(harness):
    harness.reopen(limits=Limits(file_size=100, fetch_size=1_000))
    harness.put("large.txt", "word " * 100)
    harness.put("huge.txt", "word " * 1_000)
    harness.run()
    assert harness.document("large.txt").flags == ["too_large", "unreadable"]
    assert (harness.delivery("huge.txt").outcome, harness.delivery("huge.txt").reason) == ("skipped", "too_large")


def test_a_file_store_that_cannot_be_written_fails_the_run_and_the_next_does_the_work(harness, monkeypatch):
    def full(*_):
        raise OSError(28, "No space left on device")

    harness.put("a.txt", prose(1))
    with monkeypatch.context() as patch, pytest.raises(OSError, match="No space"):
        patch.setattr(FileStore, "put", full)
        harness.run()
    assert harness.delivery("a.txt").outcome == "pending"
    harness.run()
    assert harness.delivery("a.txt").outcome == "new"
