import random

import pytest

from dedup_assets.actions import lifecycle
from dedup_assets.settings import ProofSettings
from dedup_assets.stages.unique_documents import stage as unique_documents
from dedup_assets.store import claims
from dedup_assets.text import normalise
from dedup_assets_tests.harness import Harness
from dedup_assets_tests.makers import pdf, photo, prose, resaved

PAID = {"supplier": "Acme Ltd", "number": "A-17", "issued_on": "2026-03-01", "total": "120.00", "currency": "EUR"}


def with_photo(seed, quality=92):
    return pdf(prose(1, 96), touch=lambda page: page.insert_image((60, 300, 540, 660), stream=photo(seed, quality)))


def rows(harness, **fields_by_id):
    return harness.manifest(
        [
            {"location": harness.put(f"{name}.txt", prose(name)), "id": name} | PAID | fields
            for name, fields in fields_by_id.items()
        ]
    )


def test_each_copy_names_its_proof(harness):
    report = pdf(prose(1))
    for name, content in {"a": report, "b": report, "c": resaved(report), "d": resaved(report)}.items():
        harness.put(name, content)
    harness.run()
    assert [each.reason for each in harness.deliveries()] == [None, "same_bytes", "same_text", "same_bytes"]


def test_one_text_with_other_pictures_makes_variants(harness):
    for name, content in {
        "a": with_photo(1),
        "b": with_photo(2),
        "c": with_photo(2, 60),
        "d": with_photo(1, 60),
    }.items():
        harness.put(name, content)
        harness.run()
    assert harness.copies() == {frozenset("ad"), frozenset("bc")}


def test_owners_and_the_ownerless_share_nothing(harness):
    owners = ("acme", "globex", "", "")
    path = harness.put("a.txt", prose(1))
    harness.run(harness.manifest([{"location": path, "id": i, "owner": owner} for i, owner in enumerate(owners)]))
    assert [(each.owner, each.flags, each.group_id) for each in harness.documents()] == [
        ("acme", [], None),
        ("globex", [], None),
        *[(None, ["no_owner"], None)] * 2,
    ]


@pytest.mark.parametrize("seed", range(3))
def test_order_and_batch_size_never_change_which_files_are_copies(tmp_path, monkeypatch, seed):
    rng, harness = random.Random(seed), Harness(tmp_path)
    monkeypatch.setattr(unique_documents, "_BATCH", rng.randint(1, 7))
    for i in rng.sample(range(24), 24):
        harness.put(str(i), prose(i % 5) + " " * (i % 3))
        if rng.random() < 0.3:
            harness.run()
    harness.run()
    harness.home.close()
    assert harness.copies() == {frozenset(map(str, range(first, 24, 5))) for first in range(5)}


def test_force_makes_a_known_duplicate_a_document_of_its_own_once(harness):
    paths = [harness.put(name, prose(1)) for name in "ab"]
    harness.run(*map(harness.feed, paths))
    for _ in range(2):
        harness.run(harness.feed(paths[1]), force=True)
    assert sorted(each.flags for each in harness.documents()) == [[], ["forced"]]
    harness.run(harness.feed(harness.put("c", prose(1))))
    assert harness.id("c") == harness.id("a")


def test_a_baseline_keeps_the_users_ids_and_is_not_handed_on(harness):
    adopted = [{"text": prose(1), "id": "41", "owner": owner} for owner in ("default", "globex")]
    harness.run(harness.manifest(adopted), baseline=True)
    assert ([each.document_id for each in harness.documents()], harness.changes()) == (["41", "globex:41"], [])
    harness.put("a.txt", prose(1))
    harness.run()
    assert harness.id("a.txt") == "41"


def test_a_lookup_that_raises_loads_unchecked_and_the_next_run_merges(harness, monkeypatch):
    for name in "ab":
        harness.put(name, prose(1))
    with monkeypatch.context() as patch:
        patch.setattr(claims, "holders", lambda *_: 1 / 0)
        harness.run()
    first, second = harness.documents()
    assert first.flags == second.flags == ["unchecked"]
    harness.run()
    assert [(each.document_id, each.flags) for each in harness.documents()] == [(first.document_id, [])]
    assert ("merged", second.document_id) in harness.changes()


def test_a_new_normaliser_refreshes_keys_before_judging_and_sends_nothing_of_its_own(harness, monkeypatch):
    harness.put("a", prose(1))
    harness.run()
    monkeypatch.setattr(normalise, "VERSION", "next")
    harness.put("b", prose(1) + " ")
    harness.run()
    assert harness.delivery("b").reason == "same_text"
    assert [kind for kind, _ in harness.changes()] == ["added", "sources_changed"]


def test_switching_a_proof_off_and_on_splits_and_merges_under_the_same_ids(harness):
    harness.put("a", prose(1))
    harness.put("b", prose(1) + " ")
    seen = []
    for step, same_text in enumerate((True, False, True, False)):
        harness.reopen(proofs=ProofSettings(same_text=same_text))
        harness.put(f"trigger-{step}", prose(f"trigger {step}"))
        harness.run()
        seen.append((harness.id("a"), harness.id("b")))
    assert seen[0] == seen[2] == (seen[1][0],) * 2 != seen[1] == seen[3]


def test_restoring_onto_a_taken_key_merges(harness):
    harness.put("a", prose(1))
    harness.run()
    deleted = harness.id("a")
    lifecycle.delete(harness.home, [deleted])
    harness.put("b", prose(1))
    harness.run()
    assert harness.delivery("b").outcome == "new"
    assert lifecycle.restore(harness.home, [deleted]) == {deleted: harness.id("b")}
    assert harness.copies() == {frozenset("ab")}


def test_equal_invoice_fields_are_paid_once_and_changed_ones_open_a_review(harness):
    harness.run(rows(harness, a={}, b={"supplier": "ACME LIMITED"}, c={"number": "A-18"}))
    harness.run(rows(harness, d={"number": "A-18", "total": "102.00"}))
    assert [each.document_ids for each in harness.reviews()] == [[harness.id("c"), harness.id("d")]]
    assert [each.held for each in harness.documents()] == [[], ["invoice_copy"], ["review"], ["review"]]


def test_an_invoice_already_paid_opens_a_review(harness):
    harness.run(harness.manifest([{"id": "paid"} | PAID], "paid.csv"), baseline=True)
    harness.run(rows(harness, a={}))
    assert [each.document_ids for each in harness.reviews()] == [["paid", harness.id("a")]]
