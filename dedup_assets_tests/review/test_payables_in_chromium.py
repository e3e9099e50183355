"""Documents, groups, invoices, picking, decisions on several and the audit, in a browser and on both databases.

Each database takes one width, and the keyboard does all but the clicks on words.
"""

import pytest
from playwright.sync_api import expect

from dedup_assets.actions import decisions
from dedup_assets.reports.audit import audit
from dedup_assets.review.paths import path_of
from dedup_assets.stages.passages.stage import cut_passages
from dedup_assets_tests.makers import edited, prose
from dedup_assets_tests.review.browser import PHONE, assert_accessible, press
from dedup_assets_tests.review.samples import invoice
from dedup_assets_tests.review.test_document_pages import web_page
from dedup_assets_tests.review.test_payables import reissues

LONG_NAME = "terms-" + "x" * 120


@pytest.fixture
def page(harness, database_url, browse):
    return browse(harness.home, viewport={"width": 1200, "height": 800} if database_url else PHONE)


def enter(page, locator):
    locator.focus()
    press(page, "Enter")


def test_a_document_leads_to_its_versions_group_and_boilerplate(harness, page):
    for version in (prose(1), edited(prose(1), 1, 2)):
        harness.put(f"{LONG_NAME}.html", web_page(1).replace("</main>", f"<p>{version}</p></main>"))
        harness.run()
    cut_passages(harness.home)
    page.goto(address := path_of(harness.id(f"{LONG_NAME}.html")))
    expect(page.locator("mark")).to_have_text("Home Shop <b>")
    expect(page.locator("[aria-label=Versions] [aria-current]")).to_contain_text("Newest")
    page.locator(".passage summary").first.press("Enter")
    expect(page.locator(".passage details .text").first).to_be_visible()
    assert_accessible(page)
    enter(page, page.get_by_role("link", name="See its group"))
    expect(page.locator(".changes ins").first).to_be_visible()
    assert_accessible(page)
    page.keyboard.press("j")
    press(page, "Enter")
    expect(page.locator("h1")).to_contain_text("differ")
    assert_accessible(page)
    for other in (f"{address}/all/versions", f"{address}/text", "/groups", "/boilerplate"):
        page.goto(other)
        assert_accessible(page)
    page.keyboard.press("j")
    press(page, "Enter")
    expect(page.locator("tbody")).to_contain_text("Home Shop <b>")
    assert_accessible(page)


def test_fields_are_picked_from_the_page_by_pointer_and_by_keyboard(harness, page):
    harness.put("a.pdf", invoice("Fern Couriers Ltd", "FC-905", None, [("Parcels of 5 March 2026, by van", 120)]))
    harness.run(harness.feed(owner="harbour"))
    page.goto(path_of(harness.id("a.pdf")))
    page.keyboard.press("e")
    page.get_by_role("button", name="Pick date from the page").click()
    # Where "Parcels" is printed, in points. A word that is no date meets the check that typing meets.
    page.get_by_role("option", name="Parcels").scroll_into_view_if_needed()
    box = page.locator(".page img").bounding_box()
    page.mouse.click(box["x"] + 72 * box["width"] / 595, box["y"] + 145 * box["width"] / 595)
    page.get_by_role("button", name="Save and check again").click()
    expect(page.locator(".field .error")).to_contain_text("cannot read 'Parcels'")
    page.get_by_role("button", name="Pick date from the page").click()
    for word in ("March", "2026,", "5"):
        page.get_by_role("option", name=word, exact=True).click()
    expect(page.locator("[name=issued_on]")).to_have_value("5 March 2026")
    assert_accessible(page)

    page.keyboard.press("Escape")
    for key in ("Shift+Tab",) * 3 + ("Enter",):
        page.keyboard.press(key)
    expect(page.get_by_role("option", name="Fern").first).to_be_focused()
    for key in ("Space", "ArrowRight", "Enter"):
        page.keyboard.press(key)
    expect(page.locator("[name=supplier]")).to_be_focused()
    press(page, "Enter")
    (made,) = decisions.history(harness.home)
    assert (made.fields, harness.document("a.pdf").held) == (
        {"supplier": "Fern Couriers", "issued_on": "5 March 2026"},
        [],
    )


def test_reviews_are_decided_together_and_invoices_and_the_audit_show_it(harness, page):
    harness.run(harness.manifest(reissues(3)))
    page.goto("/reviews")
    page.get_by_label("Kind").press_sequentially("Changed")
    enter(page, page.get_by_role("button", name="Show"))
    page.get_by_label("All on this page").press("Space")
    page.keyboard.press("Enter")
    expect(page.locator("output")).to_have_text("3 ticked")
    assert_accessible(page)
    decisions.both_stand(harness.home, harness.id("Birch-1"), harness.id("Birch-2"), by="colleague")
    page.get_by_label("Decision", exact=True).press_sequentially("Later")
    enter(page, page.get_by_role("button", name="Decide"))
    expect(page.locator(".refused")).to_contain_text("colleague let both “Birch-1” and “Birch-2” stand")
    firsts = ("Alder-1", "Birch-1", "Cedar-1")
    assert [harness.document(name).state for name in firsts] == ["superseded", "live", "superseded"]
    assert_accessible(page)
    press(page, "u")
    expect(page.locator("h1")).to_have_text("2 decisions undone")
    assert len(harness.reviews()) == 2

    page.goto("/invoices")
    page.locator("[name=state]").press_sequentially("Held")
    enter(page, page.get_by_label("Supplier or number"))
    enter(page, page.get_by_role("link", name="Total"))
    expect(page.locator("td.figures")).to_have_text(["212.00 EUR", "211.00 EUR", "72.00 EUR", "71.00 EUR"])
    assert_accessible(page)

    enter(page, page.get_by_role("link", name="Audit for double payments"))
    found = audit(harness.home).sets
    expect(page.locator(".finding h2")).to_contain_text([f"{each.at_risk:,} EUR at risk" for each in found])
    assert len(found) == 3
    assert_accessible(page)
