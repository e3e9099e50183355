"""The pipeline with workers that are spawned, as on macOS and Windows, and so inherit nothing."""

import pytest

from dedup_assets import Corpus, Upload
from dedup_assets.settings import Limits, ReadingSettings
from dedup_assets.workers import process
from dedup_assets_tests.makers import archive, edited, pdf, prose, resaved
from dedup_assets_tests.workers.hazards import FORMAT


@pytest.fixture(autouse=True)
def spawn(monkeypatch):
    monkeypatch.setattr(process, "START_METHOD", "spawn")


def test_files_are_read_compared_and_grouped(tmp_path):
    files = [pdf(prose(1)), resaved(pdf(prose(1))), edited(prose(1), 1, 3).encode(), archive(one=prose(2))]
    with Corpus(tmp_path / "home") as corpus:
        first, copy, near, _ = corpus.add_many([Upload(data, name=str(n)) for n, data in enumerate(files)])
    assert (copy.document_id, copy.proof) == (first.document_id, "same_text")
    assert [each.document_id for each in near.near] == [first.document_id]


def test_each_deadly_file_costs_itself_alone(harness):
    harness.reopen(reading=ReadingSettings(formats=(FORMAT,)), limits=Limits(seconds=15, memory="1GB"))
    causes = {"crash": "crashed", "hang": "timed_out", "swell": "out_of_memory"}
    for order in (*causes, "fine"):
        harness.put(order, f"hazard: {order}")
    harness.run()
    flags = {order: set(harness.document(order).flags) for order in (*causes, "fine")}
    assert flags == {order: {"unreadable", cause} for order, cause in causes.items()} | {"fine": set()}
