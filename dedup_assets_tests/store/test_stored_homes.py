"""Homes that earlier releases made. Every release must open them whole."""

import json
import tarfile

import pytest

from dedup_assets.actions import decisions, lifecycle
from dedup_assets.actions.copy_home import copy_home
from dedup_assets.actions.handoff import hand_off
from dedup_assets.actions.reprocess import find_stale, reprocess
from dedup_assets.actions.search_index import update_index
from dedup_assets.reports.changes import change_pages
from dedup_assets.reports.originals import original_bytes
from dedup_assets.reports.search.results import search
from dedup_assets.settings import Settings
from dedup_assets.stages import pipeline
from dedup_assets.store import blobs
from dedup_assets.store.versioning import FORMAT
from dedup_assets_tests.faults.scene import FOOTER, result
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


def without_bodies(seen):
    """Bodies follow the rules of the release that reads them."""
    for document in (*seen["documents"], *(change["document"] for change in seen["changes"])):
        (document or {}).pop("body", None)
    return seen


def unpack(packed, folder, database_url):
    with tarfile.open(packed) as opened:
        opened.extractall(folder, filter="data")
    if database_url:
        copy_home(Settings(home=folder / "home"), database_url)
    return Harness(folder, database_url=database_url, consumers=[CONSUMER])


def test_there_is_one_of_the_current_format():
    assert (HOMES / f"{FORMAT}.tar.xz").exists()


@pytest.mark.parametrize("packed", sorted(HOMES.glob("*.tar.xz")), ids=lambda path: path.name)
def test_it_opens_whole_and_goes_on(packed, tmp_path, database_url):
    harness = unpack(packed, tmp_path, database_url)
    then = without_bodies(json.loads((tmp_path / "seen.json").read_text("utf-8")))
    assert all(then.values())
    with harness.home as home:
        assert as_far_as(then, seen(harness)) == then
        assert original_bytes(home, harness.id("memo.pdf")).startswith(b"%PDF")
        with home.ledger.read() as connection:
            assert any(each.page_sizes for each in blobs.load_structures(connection, range(1_000)).values())
        copies = result(harness)["copies"]
        update_index(home)
        assert "memo.pdf" in [hit.source_id for hit in search(home, MEMO[:80].rpartition(" ")[0]).documents]

        harness.run(FEED)
        assert harness.copies() == copies
        assert hand_off(home)[0].sent > 0
        assert "added" not in dict(harness.changes(then["changes"][-1]["cursor"]))

        harness.put("copy.txt", MEMO)
        harness.put("near.txt", edited(MEMO, 2, 2))
        harness.run()
        assert harness.id("copy.txt") == harness.id("memo.pdf")
        assert harness.document("near.txt").principal_id == harness.id("memo.pdf")
        lifecycle.restore(home, [harness.id("page-0")])
        decisions.undo(home, then["decisions"][0]["decision_id"], by="tester")
        assert harness.document("invoice.pdf").invoice["number"] == "B-77"


@pytest.mark.parametrize("read_again", [False, True])
def test_consumers_hear_of_the_stock_text_that_format_0002_had_cut(tmp_path, read_again):
    harness = unpack(HOMES / "0002.tar.xz", tmp_path, None)
    then = json.loads((tmp_path / "seen.json").read_text("utf-8"))
    cut = {each["document_id"] for each in then["documents"] if FOOTER in each["text"] and FOOTER not in each["body"]}
    assert len(cut) == 23
    with harness.home as home:
        if read_again:
            reprocess(home, find_stale(home, sorted(cut | {harness.id("box.zip!/kept.txt")})))
        for _ in range(2):
            pipeline.process(home)
        changes = [each for page in change_pages(home, then["changes"][-1]["cursor"]) for each in page]
    told = [each for each in changes if each.body_changed]
    assert sorted((each.kind, each.document_id) for each in told) == [("updated", each) for each in sorted(cut)]
    assert all(FOOTER in each.document.body for each in told)
