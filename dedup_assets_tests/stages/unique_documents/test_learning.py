"""After one correction the next invoice needs nobody, and what payables have had stays as it is."""

import pytest

from dedup_assets.actions import decisions, lifecycle
from dedup_assets.actions.purge import purge
from dedup_assets.reports.explain import explain
from dedup_assets_tests.actions.payables import told
from dedup_assets_tests.actions.test_lasting_decisions import deliver, failed_checks, upgrade

ACCOUNT, OTHER_ACCOUNT = "GB33 BUKB 2020 1555 5555 55", "GB82 WEST 1234 5698 7654 32"
NAME = {"supplier": "Alder Works Ltd"}


def bill(n, name="", account=ACCOUNT, day=None, currency="GBP", more=""):
    """Without a `name`, the supplier's is only in a logo."""
    return (
        f"{name}\n\nINVOICE\nInvoice number: A-{n}0{n}\nInvoice date: {day or f'{n} March 2026'}\n\n"
        f"Bill to:\nTern Design Ltd\n\nShelving      {n}7.00\nTotal due: {currency} {n}7.00\n\nIBAN {account}\n{more}"
    )


def suppliers(harness, names):
    return [None if (each := harness.document(name)).held else each.invoice["supplier"] for name in names]


def test_the_next_invoice_and_those_that_wait_need_nobody(harness, database_url):
    first, *_ = deliver(harness, a=bill(1), b=bill(2), other=bill(3, account=OTHER_ACCOUNT))
    assert told(harness) == []
    decisions.correct(harness.home, first, NAME, by="ann")
    deliver(harness, c=bill(4), copy=bill(4), another=bill(5, account=OTHER_ACCOUNT))
    assert told(harness) == [("added", "A-101"), ("added", "A-202"), ("added", "A-404")]
    assert suppliers(harness, ["b", "c", "other", "another"]) == [NAME["supplier"]] * 2 + [None] * 2
    assert harness.document("c").invoice["places"]["supplier"]["origin"] == "learned"
    steps = [step.text for step in explain(harness.home, harness.delivery("c").delivery_id).trails[0].steps]
    assert f"Learned from {first}: supplier." in steps
    assert (harness.reviews(), failed_checks(harness)) == ([], [])


@pytest.mark.parametrize("ending", ["undo", "reject", "delete", "purge"])
def test_a_lesson_ends_with_its_correction_and_what_was_paid_stays(harness, monkeypatch, ending):
    (first,) = deliver(harness, a=bill(1))
    made = decisions.correct(harness.home, first, NAME, by="ann")
    deliver(harness, paid=bill(2))
    assert ("added", "A-202") in told(harness)
    {
        "undo": lambda: decisions.undo(harness.home, made.decision_id, by="ann"),
        "reject": lambda: decisions.reject(harness.home, first, by="ann"),
        "delete": lambda: lifecycle.delete(harness.home, [first]),
        "purge": lambda: purge(harness.home, [first]),
    }[ending]()
    deliver(harness, later=bill(3), again=bill(2))
    upgrade(harness, monkeypatch)
    assert suppliers(harness, ["paid", "later"]) == [NAME["supplier"], None]
    kinds = {kind for kind, document in harness.changes() if document == harness.id("paid")}
    assert (harness.id("again"), kinds - {"regrouped"}) == (harness.id("paid"), {"added", "sources_changed"})


def test_what_payables_have_not_had_follows_its_teacher(harness):
    first, _ = deliver(harness, a=bill(1), b=bill(2))
    slip = decisions.correct(harness.home, first, {"supplier": "Adler Works Ltd"}, by="ann")
    amended = decisions.correct(harness.home, first, NAME, by="ann")
    assert suppliers(harness, "b") == [NAME["supplier"]]
    for made in (amended, slip):
        decisions.undo(harness.home, made.decision_id, by="ann")
    assert (suppliers(harness, "ab"), told(harness)) == ([None, None], [])


def test_owners_learn_apart(harness):
    for owner in ("one", "two"):
        harness.put(f"{owner}/{owner}", bill(len(harness.documents()) + 1))
        harness.run(harness.feed(harness.inbox / owner, owner=owner))
        if owner == "one":
            decisions.correct(harness.home, harness.id("one"), NAME, by="ann")
    assert suppliers(harness, ["two"]) == [None]


def test_a_lesson_does_not_hide_the_copy_of_an_invoice_that_was_paid_as_misread(harness):
    _, second = deliver(harness, a=bill(1, "Quick Bills Ltd"), b=bill(2, "Quick Bills Ltd"))
    assert len(told(harness)) == 2
    decisions.correct(harness.home, second, NAME, by="ann")
    deliver(harness, copy=bill(1, "Quick Bills Ltd", more="COPY"), c=bill(3, "Quick Bills Ltd"))
    assert [number for kind, number in told(harness)[2:] if kind == "added"] == ["A-303"]
    assert [harness.document(name).invoice["supplier"] for name in "ac"] == ["Quick Bills Ltd", NAME["supplier"]]


@pytest.mark.parametrize("runs", [["ab"], ["a", "b"], ["b", "a"]])
def test_an_earlier_invoice_settles_a_date_and_a_dollar_in_any_order(harness, runs):
    files = {
        "a": bill(1, "Alder Works Ltd", day="02/25/2026", currency="USD").replace("IBAN", "Mail:"),
        "b": bill(2, "Alder Works Ltd", day="03/04/2026", currency="$").replace("IBAN", "Mail:"),
    }
    for names in runs:
        deliver(harness, **{name: files[name].replace(ACCOUNT, "post@alder.example") for name in names})
    second = harness.document("b")
    assert (second.held, second.invoice["issued_on"], second.invoice["currency"]) == ([], "2026-03-04", "USD")
    assert decisions.history(harness.home) == []


def test_a_buyer_that_is_taken_for_the_supplier_does_not_tell_two_suppliers_apart(harness):
    def under_a_picture(n):
        return bill(n, "Tern Design Ltd\n4 Wharf Lane\nYork YO1 7HH").replace("Bill to:\nTern Design Ltd", "")

    (first,) = deliver(harness, a=under_a_picture(1).replace(f"IBAN {ACCOUNT}", ""))
    decisions.correct(harness.home, first, NAME, by="ann")
    deliver(harness, b=under_a_picture(2).replace(f"IBAN {ACCOUNT}", ""))
    assert suppliers(harness, "b") == [None]
