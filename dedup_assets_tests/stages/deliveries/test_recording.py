"""Listings of several batches, and items that carry their bytes."""

import time
from itertools import count

import pytest

from dedup_assets.actions.adding import Upload, Uploader
from dedup_assets.errors import LedgerError
from dedup_assets.records import Item
from dedup_assets.settings import FeedSettings
from dedup_assets.stages import pipeline
from dedup_assets.stages.deliveries import stage as deliveries
from dedup_assets.stages.deliveries.recording import Intent, Recorder
from dedup_assets_tests.makers import prose

NUMBERED = FeedSettings(name="api", location="api", kind=f"{__name__}:Numbered")
ITEMS = 23


def item(name, seed):
    return Item(source_id=name, location="api", owner="default", data=prose(seed).encode())


def recorder(harness):
    harness.list(NUMBERED.model_copy(update={"options": {"items": 0}}))
    return Recorder(harness.home, NUMBERED, Intent(), time.time())


class Numbered:
    """It never lists again what its cursor has passed."""

    def __init__(self, feed, settings):
        self.count = feed.options.get("items", ITEMS)

    def items(self, cursor):
        for number in range(int(cursor.value or 0), self.count):
            cursor.value = str(number + 1)
            yield item(str(number), number)


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(deliveries, "_BATCH_ITEMS", 5)


@pytest.mark.parametrize("failing", [0, 2, 4])
@pytest.mark.parametrize(("step", "error"), [("write", LedgerError("disk is full")), ("prepare", KeyboardInterrupt())])
def test_the_cursor_never_passes_a_batch_that_was_not_written(harness, monkeypatch, step, error, failing):
    real, calls = getattr(Recorder, step), count()

    def fails_once(self, batch):
        if next(calls) == failing:
            raise error
        return real(self, batch)

    monkeypatch.setattr(Recorder, step, fails_once)
    with pytest.raises(type(error)):
        harness.list(NUMBERED)
    assert len(harness.deliveries()) == 5 * failing
    assert harness.list(NUMBERED)[0].counts["listed"] == ITEMS - 5 * failing
    assert sorted(int(each.source_id) for each in harness.deliveries()) == list(range(ITEMS))


def test_a_mirror_of_several_batches_retires_only_what_has_gone(harness):
    rows = [{"id": n, "text": prose(n)} for n in range(ITEMS)]
    harness.run(harness.manifest(rows, mode="mirror"))
    rows[17]["text"] = prose(99)
    report = harness.run(harness.manifest(rows[1:], mode="mirror"))["unique_documents"]
    assert (report["new"], report["superseded"], report["retired"]) == (1, 1, 1)
    assert harness.copies() == {frozenset({str(n)}) for n in range(1, ITEMS)}


def test_a_batch_is_not_compared_with_what_the_one_before_is_about_to_replace(harness):
    recorder(harness).record([item("a", 1)])
    overlapping = recorder(harness)
    for batch in [overlapping.prepare([item("a", 2)]), overlapping.prepare([item("a", 1)])]:
        overlapping.write(batch)
    first, second, third = (each.sha256 for each in harness.deliveries())
    assert first == third != second


def test_other_bytes_under_one_id_in_one_batch_are_all_delivered_once(harness):
    for _ in range(2):
        recorder(harness).record([item("a", seed) for seed in (1, 2, 1, 3, 2)])
        pipeline.process(harness.home)
        assert [each.outcome for each in harness.deliveries()] == ["new"] * 3


def test_uploads_that_share_a_name_each_get_their_own_verdict(harness):
    adder, uploads = (
        Uploader(harness.home, "uploads"),
        [Upload(prose(seed).encode(), name="scan") for seed in (1, 2, 1)],
    )
    verdicts = adder.add(uploads)
    assert [each.duplicate for each in adder.add(uploads)] == [True] * 3
    assert [each.duplicate for each in verdicts] == [False, False, True]
    assert verdicts[0].document_id == verdicts[2].document_id != verdicts[1].document_id


@pytest.mark.parametrize("text", ["Build failed, \x1b$Bsee\x1b(B the log", "Ã©tÃ©", "\x01\x02\x03 x"])
def test_a_manifests_text_is_not_decoded_by_guess(harness, text):
    harness.run(harness.manifest([{"id": "a", "text": text}]))
    document = harness.document("a")
    assert "unreadable" not in document.flags
    assert [each for each in document.text if each.isalpha()] == [each for each in text if each.isalpha()]
