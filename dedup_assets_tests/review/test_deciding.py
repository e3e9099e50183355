import getpass

import pymupdf
import pytest

from dedup_assets.actions import decisions
from dedup_assets.review.paths import path_of
from dedup_assets.settings import ConsumerSettings
from dedup_assets_tests.review.client import Client
from dedup_assets_tests.review.samples import invoice

LEFT, RIGHT = "LT-2041 copy.pdf", "LT-2041 reissued.pdf"


def states(harness):
    live = {source.source_id for document in harness.documents() for source in document.sources[:1]}
    return LEFT in live, RIGHT in live, len(harness.reviews())


@pytest.mark.parametrize(
    ("button", "left_lives", "right_lives"),
    [
        ("Same document", True, False),
        ("Both stand", True, True),
        ("Left supersedes", True, False),
        ("Right supersedes", False, True),
    ],
)
def test_the_next_item_follows_a_decision_with_undo_at_hand(office, client, button, left_lives, right_lives):
    first = client.open("/reviews").follow("Start reviewing")
    page = first.press(button)
    assert states(office) == (left_lives, right_lives, 1)
    assert "Quill Paper" in page.text(".fields")
    assert decisions.history(office.home)[0].made_by == getpass.getuser()
    page = page.press("Undo")
    assert states(office) == (True, True, 2)
    assert page.text(".notice").startswith("Undone")
    assert "Larch Timber" in page.text(".fields")
    assert page.texts(".heads h2") == first.texts(".heads h2")


def test_the_queue_can_be_worked_to_its_end(office, client):
    page = client.open("/reviews/at/1").press("Both stand").press("Release").press("Both stand")
    assert page.text(".empty h2") == "Nothing is waiting"
    assert not any(document.held for document in office.documents())
    assert client.open("/decisions").texts("tbody b") == ["Both stand", "Released", "Both stand"]


def test_a_correction_records_only_what_was_changed(office, client):
    page = client.open("/reviews/at/2")
    assert "No field was changed" in page.press("Save").text()
    refused = page.press("Save", issued_on="soon")
    assert (refused.response.status_code, "cannot read 'soon'" in refused.text()) == (400, True)
    page.press("Save", issued_on="2026-03-05", total_minor="1.440,50")
    document = office.document("undated.pdf")
    assert (document.invoice["issued_on"], document.invoice["total_minor"], document.held) == ("2026-03-05", 144050, [])
    assert decisions.history(office.home)[0].fields == {"issued_on": "2026-03-05", "total": "1.440,50"}


def test_a_deletion_is_recorded_and_can_be_undone_or_restored(office, client):
    address = path_of(office.id("undated.pdf"))
    client.open(address).press("Delete").press("Undo")
    assert (office.document("undated.pdf").state, office.document("undated.pdf").held) == ("live", ["incomplete"])
    page = client.open(address).press("Delete")
    assert (office.document("undated.pdf").state, page.text(".count")) == ("deleted", "2")
    page.press("Restore")
    assert [text.startswith("Restored by") for text in client.open("/decisions").texts("tbody td:last-child")] == [
        True
    ] * 2
    assert office.document("undated.pdf").state == "live"


def test_a_wrong_collapse_is_split(office, client):
    page = client.open(path_of(office.id(LEFT))).press("Split off")
    assert office.id(LEFT) != office.id("LT-2041.pdf")
    assert page.text("h1") == "The text is the same"
    page.press("Undo")
    assert office.id(LEFT) == office.id("LT-2041.pdf")


def test_a_stack_is_split_into_parts(harness, client):
    with pymupdf.open() as stack:
        for number in (1, 2):
            stack.insert_pdf(
                pymupdf.open(stream=invoice("Fern Ltd", f"F-10{number}", "2 May 2026", [("Post", number)]))
            )
        harness.put("stack.pdf", stack.tobytes())
    harness.run()
    assert client.open("/reviews/at/0").texts(".decide .primary") == ["Split into parts t"]
    harness.put("alone.pdf", invoice("Fern Ltd", "F-101", "2 May 2026", [("Post", 1)]))
    harness.run()
    review = client.open("/reviews/at/0")
    assert review.texts(".decide button") == ["Split into parts t", "Both stand b"]
    page = review.press("Split")
    assert page.text(".empty h2") == "Nothing is waiting"
    assert sorted(document.invoice["number"] for document in harness.documents()) == ["F-101", "F-102"]
    page.press("Undo")
    assert client.open("/reviews/at/0").texts(".heads h2") == review.texts(".heads h2")


def test_any_file_of_several_pages_can_be_split(harness, client):
    with pymupdf.open() as covered:
        for number in range(3):
            covered.new_page().insert_text((72, 72), f"Cover sheet {number}")
        for number in (1, 2):
            covered.insert_pdf(
                pymupdf.open(stream=invoice("Fern Ltd", f"F-{number}0", "2 May 2026", [("Post", number)]))
            )
        harness.put("covered.pdf", covered.tobytes())
    harness.run()
    assert "unpacked" in client.open(path_of(harness.id("covered.pdf"))).press("Split", pages="1-3,4,5").text()
    assert sorted(each.invoice["number"] for each in harness.documents() if each.invoice) == ["F-10", "F-20"]


def test_a_group_is_worked_member_by_member(office, client):
    first = client.open("/groups").follow("agreement").follow("agreement v3")
    second = first.press("Both stand")
    assert second.texts(".heads h2 a") == ["agreement v2.pdf", "agreement.pdf"]
    assert second.press("Both stand").text("h1") == "Groups"


def test_a_page_that_a_colleague_has_overtaken_changes_nothing(office, client):
    page = client.open("/reviews/at/0")
    page.press("Left supersedes")
    refused = page.press("Right supersedes")
    assert refused.response.status_code == 409
    assert f"{getpass.getuser()} let “{LEFT}” supersede “{RIGHT}”" in refused.text()
    assert states(office) == (True, False, 1)


@pytest.mark.parametrize(("position", "first"), [(0, "Both stand"), (0, "Save"), (2, "Release"), (2, "Save")])
def test_no_button_works_on_a_page_that_has_been_overtaken(office, client, position, first):
    page = client.open(f"/reviews/at/{position}")
    page.press(first, issued_on="2026-03-04")
    buttons = ("Same", "Both stand", "Right supersedes") if position == 0 else ("Release", "Delete")
    for second in (*buttons, "Save", "Reject"):
        assert page.press(second, issued_on="2026-03-06").response.status_code == 409
    assert len(decisions.history(office.home)) == 1


@pytest.mark.parametrize("position", [0, 1, 2])
def test_an_undone_decision_returns_to_its_place_in_the_queue(office, client, position):
    queue = client.open("/reviews").texts("tbody td:first-child")
    page = client.open(f"/reviews/at/{position}").press("Reject").press("Undo")
    assert page.text("[aria-label=Queue] span") == f"{position + 1} of 3"
    assert client.open("/reviews").texts("tbody td:first-child") == queue


def test_a_decided_pair_offers_undo(office, client):
    address = path_of(office.id(LEFT), office.id(RIGHT))
    client.open(address).press("Left supersedes")
    client.open(address).press("Undo this decision")
    assert states(office) == (True, True, 2)


def test_details_are_shown_and_corrected(office, client):
    address = path_of(office.id("undated.pdf"))
    page = client.open(address).press("Save", bank_account="gb82 west 1234 5698 7654 32", due_on="1 May 2026")
    assert "Due date1 May 2026" in page.text(".facts").replace("date ", "date")
    assert "GB82 WEST 1234 5698 7654 32" in page.text(".facts")
    form = {"csrf": client.csrf(), "bank_account": "GB82WEST12345698765433"}
    refused = client.post(f"{address}/correct", data=form, headers={"Accept": "application/json"}).json()
    assert (refused["field"], "check digits" in refused["error"]) == ("bank_account", True)


def test_a_decision_reaches_consumers_without_a_run(office):
    folder = office.root / "erp"
    office.reopen(consumers=[ConsumerSettings(name="erp", kind="folder", target=str(folder), view="payables")])
    with Client(office.home) as client:
        client.open("/reviews/at/0").press("Right supersedes")
    assert [path.read_bytes() for path in folder.rglob("*.pdf")] == [(office.inbox / "harbour" / RIGHT).read_bytes()]
