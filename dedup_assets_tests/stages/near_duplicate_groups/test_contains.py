import shutil

import pytest
from sqlalchemy import select

from dedup_assets.actions import decisions, lifecycle
from dedup_assets.actions.purge import purge
from dedup_assets.errors import UsageError
from dedup_assets.reports.changes import change_pages
from dedup_assets.reports.explain import explain
from dedup_assets.reports.queries.neighbours import neighbours, similarity
from dedup_assets.reports.queries.relations import relation_pages
from dedup_assets.stages.near_duplicate_groups import band_index, erasure
from dedup_assets.store.schema.documents import relations
from dedup_assets.store.schema.similarity import segments
from dedup_assets_tests.makers import archive, edited, prose

CHAPTERS = {f"chapter {n}": prose(n, 240) for n in range(6)}
BOOK = {"book": "\n\n".join(CHAPTERS.values())}
PARTS = {("book", name) for name in CHAPTERS}


@pytest.fixture(autouse=True)
def small_segments(monkeypatch):
    monkeypatch.setattr(band_index, "LONGEST_TAIL", 2)


def deliver(harness, texts, **columns):
    harness.run(harness.manifest([{"id": name, "text": text, **columns} for name, text in texts.items()]))


def exported(harness):
    return [each for page in relation_pages(harness.home) for each in page]


def contained(harness):
    """The pairs of container and part, after checking that a consumer which follows the changes has the same."""
    followed = []
    for change in (each for page in change_pages(harness.home) for each in page):
        if change.relations is not None:
            followed = [each for each in followed if change.document_id not in (each.document_id, each.other_id)]
            followed += change.relations
    assert sorted(map(repr, followed)) == sorted(map(repr, exported(harness)))
    names = {each.document_id: each.source_id for each in harness.deliveries()}
    return {(names[each.document_id], names[each.other_id]) for each in followed}


@pytest.mark.parametrize("runs", [[BOOK | CHAPTERS], [BOOK, CHAPTERS], [CHAPTERS, BOOK]])
def test_a_book_contains_its_chapters_whichever_comes_first(harness, runs):
    for texts in runs:
        deliver(harness, texts)
        shutil.rmtree(harness.home.cache / erasure.SAMPLES_FOLDER, ignore_errors=True)
        band_index.open_sample_index.cache_clear()
    assert contained(harness) == PARTS
    assert [kind for kind, _ in harness.changes()] == ["added"] * 7
    steps = explain(harness.home, "chapter 1").trails[0].steps
    assert f"{harness.id('book')} contains 100.0% of {harness.id('chapter 1')}." in [each.text for each in steps]


def test_owners_are_kept_apart(harness):
    deliver(harness, BOOK, owner="north")
    deliver(harness, CHAPTERS, owner="south")
    assert contained(harness) == set()
    assert neighbours(harness.home, "book", None, 5) == []


def test_a_relation_ends_with_either_document_and_returns_with_it(harness):
    deliver(harness, BOOK | CHAPTERS)
    for name, left in {"book": set(), "chapter 0": PARTS - {("book", "chapter 0")}}.items():
        lifecycle.delete(harness.home, [harness.id(name)])
        assert contained(harness) == left
        lifecycle.restore(harness.home, [harness.id(name)])
        assert contained(harness) == PARTS
    assert "regrouped" not in dict(harness.changes())
    decisions.supersedes(harness.home, harness.id("book"), harness.id("chapter 1"), by="tester")
    assert contained(harness) == PARTS - {("book", "chapter 1")}
    purge(harness.home, [harness.id("book")])
    with harness.home.ledger.read() as connection:
        assert not connection.execute(select(relations)).all()
    assert not (harness.home.cache / erasure.SAMPLES_FOLDER).exists()


def test_consumers_hear_of_relations_that_are_found_or_lost_later(harness):
    harness.reopen(grouping={"enabled": False})
    deliver(harness, CHAPTERS | BOOK)
    for enabled in (True, False):
        told = len(harness.changes())
        harness.reopen(grouping={"enabled": enabled})
        harness.run()
        assert contained(harness) == (PARTS if enabled else set())
        assert harness.changes(told) == [("regrouped", harness.id("book"))]


def test_grouping_again_keeps_more_containers_than_the_index_offers(harness):
    terms = prose("terms", 120)
    deliver(harness, {"terms": terms})
    for n in range(12):
        # A source of its own each, so that the terms are not learned as stock text.
        harness.list(harness.manifest([{"id": n, "text": f"{prose(n, 300)}\n\n{terms}"}], f"{n}.csv", name=f"feed{n}"))
    harness.run()
    assert len(contained(harness)) == 12
    told = harness.changes()
    harness.reopen(grouping={"threshold": 0.7})
    harness.run()
    assert (len(contained(harness)), harness.changes()) == (12, told)


def test_segments_with_large_samples_are_not_merged(harness, monkeypatch):
    monkeypatch.setattr(band_index, "LARGEST_MERGE_SAMPLED", 400)
    for turn in range(4):
        deliver(harness, {f"{turn}.{n}": prose((turn, n), 240) for n in range(3)})
    with harness.home.ledger.read() as connection:
        assert len(connection.execute(select(segments)).all()) == 4


def test_neighbours_are_ranked_by_exact_similarity_below_the_threshold_too(harness):
    text = CHAPTERS["chapter 0"]
    revisions = {"close": edited(text, 1, 2), "far": edited(text, 2, 50), "gone": edited(text, 3, 1)}
    deliver(harness, BOOK | CHAPTERS | revisions)
    lifecycle.delete(harness.home, [harness.id("gone")])
    found = neighbours(harness.home, "chapter 0", None, 3)
    assert [each.source_id for each in found] == ["close", "far", "book"]
    assert [each.similarity for each in found] == [
        similarity(harness.home, "chapter 0", n.document_id, None) for n in found
    ]
    assert [each.source_id for each in neighbours(harness.home, f"{text} And so on.".encode(), None, 1)] == [
        "chapter 0"
    ]
    assert similarity(harness.home, b"one two three four", b"One, two, three", None) == 0.5
    assert neighbours(harness.home, b"", None, 3) == []


def test_neighbours_of_many_look_alikes_fill_the_limit(harness):
    deliver(harness, {n: f"{prose('bill', 120)} Number {n}." for n in range(60)})
    assert len(neighbours(harness.home, harness.id("30"), None, 50)) == 50


def test_what_has_no_neighbours_to_ask_for_is_an_error(harness):
    harness.put("box.zip", archive(memo=prose(1)))
    harness.run()
    for subject, limit, said in [("box.zip", 1, "no document"), ("nothing", 1, "no file"), (b"text", 0, "limit")]:
        with pytest.raises(UsageError, match=said):
            neighbours(harness.home, subject, None, limit)
