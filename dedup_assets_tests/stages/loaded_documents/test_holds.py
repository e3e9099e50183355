import pytest

from dedup_assets.actions import decisions
from dedup_assets.actions.handoff import payable_pages
from dedup_assets.reports.explain import explain
from dedup_assets.reports.queries import queue
from dedup_assets.settings import ConsumerSettings
from dedup_assets.stages import pipeline
from dedup_assets.stages.loaded_documents import possible_bills
from dedup_assets_tests.invoices.builders import drawing, mail, printed
from dedup_assets_tests.makers import prose
from dedup_assets_tests.review.client import Client

LEDGER = ConsumerSettings(name="ledger", kind="python", target="builtins:id", view="payables")
INVOICE, STAMPED = drawing(), drawing() + "\n\n\nPAID"
DEMAND = "Quayside Estates LLP\n\nDear Tenant,\n\nPlease pay the quarter's rent of £4,500.00 by 25 March."
FIELDS = {"supplier": "Quayside Estates LLP", "number": "Q-1", "issued_on": "2026-03-03", "total": "4500.00"}


def reminder(*numbers, sender="Alder Works Ltd"):
    return f"{sender}\n\nDear Sirs,\n\nThese invoices are overdue: {', '.join(numbers)}. Please pay £600.00 now."


@pytest.fixture
def deliver(harness):
    harness.reopen(consumers=[LEDGER])

    def deliver(**files):
        for name, content in files.items():
            harness.put(name, content)
        harness.run()

    return deliver


def sent(harness):
    changes = (change for page in payable_pages(harness.home) for change in page)
    return [(each.kind, each.document.sources[0].source_id) for each in changes]


def held(harness):
    return {each.sources[0].source_id: each.held for each in harness.documents() if each.held}


def waiting(harness):
    with harness.home.ledger.read() as connection:
        return queue.length(connection, None)


def test_an_invoice_that_is_not_owed_is_held_until_it_is_released(harness, deliver):
    deliver(a=printed(drawing(foot="This invoice will be collected by direct debit.")))
    assert (held(harness), sent(harness), waiting(harness)) == ({"a": ["direct_debit"]}, [], 1)
    decisions.release(harness.home, harness.id("a"), by="clerk")
    assert (held(harness), sent(harness)) == ({}, [("added", "a")])


@pytest.mark.parametrize("copy", [STAMPED, drawing() + "\n\n\nPAID £600.00"])
def test_a_paid_stamp_on_an_invoice_that_has_gone_out_bothers_nobody(harness, deliver, copy):
    deliver(a=printed(INVOICE))
    assert sent(harness) == [("added", "a")]
    deliver(b=printed(copy))
    assert (sent(harness), waiting(harness)) == ([("added", "a")], 0)


@pytest.mark.parametrize("pages", [(STAMPED, INVOICE), (INVOICE, STAMPED)])
def test_a_paid_stamp_on_any_copy_holds_an_invoice_that_has_not_gone_out(harness, deliver, pages):
    deliver(a=printed(pages[0]))
    deliver(b=printed(pages[1]))
    assert (held(harness), sent(harness)) == ({"a": ["paid"]}, [])


def test_history_is_not_held_for_what_it_says(harness, deliver):
    harness.put("a", printed(STAMPED)), harness.put("b", DEMAND)
    harness.run(baseline=True)
    assert held(harness) == {}


def test_a_corrected_bill_is_an_invoice(harness, deliver):
    deliver(a=DEMAND, letter=prose(1))
    assert (held(harness), sent(harness), waiting(harness)) == ({"a": ["possible_bill"]}, [], 1)
    decisions.correct(harness.home, harness.id("a"), FIELDS | {"currency": "GBP"}, by="clerk")
    assert (held(harness), sent(harness)) == ({}, [("added", "a")])


def test_a_release_sends_nothing_and_does_not_cover_a_later_invoice(harness, deliver):
    deliver(a=DEMAND)
    decisions.release(harness.home, harness.id("a"), by="clerk")
    deliver(again=DEMAND)
    assert (held(harness), sent(harness)) == ({}, [])
    decisions.correct(harness.home, harness.id("a"), {"supplier": "Quayside Estates LLP"}, by="clerk")
    assert (held(harness), sent(harness)) == ({"a": ["incomplete"]}, [])
    decisions.release(harness.home, harness.id("a"), by="clerk")
    assert (held(harness), sent(harness)) == ({"a": ["incomplete"]}, [])


def test_a_correction_that_leaves_it_no_invoice_leaves_it_held(harness, deliver):
    deliver(a=DEMAND, b=printed(drawing(number="")))
    for name in "ab":
        decisions.correct(harness.home, harness.id(name), {"kind": "reminder"}, by="clerk")
    assert held(harness) == {"a": ["possible_bill"]}


def test_a_covering_mail_is_held_only_if_it_brings_no_bill(harness, deliver):
    words = "Your invoice is attached. Please pay £600.00 by Friday."
    deliver(a=mail("A", words, printed(INVOICE)), b=mail("B", words, b"%PDF-1.7 cut"), c=mail("C", words, b"Terms"))
    assert {name.partition("/")[0].partition("!")[0] for name in held(harness)} == {"b", "c"}
    assert harness.document("b").held == [] != harness.document("c").held


def test_a_reminder_is_held_until_all_its_invoices_have_come(harness, deliver):
    deliver(one=reminder("AW-1041"), two=reminder("AW-1041", "AW-1002"), other=reminder("AW-1041", sender="Elm Ltd"))
    assert held(harness).keys() == {"one", "two", "other"}
    deliver(a=printed(INVOICE), link=mail("August", "Your invoice AW-1041 is ready to download."))
    assert held(harness).keys() == {"two", "other"}
    assert pipeline.days_with_work(harness.home) == []


@pytest.mark.parametrize(("other", "expected"), [("AW-0990", {}), ("AW-1077", {"b": ["possible_bill"]})])
def test_a_statement_is_held_for_a_later_invoice_than_the_known_ones(harness, deliver, other, expected):
    rows = f"{other}     120.00\nAW-1041     600.00\nTotal due     £720.00"
    deliver(a=printed(INVOICE), b=printed(f"Alder Works Ltd\n\n^STATEMENT OF ACCOUNT\nDate: 31 August 2026\n\n{rows}"))
    assert held(harness) == expected


def test_only_owners_with_payables_are_screened_and_a_new_consumer_screens_what_is_stored(harness, monkeypatch):
    rows = [{"id": owner, "owner": owner, "text": DEMAND} for owner in ("north", "south")]
    with monkeypatch.context() as patch:
        patch.delattr(possible_bills, "find_signs")
        harness.run(harness.manifest(rows))
    assert held(harness) == {}
    for consumers, expected in (([LEDGER.model_copy(update={"owner": "north"})], {"north"}), ([], set())):
        harness.reopen(consumers=consumers)
        assert pipeline.days_with_work(harness.home)
        pipeline.process(harness.home)
        assert (held(harness).keys(), pipeline.days_with_work(harness.home)) == (expected, [])


def test_a_feed_that_expects_invoices_has_every_other_file_held(harness):
    harness.put("a", prose(1)), harness.put("b", mail("March", "Regards", printed(INVOICE)))
    harness.run(harness.feed(expects="invoices"))
    assert held(harness) == {"a": ["possible_bill"]}


def test_the_queue_and_explain_say_why_and_what_a_release_does(harness, deliver):
    def explained(name):
        return " ".join(step.text for each in explain(harness.home, name).trails for step in each.steps)

    deliver(a=DEMAND, b=printed(STAMPED))
    assert "It asks for payment" in explained("a") and "says that it has been paid" in explained("b")
    with Client(harness.home) as client:
        rows = client.open("/reviews").text()
        assert "Possible bill It asks for payment" in rows and "Already paid It is a receipt" in rows
        client.open(f"/documents/{harness.id('a')}").press("It is no bill")
    assert "released it as no bill" in explained("a")
