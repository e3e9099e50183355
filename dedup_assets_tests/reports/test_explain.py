from pathlib import Path
from unicodedata import normalize

import pytest

from dedup_assets.actions import lifecycle
from dedup_assets.actions.purge import purge
from dedup_assets.actions.search_index import update_index
from dedup_assets.errors import UsageError
from dedup_assets.reports.explain import explain, subject_named
from dedup_assets.reports.search import results
from dedup_assets_tests.actions.payables import invoice
from dedup_assets_tests.makers import edited, prose


def search(home, query, owner=None):
    update_index(home)
    return results.search(home, query, owner).deliveries


@pytest.fixture
def filled(harness):
    harness.put("a.txt", prose(1))
    harness.put("old/Übersicht_März.txt", prose(1).replace(" ", "  "))
    harness.put("draft 100%.txt", prose(2))
    harness.run(harness.feed(exclude=["draft*"]))
    return harness


def test_every_name_of_a_delivery_finds_it(filled):
    copy = filled.delivery("old/Übersicht_März.txt")
    names = copy.delivery_id, copy.source_id, copy.location, copy.sha256, "Übersicht_März.txt", Path(copy.location)
    for subject in (*names, Path(copy.location).read_bytes()):
        found = explain(filled.home, subject)
        assert [trail.delivery for trail in found.trails] == [copy]
        assert f"duplicate of {filled.id('a.txt')}, by the same text" in found.verdict
        assert len(found.documents[0].sources) == 2


def test_a_new_document_passes_all_eight_stages(filled):
    (trail,) = explain(filled.home, filled.id("a.txt")).trails
    assert len({step.stage for step in trail.steps}) == 8


def test_what_stopped_a_delivery_is_named(filled):
    assert "exclude" in explain(filled.home, filled.inbox / "draft 100%.txt").verdict
    filled.run(filled.manifest([{"id": "late", "location": "late.pdf", "source_url": "https://example.com/late"}]))
    (trail,) = explain(filled.home, "https://example.com/late").trails
    assert "No such file" in trail.fate
    assert "tries again" in trail.steps[-1].text
    lifecycle.delete(filled.home, [filled.id("a.txt")])
    assert explain(filled.home, "a.txt").verdict.endswith("which was deleted.")


def test_a_file_that_was_never_delivered_is_judged_and_not_stored(filled, tmp_path):
    before, first = filled.deliveries(), filled.id("a.txt")
    same_bytes = explain(filled.home, filled.put("new.txt", prose(1)))
    assert all(words in same_bytes.verdict for words in ("never delivered", first, "last listed"))
    same_text = explain(filled.home, filled.put("draft 2.txt", prose(1) + "\n"))
    assert (same_text.proof, same_text.documents[0].document_id) == ("same_text", first)
    assert "would skip it" in same_text.verdict
    changed = explain(filled.home, filled.put("a.txt", edited(prose(1), 1, 2)))
    assert (changed.known, changed.near[0].document_id) == (False, first)
    assert "has changed since" in changed.verdict
    (tmp_path / "outside.txt").write_text(prose(9))
    assert "no feed's folder" in explain(filled.home, tmp_path / "outside.txt").verdict
    assert filled.deliveries() == before


def test_a_new_file_is_explained_as_its_feeds_owners(harness):
    harness.put("acme/a.txt", prose(1))
    harness.run(harness.feed(owner_pattern="{owner}/**"))
    assert explain(harness.home, harness.put("acme/b.txt", prose(1))).known
    assert "would be new" in explain(harness.home, harness.put("globex/a.txt", prose(1))).verdict


def test_text_is_never_opened_as_a_file(filled, tmp_path):
    (path := tmp_path / "private.txt").write_text(prose(1))
    assert not explain(filled.home, str(path)).known
    assert explain(filled.home, subject_named(str(path))).known
    assert subject_named("x" * 5_000) == "x" * 5_000


def test_another_owner_sees_nothing(filled):
    own = filled.delivery("a.txt")
    for subject in (own.delivery_id, own.document_id, own.location, own.sha256, "a.tx", prose(1).encode()):
        found = explain(filled.home, subject, "other")
        assert not found.known
        assert str(filled.inbox) not in found.verdict
        assert isinstance(subject, bytes) or search(filled.home, subject, "other") == []


def test_search_by_name_supplier_number_and_id(filled):
    bills = [
        invoice("one", supplier="Müller Werke GmbH"),
        invoice("two", supplier="Müller Werke GmbH", number="N-one-1", total="9"),
    ]
    filled.run(filled.manifest([*bills, invoice("three", total="77")]))

    def found(query):
        return sorted(each.source_id for each in search(filled.home, query))

    assert found("übersicht märz") == ["old/Übersicht_März.txt"]
    assert found("müller") == found(filled.reviews()[0].review_id) == ["one", "two"]
    assert found(" n-three ") == found(filled.id("three")) == ["three"]
    assert (
        found("draft 100%")
        == [each.delivery.source_id for each in explain(filled.home, "%").trails]
        == ["draft 100%.txt"]
    )
    assert found("") == found("issued_on") == found("\0\ud800'\\") == []


def test_a_file_name_is_found_among_many_that_end_the_same_way(harness):
    for name in (*(f"a/{number}1.txt" for number in range(1, 30)), "z/1.txt"):
        harness.put(name, prose(name, 12))
    harness.run()
    assert [trail.delivery.source_id for trail in explain(harness.home, "1.txt").trails] == ["z/1.txt"]


@pytest.mark.parametrize("words", ["Müller", "große straße", "Договорной", "οδός", "請求書", "청구서", "é", "счёт 17"])
def test_a_name_is_found_in_its_usual_cases_and_either_composition(harness, words):
    names = {normalize(form, case) for case in (words.lower(), words.upper(), words.title()) for form in ("NFC", "NFD")}
    harness.run(harness.manifest([{"id": f"x {name} y", "text": name} for name in [*names, "other"]]))
    assert len(search(harness.home, words)) == len(search(harness.home, normalize("NFD", words))) == len(names)


def test_a_purged_file_that_still_lies_in_its_feed_is_not_called_new(filled):
    purge(filled.home, [document_id := filled.id("a.txt")])
    assert "has been purged" in explain(filled.home, filled.inbox / "a.txt").verdict
    with pytest.raises(UsageError, match="has been purged"):
        lifecycle.delete(filled.home, [document_id])
