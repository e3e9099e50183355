"""Homes that earlier releases made. Every release must open them whole."""

import json
import tarfile

import pytest

from dedup_assets.actions import decisions, lifecycle
from dedup_assets.actions.handoff import hand_off
from dedup_assets.actions.moving import copy_home
from dedup_assets.reports.originals import original_bytes
from dedup_assets.settings import Settings
from dedup_assets.store import blobs
from dedup_assets.store.format import FORMAT
from dedup_assets_tests.faults.scene import result
from dedup_assets_tests.harness import Harness
from dedup_assets_tests.makers import edited
from dedup_assets_tests.store.stored_home import CONSUMER, FEED, HOMES, MEMO, seen


def as_far_as(then, now):
    """`now` without the fields that have been added since."""
    if isinstance(then, dict) and isinstance(now, dict):
        return {key: as_far_as(then[key], now[key]) for key in then if key in now}
    if isinstance(then, list) and isinstance(now, list) and len(then) == len(now):
        return list(map(as_far_as, then, now))
    return now


def test_there_is_one_of_the_current_format():
    assert (HOMES / f"{FORMAT}.tar.xz").exists()


@pytest.mark.parametrize("packed", sorted(HOMES.glob("*.tar.xz")), ids=lambda path: path.name)
def test_it_opens_whole_and_goes_on(packed, tmp_path, database_url):
    with tarfile.open(packed) as opened:
        opened.extractall(tmp_path, filter="data")
    then = json.loads((tmp_path / "seen.json").read_text("utf-8"))
    assert all(then.values())
    if database_url:
        copy_home(Settings(home=tmp_path / "home"), database_url)
    harness = Harness(tmp_path, database_url=database_url, consumers=[CONSUMER])
    with harness.home as home:
        assert as_far_as(then, seen(harness)) == then
        assert original_bytes(home, harness.id("memo.pdf")).startswith(b"%PDF")
        with home.ledger.read() as connection:
            assert any(each.page_sizes for each in blobs.load_structures(connection, range(1_000)).values())
        copies = result(harness)["copies"]

        harness.run(FEED)
        assert harness.copies() == copies
        assert 0 < hand_off(home)[0].sent < len(copies)

        harness.put("copy.txt", MEMO)
        harness.put("near.txt", edited(MEMO, 2, 2))
        harness.run()
        assert harness.id("copy.txt") == harness.id("memo.pdf")
        assert harness.document("near.txt").principal_id == harness.id("memo.pdf")
        lifecycle.restore(home, [harness.id("page-0")])
        decisions.undo(home, then["decisions"][0]["decision_id"], by="tester")
        assert harness.document("invoice.pdf").invoice["number"] == "B-77"
