"""Copies of an invoice that bring a remark or an enclosure: each is a document, and payables get one."""

from itertools import permutations

import pymupdf
import pytest

from dedup_assets import Corpus
from dedup_assets.actions import decisions, lifecycle
from dedup_assets.actions.handoff import payable_pages
from dedup_assets.actions.purge import purge
from dedup_assets.invoices import reading
from dedup_assets.invoices.comparison import files as comparison
from dedup_assets.reports.explain import explain
from dedup_assets.reports.queries import queue
from dedup_assets.stages import pipeline
from dedup_assets.stages.unique_documents import stage as unique_documents
from dedup_assets.store import documents
from dedup_assets_tests.harness import blocking_failures
from dedup_assets_tests.invoices.builders import drawing, printed
from dedup_assets_tests.invoices.test_einvoice import UBL
from dedup_assets_tests.makers import prose

FILES = {
    "plain": printed(drawing()),
    "remark": printed(drawing() + "\nThe keys are with Ann."),
    "enclosure": printed(drawing() + "\fTimesheet of the week"),
    "stamped": printed(drawing() + "\nThe keys are with Ann.\nCOPY"),
    "other account": printed(drawing(foot="IBAN GB94 BARC 1020 1530 0934 59")),
    "corrected": printed(drawing(sums=(("Total", "£660.00"),))),
}
COPY = ["invoice_copy"]


def deliver(harness, *names, **intent):
    for name in names:
        harness.put(name, FILES[name])
    harness.run(**intent)


def payables(harness):
    """Asking counts as having been sent."""
    assert [each.name for each in blocking_failures(harness.home)] == []
    names = {each.document_id: each.source_id for each in reversed(harness.deliveries())}
    return [(change.kind, names.get(change.document_id)) for change in postings(harness)]


def postings(harness):
    """Without `released`, which follows the `added` of a document that was held."""
    return [change for page in payable_pages(harness.home) for change in page if change.kind != "released"]


def judge_again(harness, *, one_by_one):
    with harness.home.ledger.read() as connection:
        rows = documents.rows_by_document_id(connection, [each.document_id for each in harness.documents()])
    ids = sorted((row.id for row in rows.values()), reverse=True)
    for batch in [[each] for each in ids] if one_by_one else [ids]:
        unique_documents.judge_again(harness.home, batch)
    harness.run()


@pytest.fixture
def three(harness):
    for name in ("plain", "remark", "enclosure"):
        deliver(harness, name)
    return harness.id("plain")


@pytest.mark.parametrize("order", list(permutations(["plain", "remark", "enclosure"])), ids="-".join)
def test_the_first_is_paid_and_all_are_kept(harness, order):
    for name in order:
        deliver(harness, name)
    deliver(harness, "stamped")
    for one_by_one in (False, True):
        judge_again(harness, one_by_one=one_by_one)
    assert harness.copies() == {frozenset({"plain"}), frozenset({"enclosure"}), frozenset({"remark", "stamped"})}
    assert [harness.document(name).held for name in order] == [[], COPY, COPY]
    assert payables(harness) == [("added", order[0])]
    with harness.home.ledger.read() as connection:
        assert queue.length(connection, None) == 0


def test_copies_in_one_batch(harness):
    deliver(harness, "plain", "remark", "enclosure")
    assert (len(harness.documents()), len(payables(harness))) == (3, 1)


def test_explain_names_the_one_that_is_paid_and_a_person_can_release_the_copy(harness, three):
    (trail,) = explain(harness.home, harness.id("remark")).trails
    assert "invoice_copy" in trail.fate
    assert any(f"the same invoice as {three}" in step.text for step in trail.steps)
    decisions.release(harness.home, harness.id("remark"), by="clerk")
    judge_again(harness, one_by_one=True)
    assert payables(harness) == [("added", "plain"), ("added", "remark")]


@pytest.mark.parametrize("end", [lifecycle.delete, purge])
def test_no_copy_is_paid_once_the_invoice_has_gone_out(harness, three, end):
    assert payables(harness) == [("added", "plain")]
    end(harness.home, [three])
    harness.put("again", FILES["plain"] + b"\n")
    harness.run()
    judge_again(harness, one_by_one=False)
    assert {change.document_id for change in postings(harness)} == {three}
    assert [each.held for each in harness.documents()] == [COPY] * 3


def test_a_restored_invoice_is_again_the_one_that_is_paid(harness, three):
    payables(harness)
    lifecycle.delete(harness.home, [three])
    lifecycle.restore(harness.home, [three])
    assert payables(harness) == [("added", "plain"), ("retired", "plain"), ("added", "plain")]


def test_a_copy_takes_over_from_one_that_never_went_out(harness, three):
    lifecycle.delete(harness.home, [three])
    assert payables(harness) == [("added", "remark")]
    lifecycle.restore(harness.home, [three])
    assert (payables(harness), harness.document("plain").held) == ([("added", "remark")], COPY)


def test_a_restored_invoice_is_not_paid_beside_a_released_copy(harness, three):
    payables(harness)
    lifecycle.delete(harness.home, [three])
    decisions.release(harness.home, harness.id("remark"), by="clerk")
    lifecycle.restore(harness.home, [three])
    assert payables(harness) == [("added", "plain"), ("retired", "plain"), ("added", "remark")]


@pytest.mark.parametrize("decide", [decisions.supersedes, decisions.same])
def test_a_copy_that_succeeds_the_paid_one_replaces_its_posting(harness, three, decide):
    payables(harness)
    decide(harness.home, harness.id("enclosure"), three, by="clerk")
    first, second, ending = postings(harness)
    assert (second.kind, second.document_id, second.replaces) == (
        "added",
        harness.id("enclosure"),
        first.idempotency_key,
    )
    assert (ending.document_id, harness.document("remark").held) == (three, COPY)


def test_copies_of_a_corrected_invoice_stay_unpaid(harness, three):
    deliver(harness, "corrected")
    decisions.supersedes(harness.home, harness.id("corrected"), three, by="clerk")
    for name in ("remark", "enclosure"):
        decisions.both_stand(harness.home, harness.id("corrected"), harness.id(name), by="clerk")
    assert payables(harness) == [("added", "corrected")]


def test_a_mirror_that_revises_or_loses_the_paid_file(harness):
    feed = harness.feed(mode="mirror")
    for number in range(12):
        harness.put(f"stays {number}", prose(number))
    for name, content in (("a", "plain"), ("b", "remark"), ("a", "enclosure")):
        harness.put(name, FILES[content])
        harness.run(feed)
        payables(harness)
    (harness.inbox / "a").unlink()
    harness.run(feed)
    assert [kind for kind, _ in payables(harness)] == ["added", "added", "superseded", "retired"]
    assert harness.document("b").held == COPY


def test_a_copy_takes_over_though_the_run_dies_as_the_invoice_ends(harness, monkeypatch):
    feed = harness.feed(mode="mirror", max_retired_share=1)
    for name in ("plain", "remark"):
        harness.put(name, FILES[name])
        harness.run(feed)
    (harness.inbox / "plain").unlink()
    with monkeypatch.context() as patch:
        patch.setattr(unique_documents, "promote_copies", lambda *_: 1 / 0)
        with pytest.raises(ZeroDivisionError):
            harness.run(feed)
    pipeline.process(harness.home, start="boilerplate")
    harness.run(feed)
    assert payables(harness) == [("added", "remark")]


def test_a_copy_of_an_adopted_invoice_is_never_paid(harness):
    deliver(harness, "plain", baseline=True)
    deliver(harness, "remark")
    lifecycle.delete(harness.home, [harness.id("plain")])
    assert payables(harness) == [("retired", "plain")]


def test_an_e_invoice_is_grouped_with_its_xml(harness):
    note = "<b:Note>Oak shelving for the north workshop, cut to length, oiled twice and fitted on site by two joiners"
    xml = UBL.replace("<a:PaymentMeans>", f"{note}</b:Note><a:PaymentMeans>").encode()
    with pymupdf.open(stream=FILES["plain"]) as hybrid:
        hybrid.embfile_add("factur-x.xml", xml)
        harness.put("hybrid", hybrid.tobytes())
    harness.put("xml", xml)
    harness.run()
    assert harness.document("xml").group_id == harness.document("hybrid").group_id is not None
    assert len(payables(harness)) == 1


def test_add_and_lookup(harness):
    with Corpus(settings=harness.home.settings) as corpus:
        corpus.add(FILES["plain"])
        assert not corpus.lookup(FILES["remark"]).duplicate
        added = corpus.add(FILES["remark"])
        assert (added.duplicate, corpus.lookup(FILES["stamped"]).document_id) == (False, added.document_id)
    assert [kind for kind, _ in payables(harness)] == ["added"]


def test_what_a_laxer_proof_swallowed_comes_back_and_is_not_paid(harness, monkeypatch):
    with monkeypatch.context() as earlier:
        earlier.setattr(reading, "VERSION", "earlier")
        earlier.setattr(comparison, "compare_files", lambda a, b: [])
        for name in ("plain", "remark", "other account"):
            deliver(harness, name)
        assert (len(harness.documents()), payables(harness)) == (1, [("added", "plain")])
    deliver(harness, "stamped")
    assert (len(harness.documents()), harness.id("stamped")) == (3, harness.id("remark"))
    assert payables(harness) == [("added", "plain"), ("held", "plain")]
