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
    assert "unpacked" in client.open("/reviews/at/0").press("Split", pages="each").text()
    assert sorted(document.invoice["number"] for document in harness.documents()) == ["F-101", "F-102"]


def test_a_group_is_worked_member_by_member(office, client):
    first = client.open("/groups").follow("agreement").follow("agreement v3")
    second = first.press("Both stand")
    assert second.texts(".heads h2 a") == ["agreement v2.pdf", "agreement.pdf"]
    assert second.press("Both stand").text("h1") == "Groups"


def test_a_page_that_a_colleague_has_overtaken_changes_nothing(office, client):
    page = client.open("/reviews/at/0")
    page.press("Left supersedes")
    refused = page.press("Right supersedes")
    assert (refused.response.status_code, "is superseded" in refused.text()) == (400, True)
    assert states(office) == (True, False, 1)


def test_a_decision_reaches_consumers_without_a_run(office):
    folder = office.root / "erp"
    office.reopen(consumers=[ConsumerSettings(name="erp", kind="folder", target=str(folder), view="payables")])
    with Client(office.home) as client:
        client.open("/reviews/at/0").press("Right supersedes")
    assert [path.read_bytes() for path in folder.rglob("*.pdf")] == [(office.inbox / "harbour" / RIGHT).read_bytes()]
