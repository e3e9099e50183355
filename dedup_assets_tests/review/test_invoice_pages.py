"""What the site shows of relations and lessons, and the reviews that need other buttons than a pair of one owner."""

import pytest

from dedup_assets.actions import decisions
from dedup_assets.errors import UsageError
from dedup_assets.review.access import Token
from dedup_assets.review.paths import path_of
from dedup_assets_tests.actions.test_lasting_decisions import failed_checks
from dedup_assets_tests.review.client import Client
from dedup_assets_tests.stages.unique_documents.test_invoice_matching import GROUP, deliver, deliver_to, reviews
from dedup_assets_tests.stages.unique_documents.test_learning import bill


@pytest.fixture
def group(harness):
    harness.reopen(invoices=GROUP)
    for owner in "ab":
        deliver_to(harness, owner, "invoice")
    return harness


def test_each_side_of_a_relation_links_to_the_other(harness, client):
    deliver(harness, "invoice", "credits")
    page = client.open(path_of(harness.id("invoice")))
    assert page.texts("[aria-label=Relations] dt") == ["Credited by"]
    assert page.follow("credits").texts("[aria-label=Relations] dt") == ["Credits"]


def test_a_new_account_is_shown_and_trusted(harness, client):
    deliver(harness, "invoice", "changed")
    page = client.open("/reviews/at/0")
    assert (page.text(".callout .tag"), "GB94 BARC" in page.text(".facts")) == ("New bank account", True)
    assert page.press("trust the account").text(".empty h2") == "Nothing is waiting"


def test_one_correction_empties_the_queue_of_a_layout(harness, client):
    for number in (1, 2):
        harness.put(str(number), bill(number))
    harness.run()
    assert client.open("/reviews/at/0").press("Save", supplier="Alder Ltd").text(".empty h2") == "Nothing is waiting"
    assert "Alder Ltd Learned from earlier invoices" in client.open(path_of(harness.id("2"))).text(".facts")


def test_two_companies_invoices_can_both_stand_and_are_never_merged(group):
    with pytest.raises(UsageError, match="different owners"):
        decisions.same(group.home, group.id("a invoice"), group.id("b invoice"), by="ann")
    with Client(group.home) as client:
        page = client.open("/reviews/at/0")
        assert (page.texts(".decide button"), "For b" in page.text(".heads")) == (["Both stand b"], True)
        page.press("Both stand").press("Undo").press("Both stand")
    assert ([each.held for each in group.documents()], failed_checks(group)) == ([[], []], [])


def test_a_visitor_of_one_company_decides_on_its_own_side(group):
    token = Token("clerk", "b" * 20, "b")
    with Client(group.home, [token], headers={"Authorization": f"Bearer {token.secret}"}) as client:
        queue = client.open("/reviews")
        page = queue.follow("Alder")
        assert (page.text("h1"), "a invoice" in queue.text() + page.text()) == ("b invoice", False)
        assert client.open("/reviews/at/0").press("Reject").text(".empty h2") == "Nothing is waiting"


def test_what_one_company_has_rejected_is_not_lost_to_another(harness):
    harness.reopen(invoices=GROUP)
    deliver_to(harness, "a", "invoice")
    decisions.reject(harness.home, harness.id("a invoice"), by="ann")
    deliver_to(harness, "b", "invoice")
    assert (reviews(harness), failed_checks(harness)) == ([("rejected_before", "b invoice")], [])
