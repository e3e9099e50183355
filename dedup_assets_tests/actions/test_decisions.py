import pytest

from dedup_assets.actions import decisions
from dedup_assets.errors import UsageError
from dedup_assets.settings import ProofSettings
from dedup_assets.stages.unique_documents import stage as unique_documents
from dedup_assets_tests.makers import prose

FIELDS = {"supplier": "Acme Ltd", "number": "A-17", "issued_on": "2026-03-01", "currency": "EUR"}


@pytest.fixture
def reissued(harness):
    """Two invoices in one review, the second with a copy."""
    totals = {"a": "120.00", "b": "102.00", "c": "102.00"}
    rows = [{"text": prose(total), "id": name, "total": total} | FIELDS for name, total in totals.items()]
    harness.run(harness.manifest(rows))
    assert len(harness.reviews()) == 1
    return harness.id("a"), harness.id("b")


def state(harness):
    return harness.copies(), {each.document_id for each in harness.documents()}, len(harness.reviews())


def judge_all_again(harness):
    unique_documents.judge_again(harness.home, range(100))
    harness.run()


@pytest.mark.parametrize(
    ("decide", "copies", "change"),
    [
        (decisions.same, {"abc"}, "merged"),
        (decisions.both_stand, {"a", "bc"}, "released"),
        (decisions.supersedes, {"a"}, "superseded"),
    ],
)
def test_a_decision_on_a_pair_lasts_reaches_consumers_and_can_be_undone(harness, reissued, decide, copies, change):
    before = state(harness)
    made = decide(harness.home, *reissued, by="clerk")
    assert (harness.copies(), harness.reviews()) == (set(map(frozenset, copies)), [])
    assert (change, reissued[1]) in harness.changes()
    decided = state(harness)
    judge_all_again(harness)
    assert state(harness) == decided
    assert decisions.undo(harness.home, made.decision_id, by="auditor").undone_by == "auditor"
    assert state(harness) == before
    assert harness.document("a").held == ["review"]


def test_a_correction_is_judged_like_any_reading(harness, reissued):
    before = state(harness)
    made = decisions.correct(harness.home, reissued[1], {"total": "120.00"}, by="clerk")
    assert (harness.reviews(), harness.document("a").held, harness.document("b").held) == ([], [], ["invoice_copy"])
    decisions.undo(harness.home, made.decision_id, by="clerk")
    assert state(harness) == before


def test_a_correction_that_cannot_be_read_is_refused(harness, reissued):
    with pytest.raises(UsageError, match="soon"):
        decisions.correct(harness.home, reissued[1], {"issued_on": "soon"}, by="clerk")
    assert decisions.history(harness.home) == []


def test_a_split_takes_the_copies_of_its_bytes_along(harness):
    for name, content in {"a": prose(1), "b": prose(1) + " ", "c": prose(1) + " "}.items():
        harness.put(name, content)
    harness.run()
    made = decisions.split(harness.home, harness.delivery("b").delivery_id, by="clerk")
    judge_all_again(harness)
    assert harness.copies() == {frozenset("a"), frozenset("bc")}
    decisions.undo(harness.home, made.decision_id, by="clerk")
    assert harness.copies() == {frozenset("abc")}


def test_both_stand_outlasts_a_later_proof(harness):
    harness.reopen(proofs=ProofSettings(same_text=False))
    harness.put("a", prose(1))
    harness.put("b", prose(1) + " ")
    harness.run()
    decisions.both_stand(harness.home, harness.id("a"), harness.id("b"), by="clerk")
    harness.reopen(proofs=ProofSettings())
    judge_all_again(harness)
    assert len(harness.documents()) == 2


def test_release_lets_an_incomplete_invoice_go(harness):
    harness.run(harness.manifest([{"text": prose(1), "id": "a"} | FIELDS]))
    assert harness.document("a").held == ["incomplete"]
    made = decisions.release(harness.home, harness.id("a"), by="clerk")
    decisions.undo(harness.home, made.decision_id, by="clerk")
    assert [kind for kind, _ in harness.changes()] == ["added", "released", "held"]


def test_decisions_are_undone_latest_first(harness, reissued):
    first = decisions.both_stand(harness.home, *reissued, by="clerk")
    second = decisions.same(harness.home, *reissued, by="clerk")
    with pytest.raises(UsageError, match=f"undo decision {second.decision_id} first"):
        decisions.undo(harness.home, first.decision_id, by="clerk")


def test_documents_of_two_owners_cannot_be_merged(harness):
    harness.run(harness.manifest([{"text": prose(1), "id": owner, "owner": owner} for owner in "ab"]))
    with pytest.raises(UsageError, match="different owners"):
        decisions.same(harness.home, harness.id("a"), harness.id("b"), by="clerk")
