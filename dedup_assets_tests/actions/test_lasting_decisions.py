"""A decision is made on the state that the person saw, and holds when the same file comes again."""

import threading
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import pytest

from dedup_assets.actions import decision_log, decisions, lifecycle
from dedup_assets.actions.reprocess import find_stale, reprocess
from dedup_assets.errors import FieldError, OvertakenError, UsageError
from dedup_assets.home import Home
from dedup_assets.text import normalise
from dedup_assets_tests.actions.payables import told
from dedup_assets_tests.harness import blocking_failures


def bill(total="120.00", number="A-17", currency="GBP", day="2 March 2026", more=""):
    return (
        f"Alder Works Ltd\nINVOICE\nInvoice number: {number}\nInvoice date: {day}\n\n"
        f"Shelving      {total}\nTotal due: {currency} {total}\n{more}"
    )


def deliver(harness, **files):
    for name, text in files.items():
        harness.put(name, text)
    harness.run()
    return [harness.id(name) for name in files]


def upgrade(harness, monkeypatch):
    monkeypatch.setattr(normalise, "VERSION", f"{normalise.VERSION}+")
    reprocess(harness.home, find_stale(harness.home))


def failed_checks(harness):
    return [each.name for each in blocking_failures(harness.home)]


def test_a_token_refuses_what_has_changed_without_a_decision(harness):
    (first,) = deliver(harness, a=bill())
    seen = decision_log.seen(harness.home, first)
    deliver(harness, copy=bill())
    assert decision_log.seen(harness.home, first) == seen
    deliver(harness, b=bill("102.00"))
    with pytest.raises(OvertakenError, match="other fields, holds or reviews"):
        decisions.release(harness.home, first, by="ann", seen=seen)
    with pytest.raises(UsageError, match="no state of"):
        decisions.release(harness.home, harness.id("b"), by="ann", seen=seen)


def test_without_a_token_a_colleagues_answer_is_not_overruled_unseen(harness):
    pair = deliver(harness, a=bill(), b=bill("102.00"))
    decisions.both_stand(harness.home, *pair, by="ann")
    with pytest.raises(OvertakenError, match="ann let both") as refusal:
        decisions.same(harness.home, *pair, by="bob")
    decisions.correct(harness.home, pair[0], {"number": "A-18"}, by="ann")
    with pytest.raises(OvertakenError, match="ann corrected") as refusal:
        decisions.correct(harness.home, pair[0], {"number": "A-19"}, by="bob")
    decisions.correct(harness.home, pair[0], {"number": "A-19"}, by="bob", seen=refusal.value.seen)
    assert harness.document("a").invoice["number"] == "A-19"


@pytest.mark.parametrize("with_token", [True, False])
def test_of_two_decisions_at_the_same_moment_one_is_recorded(harness, database_url, with_token):
    pair = deliver(harness, a=bill(), b=bill("102.00"))
    rivals = [
        (partial(decisions.both_stand, by="ann"), pair),
        (partial(decisions.same, by="bob"), pair),
        (partial(decisions.supersedes, by="cy"), pair),
        (partial(decisions.supersedes, by="di"), pair[::-1]),
    ]
    start = threading.Barrier(2)

    def decide(home, rival, seen):
        start.wait()
        try:
            return rival[0](home, *rival[1], seen=seen)
        except OvertakenError as refusal:
            return str(refusal)

    # Two homes share no lock but the database's, as two processes do.
    with Home(harness.home.settings) as other, ThreadPoolExecutor(2) as pool:
        for both in zip(rivals, rivals[1:] + rivals[:1], strict=True):
            seen = decision_log.seen(harness.home, *pair) if with_token else None
            results = pool.map(decide, (harness.home, other), both, (seen, seen))
            made, refusal = sorted(results, key=lambda result: isinstance(result, str))
            assert f"{made.made_by} " in refusal
            assert [each for each in decisions.history(harness.home) if not each.undone_at] == [made]
            assert (harness.reviews(), failed_checks(harness)) == ([], [])
            decisions.undo(harness.home, made.decision_id, by="auditor")


@pytest.mark.parametrize(
    ("currency", "field", "typed"),
    [
        ("GBP", "total", "453.600"),
        ("GBP", "total", "1.2k"),
        ("GBP", "issued_on", "2062-03-02"),
        ("GBP", "issued_on", "1926-03-02"),
        ("GBP", "currency", "JPY"),
        ("GBP", "due_on", "2026-03-01"),
        ("GBP", "amount_due", "121"),
        ("GBP", "amount_due", "EUR 12"),
        ("GBP", "bank_account", "GB82 WEST 1234 5698 7654 33"),
        ("GBP", "bank_account", "as before"),
        ("JPY", "total", "5040.50"),
    ],
)
def test_a_value_that_this_invoice_cannot_have_is_refused_by_field(harness, currency, field, typed):
    (document,) = deliver(harness, a=bill("120.50" if currency == "GBP" else "5,040", currency=currency))
    with pytest.raises(FieldError) as refusal:
        decisions.correct(harness.home, document, {"number": "A-18", field: typed}, by="ann")
    assert (refusal.value.field, decisions.history(harness.home)) == (field, [])


def test_corrected_details_reach_payables(harness):
    (document,) = deliver(harness, a=bill())
    assert told(harness) == [("added", "A-17")]
    typed = {"bank_account": "GB82 WEST 1234 5698 7654 32", "due_on": "1 April 2026", "amount_due": "20"}
    decisions.correct(harness.home, document, typed, by="ann")
    invoice = harness.document("a").invoice
    assert (invoice["bank_account"], invoice["due_on"], invoice["amount_due_minor"]) == (
        "GB82WEST12345698765432",
        "2026-04-01",
        2000,
    )
    assert told(harness)[1:] == [("updated", "A-17")]


def test_documents_of_the_same_bytes_keep_their_own_corrections(harness):
    deliver(harness, a=bill(), b=bill())
    decisions.split(harness.home, harness.delivery("b").delivery_id, by="ann")
    decisions.correct(harness.home, harness.id("b"), {"number": "Z-904", "total": "75.00"}, by="ann")
    decisions.correct(harness.home, harness.id("a"), {"issued_on": "2026-03-03"}, by="ann")
    deliver(harness, c=bill())
    fields = {name: [harness.document(name).invoice[each] for each in ("number", "issued_on")] for name in "abc"}
    assert fields == {"a": ["A-17", "2026-03-03"], "b": ["Z-904", "2026-03-02"], "c": ["A-17", "2026-03-03"]}


def test_a_correction_holds_when_the_file_comes_again(harness, monkeypatch):
    (document,) = deliver(harness, a=bill())
    made = decisions.correct(harness.home, document, {"total": "125.00"}, by="ann")
    assert deliver(harness, same=bill(), respaced=bill() + "\n\n") == [document] * 2
    upgrade(harness, monkeypatch)
    assert (harness.reviews(), harness.document("a").invoice["total_minor"]) == ([], 12500)
    lifecycle.delete(harness.home, [document])
    deliver(harness, later=bill())
    assert harness.document("later").invoice["total_minor"] == 12500
    lifecycle.delete(harness.home, [harness.id("later")])
    lifecycle.restore(harness.home, [document])
    decisions.undo(harness.home, made.decision_id, by="ann")
    assert (harness.reviews(), harness.document("a").invoice["total_minor"]) == ([], 12000)


def test_the_bytes_of_a_file_that_was_split_off_follow_it(harness, monkeypatch):
    deliver(harness, a=bill(), b=bill() + " ")
    made = decisions.split(harness.home, harness.delivery("b").delivery_id, by="ann")
    deliver(harness, c=bill() + " ", d=bill(), e=bill() + "  ")
    for _ in range(2):
        assert (harness.copies(), harness.reviews()) == ({frozenset("ade"), frozenset("bc")}, [])
        assert failed_checks(harness) == []
        upgrade(harness, monkeypatch)
    decisions.undo(harness.home, made.decision_id, by="ann")
    assert harness.copies() == {frozenset("abcde")}


AGAIN = {
    "bytes": bill(),
    "text": bill() + " ",
    "stamped": bill(more="\nCOPY\n"),
    "remark": bill(more="\nWith thanks for your custom this spring.\n"),
}


@pytest.mark.parametrize("upgraded", [False, True])
@pytest.mark.parametrize("ending", ["rejected", "superseded"])
def test_a_withdrawn_invoice_that_comes_again_needs_nobody(harness, monkeypatch, ending, upgraded):
    old, new = deliver(harness, old=bill(), new=bill("102.00"))
    if ending == "rejected":
        made = decisions.reject(harness.home, old, by="ann")
    else:
        made = decisions.supersedes(harness.home, new, old, by="ann")
    if upgraded:
        upgrade(harness, monkeypatch)
    assert deliver(harness, **AGAIN)[:3] == [old] * 3
    for _ in range(2):
        assert (harness.document("old").state, harness.document("remark").held) == (ending, ["invoice_copy"])
        assert (harness.reviews(), told(harness), failed_checks(harness)) == ([], [("added", "A-17")], [])
        upgrade(harness, monkeypatch)
    decisions.undo(harness.home, made.decision_id, by="ann")
    assert (harness.document("old").state, harness.document("new").held) == ("live", ["review"])


def test_what_only_may_be_a_superseded_invoice_is_held_alone(harness, monkeypatch):
    old, new = deliver(harness, old=bill(), new=bill("102.00"))
    decisions.supersedes(harness.home, new, old, by="ann")
    deliver(harness, smudged=bill(day="?"))
    upgrade(harness, monkeypatch)
    assert [(each.kind, each.document_ids) for each in harness.reviews()] == [
        ("superseded_before", [harness.id("smudged")])
    ]
    assert told(harness) == [("added", "A-17")]


def test_another_version_of_a_rejected_invoice_goes_to_a_person(harness):
    (old,) = deliver(harness, old=bill())
    assert told(harness) == [("added", "A-17")]
    made = decisions.reject(harness.home, old, by="ann")
    with pytest.raises(UsageError, match="rejected"):
        lifecycle.delete(harness.home, [old])
    deliver(harness, new=bill("102.00"))
    assert ([each.kind for each in harness.reviews()], told(harness)[1:]) == (
        ["rejected_before"],
        [("retired", "A-17")],
    )
    decisions.undo(harness.home, made.decision_id, by="ann")
    assert [each.kind for each in harness.reviews()] == ["changed_invoice"]


def test_a_kept_copy_is_not_paid_in_place_of_a_rejected_invoice(harness):
    (old,) = deliver(harness, old=bill())
    deliver(harness, remark=AGAIN["remark"])
    decisions.reject(harness.home, old, by="ann")
    assert told(harness) == []


def test_the_latest_of_several_versions_stays_free(harness, monkeypatch):
    standing = None
    for name, account in enumerate(["GB82WEST12345698765432", "DE89370400440532013000", "NL91ABNA0417164300"]):
        (newer,) = deliver(harness, **{str(name): bill(more=f"IBAN {account}")})
        if standing:
            decisions.supersedes(harness.home, newer, standing, by="ann")
        standing = newer
    decisions.release(harness.home, standing, by="ann")
    upgrade(harness, monkeypatch)
    assert ([each.document_id for each in harness.documents()], harness.reviews()) == ([standing], [])


def test_superseding_a_forged_invoice_does_not_confirm_its_account(harness):
    usual, forged = "IBAN GB82WEST12345698765432", "IBAN DE89370400440532013000"
    pair = deliver(harness, real=bill(more=usual)) + deliver(harness, forged=bill(more=forged))
    decisions.supersedes(harness.home, *pair, by="ann")
    deliver(harness, next=bill("75.00", "A-52", day="9 May 2026", more=forged))
    assert [each.kind for each in harness.reviews()] == ["new_bank_account"]
