import random
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import date

import pytest
from sqlalchemy import select

from dedup_assets import formats
from dedup_assets.actions import lifecycle
from dedup_assets.records import Scope
from dedup_assets.stages import pipeline
from dedup_assets.stages.boilerplate import stage as boilerplate
from dedup_assets.stages.near_duplicate_groups import band_index, erasure, queries, search
from dedup_assets.stages.near_duplicate_groups import stage as near_duplicate_groups
from dedup_assets.store.schema.similarity import fingerprints
from dedup_assets.text.normalise import normalise
from dedup_assets.text.similarity.minhash import jaccard, minhash_texts
from dedup_assets_tests.makers import edited, photo, prose


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    """A few documents then fill several batches and segments."""
    monkeypatch.setattr(near_duplicate_groups, "BATCH", 7)
    monkeypatch.setattr(band_index, "LONGEST_TAIL", 4)


def revision(number, turn, **columns):
    return {"id": f"{number}.{turn}", "text": edited(prose(number), turn, 2), **columns}


def deliver(harness, numbers, turns):
    return harness.run(harness.manifest([revision(number, turn) for turn in turns for number in numbers]))


def families(harness):
    """The source ids in each group, the principal's first."""
    found = {}
    for each in sorted(harness.documents(), key=lambda each: (not each.principal, each.sources[0].source_id)):
        if each.group_id:
            found.setdefault(each.group_id, []).append(each.sources[0].source_id)
    return sorted(found.values())


def expected(numbers, turns):
    return sorted([f"{number}.{turn}" for turn in turns] for number in numbers)


def up_to_grouping(harness, feed):
    harness.list(feed)
    for name in list(pipeline.AFTER_LISTING)[:-2]:
        pipeline.AFTER_LISTING[name](harness.home, Scope())


def index_files(harness):
    return sorted((harness.home.cache / erasure.INDEX_FOLDER).glob("*"))


def test_documents_group_within_a_batch_and_with_the_whole_history(harness):
    deliver(harness, range(3), [0, 1])
    deliver(harness, range(3, 60), [0])
    deliver(harness, range(60), [2])
    assert families(harness) == sorted(expected(range(3), [0, 1, 2]) + expected(range(3, 60), [0, 2]))
    assert 0.9 < harness.document("0.2").similarity < 1
    assert 0 < len(index_files(harness)) < 8
    assert not +harness.run()["near_duplicate_groups"]


@pytest.mark.parametrize("harm", ["delete", "cut", "block"])
def test_the_index_is_rebuilt_from_the_ledger(harness, harm):
    deliver(harness, range(20), [0])
    for path in index_files(harness):
        path.write_bytes(path.read_bytes()[:200])
    if harm != "cut":
        shutil.rmtree(harness.home.cache)
    if harm == "block":
        harness.home.cache.write_text("no folder")
    band_index.open_index.cache_clear()
    deliver(harness, range(20), [1])
    assert families(harness) == expected(range(20), [0, 1])


def test_owners_are_kept_apart_and_ownerless_documents_match_nothing(harness):
    owners = ["north", "south", "", "", "north"]
    harness.run(harness.manifest([revision(1, turn, owner=owner) for turn, owner in enumerate(owners)]))
    assert families(harness) == [["1.0", "1.4"]]


def test_members_regroup_when_their_principal_goes_and_it_rejoins_when_restored(harness):
    deliver(harness, [1], range(30))
    lifecycle.delete(harness.home, [harness.id("1.0")])
    assert [sorted(each) for each in families(harness)] == [sorted(f"1.{turn}" for turn in range(1, 30))]
    assert harness.document("1.0").group_id is None
    lifecycle.restore(harness.home, [harness.id("1.0")])
    assert harness.document("1.0").principal_id == harness.id("1.1")


def test_a_principal_without_members_is_in_no_group(harness):
    deliver(harness, [1], [0, 1])
    lifecycle.delete(harness.home, [harness.id("1.1")])
    assert families(harness) == []
    assert ("regrouped", harness.id("1.0")) in harness.changes()


def test_new_settings_regroup_and_publish_only_what_changes(harness):
    deliver(harness, range(10), [0, 1])
    published = harness.changes()
    harness.reopen(grouping={"threshold": 0.85})
    assert harness.run()["near_duplicate_groups"]["fingerprinted"] == 20
    assert (families(harness), harness.changes()) == (expected(range(10), [0, 1]), published)
    for grouping in ({"thresholds": {"text": 0.99}}, {"threshold": 0.7}, {"enabled": False}):
        harness.reopen(grouping=grouping)
        harness.run()
        assert bool(families(harness)) == ("threshold" in grouping)


def test_only_the_owners_in_scope_are_refreshed(harness):
    days = {"north": "2026-01-01", "south": "2026-01-02"}
    rows = [revision(owner, turn, owner=owner, received=day) for owner, day in days.items() for turn in range(2)]
    harness.run(harness.manifest(rows))
    harness.reopen(grouping={"enabled": False})
    pipeline.process(harness.home, Scope(days=(date(2026, 1, 1),)))
    assert families(harness) == [["south.0", "south.1"]]


def test_a_call_for_one_delivery_leaves_a_backlog_to_the_run(harness, monkeypatch):
    monkeypatch.setattr(queries, "_BACKLOG", 5)
    up_to_grouping(harness, harness.manifest([revision(number, 0) for number in range(10)]))
    assert near_duplicate_groups.group_near_duplicates(harness.home, Scope(deliveries=(3,)))["documents"] == 1


def test_runs_at_the_same_time_group_each_document_once(harness):
    up_to_grouping(harness, harness.manifest([revision(number, turn) for turn in range(3) for number in range(20)]))
    with ThreadPoolExecutor(3) as pool:
        reports = list(pool.map(lambda _: near_duplicate_groups.group_near_duplicates(harness.home, Scope()), range(3)))
    assert sum(report["documents"] for report in reports) == 60
    assert families(harness) == expected(range(20), range(3))


def test_a_document_that_is_deleted_while_it_is_fingerprinted_joins_no_group(harness, monkeypatch):
    up_to_grouping(harness, harness.manifest([revision(1, turn) for turn in range(3)]))
    as_written = near_duplicate_groups._fingerprint

    def interrupted(*arguments):
        monkeypatch.setattr(near_duplicate_groups, "_fingerprint", as_written)
        monkeypatch.setattr(lifecycle, "catch_up", lambda home: None)
        lifecycle.delete(harness.home, [harness.id("1.0")])
        return as_written(*arguments)

    monkeypatch.setattr(near_duplicate_groups, "_fingerprint", interrupted)
    near_duplicate_groups.group_near_duplicates(harness.home, Scope())
    assert families(harness) == [["1.1", "1.2"]]


def test_pictures_without_text_are_grouped(harness):
    harness.reopen(reading={"ocr": False})
    for name, picture in {"a": photo(1), "b": photo(1, quality=40), "c": photo(2)}.items():
        harness.put(f"{name}.jpg", picture)
    harness.run()
    assert families(harness) == [["a.jpg", "b.jpg"]]


def test_a_text_is_looked_up_without_being_stored(harness):
    deliver(harness, [1, 2], [0, 1])
    structure = formats.read(revision(1, 1)["text"].encode(), formats.ReadOptions())
    near = search.find_near_duplicates(harness.home, "default", structure, normalise(structure))
    assert near == [(3, 1), (1, harness.document("1.1").similarity)]
    assert search.find_near_duplicates(harness.home, "south", structure, normalise(structure)) == []
    assert search.signature(harness.home, 1).jaccard(search.signature(harness.home, 3)) > 0.8


def test_forgetting_leaves_no_fingerprint_and_no_index(harness):
    deliver(harness, range(5), range(3))
    before = index_files(harness)
    with harness.home.ledger.write() as connection:
        erasure.erase_derived(connection, [1])
        assert set(connection.scalars(select(fingerprints.c.document))) == set(range(2, 16))
    erasure.delete_index_files(harness.home.cache)
    assert before and not index_files(harness)
    boilerplate.learn_boilerplate(harness.home, Scope())
    near_duplicate_groups.group_near_duplicates(harness.home, Scope())
    assert families(harness) == [["0.1", "0.2"], *expected(range(1, 5), range(3))]
    assert not set(before) & set(index_files(harness))


@pytest.mark.parametrize("seed", range(2))
def test_groups_stay_stars_through_deliveries_deletions_and_new_thresholds(harness, seed):
    chance, words = random.Random(seed), prose("chain", 800).split()
    for turn in range(6):
        threshold = chance.choice([0.65, 0.65, 0.8])
        harness.reopen(grouping={"threshold": threshold})
        starts = chance.sample(range(turn, 500, 6), 8)
        harness.run(harness.manifest([{"id": at, "text": " ".join(words[at : at + 300])} for at in starts]))
        lifecycle.delete(harness.home, [each.document_id for each in chance.sample(harness.documents(), 3)])
        live = {each.document_id: each for each in harness.documents()}
        members = [each for each in live.values() if not each.principal]
        assert {each.group_id for each in members} == {each.group_id for each in live.values()} - {None}
        for member in members:
            principal = live[member.principal_id]
            signed = minhash_texts([member.text, principal.text])
            assert principal.principal
            assert member.similarity == jaccard(signed.shingle_set(0), signed.shingle_set(1)) >= threshold
    assert len(members) > 10
