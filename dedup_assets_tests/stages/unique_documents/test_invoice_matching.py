"""Invoices as the judge meets them: relations, receipts, bank accounts, company groups and large blocks."""

from itertools import permutations

import pytest

from dedup_assets import Corpus
from dedup_assets.actions import decisions, lifecycle
from dedup_assets.actions.purge import purge
from dedup_assets.reports.explain import explain
from dedup_assets.settings import Company, InvoiceSettings, Supplier
from dedup_assets.stages.unique_documents.working_set import MOST_RELATED
from dedup_assets_tests.invoices.builders import drawing, printed
from dedup_assets_tests.stages.unique_documents.test_invoice_copies import judge_again, payables

USUAL, OTHER = "GB33 BUKB 2020 1555 5555 55", "GB94 BARC 1020 1530 0934 59"
LATER = "30 August 2026"
FILES = {
    "invoice": drawing(),
    "remark": drawing() + "\nThe keys are with Ann.",
    "reissue": drawing(day=LATER),
    "replaces": drawing(number="AW-2200", day=LATER) + "\nThis invoice replaces invoice AW-1041",
    "credits": drawing(title="CREDIT NOTE", number="CN-7", day=LATER) + "\nCredit against invoice AW-1041",
    "settles": drawing(title="RECEIPT", number="R-55", day=LATER) + "\nPayment received for invoice AW-1041",
    "changed": drawing(number="AW-2300", foot=f"IBAN {OTHER}"),
    "changed too": drawing(number="AW-2450", day="17 August 2026", foot=f"IBAN {OTHER}"),
    "changed again": drawing(number="AW-2670", day="18 August 2026", foot=f"IBAN {OTHER}"),
    "national": drawing(number="AW-2500", foot="Sort code: 20-20-15    Account number: 55555555"),
    "elsewhere": drawing(number="AW-2600", buyer="Tern Design West Ltd"),
}
GROUP = InvoiceSettings(
    companies=[Company(owner=each, names=[f"Tern Design {each} Ltd", "Tern Design"], group="tern") for each in "ab"]
)


def deliver(harness, *names, **intent):
    for name in names:
        harness.put(name, printed(FILES[name]))
        harness.run(**intent)


def deliver_to(harness, owner, name):
    harness.put(f"{owner}/{owner} {name}", printed(FILES[name]))
    harness.run(harness.feed(harness.inbox / owner, owner=owner))


def names_of(harness):
    return {each.document_id: each.source_id for each in reversed(harness.deliveries())}


def reviews(harness):
    names = names_of(harness)
    return sorted((each.kind, *sorted(map(names.get, each.document_ids))) for each in harness.reviews())


def relations(harness):
    names = names_of(harness)
    with Corpus(settings=harness.home.settings) as corpus:
        rows = corpus.table("relations").to_pylist()
    return [(names[row["document_id"]], row["kind"], names[row["other_id"]]) for row in rows]


@pytest.mark.parametrize("kind", ["replaces", "credits", "settles"])
@pytest.mark.parametrize("step", [1, -1])
def test_a_relation_is_found_in_either_order_and_again(harness, kind, step):
    deliver(harness, *["invoice", kind][::step])
    expected = {
        ("replaces", 1): "replaced_invoice",
        ("replaces", -1): "replaced_invoice",
        ("settles", -1): "paid_by_receipt",
    }
    for _ in range(2):
        assert relations(harness) == [(kind, kind, "invoice")]
        assert [each[0] for each in reviews(harness)] == ([expected[kind, step]] if (kind, step) in expected else [])
        judge_again(harness, one_by_one=True)
    (trail,) = explain(harness.home, harness.id("invoice")).trails
    assert f"{harness.id(kind)} {kind} {harness.id('invoice')}." in [each.text for each in trail.steps]


def test_a_relation_follows_deletion_merging_and_purging(harness):
    deliver(harness, "invoice", "credits")
    lifecycle.delete(harness.home, [harness.id("invoice")])
    assert relations(harness) == []
    lifecycle.restore(harness.home, [harness.id("invoice")])
    assert relations(harness) == [("credits", "credits", "invoice")]
    deliver(harness, "national")
    decisions.same(harness.home, harness.id("national"), harness.id("invoice"), by="clerk")
    assert len(relations(harness)) == 1
    purge(harness.home, [harness.id("credits")])
    with harness.home.ledger.read() as connection:
        assert connection.exec_driver_sql("SELECT count(*) FROM relations").scalar() == 0


def test_a_replacement_keeps_its_relation_to_what_it_has_superseded(harness):
    deliver(harness, "invoice", "replaces")
    decisions.supersedes(harness.home, harness.id("replaces"), harness.id("invoice"), by="clerk")
    judge_again(harness, one_by_one=True)
    assert (relations(harness), payables(harness)) == ([("replaces", "replaces", "invoice")], [("added", "replaces")])


def test_a_receipt_is_no_payable_even_once_its_invoice_has_gone(harness):
    deliver(harness, "invoice", "settles")
    assert (payables(harness), harness.document("settles").held) == ([("added", "invoice")], [])
    lifecycle.delete(harness.home, [harness.id("invoice")])
    judge_again(harness, one_by_one=True)
    assert payables(harness) == [("added", "invoice"), ("retired", "invoice")]


@pytest.mark.parametrize("order", list(permutations(["remark", "reissue"])), ids="-".join)
def test_a_reissue_has_one_review_however_many_copies_there_are(harness, order):
    deliver(harness, "invoice", *order)
    assert reviews(harness) == [("changed_invoice", "invoice", "reissue")]


def test_a_new_account_holds_until_a_person_confirms_it(harness):
    deliver(harness, "invoice", "changed", "changed too", "national")
    held = [("new_bank_account", "changed"), ("new_bank_account", "changed too")]
    judge_again(harness, one_by_one=True)
    assert reviews(harness) == held
    made = decisions.release(harness.home, harness.id("changed too"), by="clerk")
    assert reviews(harness) == []
    decisions.undo(harness.home, made.decision_id, by="clerk")
    assert reviews(harness) == held
    decisions.release(harness.home, harness.id("changed"), by="clerk")
    deliver(harness, "changed again")
    judge_again(harness, one_by_one=False)
    assert (reviews(harness), [kind for kind, _ in payables(harness)].count("added")) == ([], 5)


def test_a_deleted_invoice_makes_no_account_known(harness):
    deliver(harness, "invoice", "changed")
    decisions.release(harness.home, harness.id("changed"), by="clerk")
    lifecycle.delete(harness.home, [harness.id("changed")])
    deliver(harness, "changed too")
    lifecycle.delete(harness.home, [harness.id("invoice")])
    judge_again(harness, one_by_one=True)
    assert reviews(harness) == [("new_bank_account", "changed too")]


def test_a_baseline_vouches_for_all_its_accounts(harness):
    deliver(harness, "invoice", "changed", baseline=True)
    deliver(harness, "changed too", "national")
    assert reviews(harness) == []


def test_approved_accounts_hold_even_a_first_invoice(harness):
    def approve(*accounts):
        harness.reopen(invoices=InvoiceSettings(suppliers=[Supplier(name="Alder Works Limited", accounts=accounts)]))

    approve("20-20-15 55555555")
    deliver(harness, "changed", "invoice")
    assert reviews(harness) == [("new_bank_account", "changed")]
    approve(OTHER)
    deliver(harness, "national")
    assert reviews(harness) == [("new_bank_account", "national")]


def test_a_group_compares_its_owners_and_no_others(harness):
    harness.reopen(invoices=GROUP)
    for owner, name in (("a", "invoice"), ("c", "invoice"), ("b", "invoice"), ("b", "elsewhere"), ("c", "elsewhere")):
        deliver_to(harness, owner, name)
    assert reviews(harness) == [("other_company", "a invoice", "b invoice"), ("unknown_buyer", "b elsewhere")]
    assert payables(harness) == [("added", "c invoice"), ("added", "c elsewhere")]


def test_a_group_that_is_declared_later_meets_the_earlier_invoices(harness):
    deliver_to(harness, "a", "invoice")
    harness.reopen(invoices=GROUP)
    deliver_to(harness, "b", "reissue")
    assert reviews(harness) == [("other_company", "a invoice", "b reissue")]


def row(name, supplier="Alder Works Ltd", number="1001", day="2026-08-14"):
    fields = {"supplier": supplier, "number": number, "issued_on": day, "total": "500.00", "currency": "GBP"}
    return {"id": name, "text": name, **fields}


def test_a_large_block_hides_no_match(harness):
    others = [
        row(f"other {n}", f"{n}x Ltd", day=f"2026-{n % 4 + 1:02}-{n // 4 + 1:02}") for n in range(3 * MOST_RELATED)
    ]
    harness.run(harness.manifest([row("first"), *others]))
    harness.run(harness.manifest([row("second", "Birch Factors Ltd")], "later.csv"))
    assert reviews(harness) == [("other_supplier", "first", "second")]


def test_a_run_of_equal_bills_has_no_transpositions(harness):
    harness.run(harness.manifest([row(f"site {n}", number=f"S-{n}") for n in range(1000, 1040)]))
    assert reviews(harness) == []
    harness.run(harness.manifest([row("slip", number="S-1302")], "later.csv"))
    assert reviews(harness) == [("similar_number", "site 1032", "slip")]


def test_rent_that_is_numbered_by_the_month_is_no_corrected_year(harness):
    rent = [row(f"{y}-{m}", number=str(m), day=f"{y}-{m:02}-01") for y in (2025, 2026) for m in range(1, 13)]
    slips = [row(f"slip {year}", "Birch Ltd", "47", f"{year}-03-09") for year in (2025, 2026)]
    harness.run(harness.manifest(rent + slips))
    assert reviews(harness) == [("changed_invoice", "slip 2025", "slip 2026")]
