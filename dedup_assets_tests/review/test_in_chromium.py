"""The real server, started as the command starts it, under the system's Chromium."""

import re
import signal
import subprocess
import sys

import pytest
from playwright.sync_api import expect

from dedup_assets.actions import decisions
from dedup_assets.review.paths import path_of
from dedup_assets_tests.review.browser import PHONE, assert_accessible, press, watched_page

SERVE = """import sys
from dedup_assets.review import serve
from dedup_assets.settings import Settings
serve(Settings(home=sys.argv[1], workers=2), "127.0.0.1", 0)"""


@pytest.fixture
def page(browser, office, monkeypatch):
    command = [sys.executable, "-c", SERVE, str(office.home.settings.home)]
    if url := office.home.settings.database_url:
        monkeypatch.setenv("DEDUP_ASSETS_DATABASE_URL", url.get_secret_value())
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            with watched_page(browser, re.search(r"http://[\d.]+:\d+", server.stderr.readline())[0]) as page:
                yield page
        finally:
            server.send_signal(signal.SIGINT)
        assert (server.communicate(timeout=60)[1], server.returncode) == ("", 0)


def test_the_queue_is_worked_by_keyboard_alone(page, office):
    page.goto("/")
    press(page, "2")
    page.keyboard.press("j")
    press(page, "Enter")
    expect(page.locator("h1")).to_have_text("4 figures and 1 word differ")
    expect(page.locator(".page img").last).to_have_js_property("naturalWidth", 1_100)
    expect(page.locator(".diff").get_by_text("Mill Lane")).to_be_hidden()
    page.keyboard.press("f")
    expect(page.locator(".diff").get_by_text("Mill Lane")).to_be_visible()

    press(page, "r")
    expect(page.locator(".fields")).to_contain_text("Quill Paper")
    assert office.document("LT-2041.pdf").state == "superseded"
    press(page, "j")
    page.keyboard.press("e")
    page.keyboard.type("xp")  # Each is a key of this page, too.
    page.keyboard.press("Enter")
    expect(page.locator("label:has([name=issued_on]) + .error")).to_contain_text("cannot read 'xp'")
    page.keyboard.press("Control+a")
    page.keyboard.type("5 March 2026")
    press(page, "Enter")
    assert office.document("undated.pdf").held == []
    press(page, "u")
    expect(page.locator(".callout")).to_contain_text("A field is missing")
    assert [(each.kind, bool(each.undone_at)) for each in decisions.history(office.home)] == [
        ("correct", True),
        ("supersedes", False),
    ]


def test_a_file_is_dropped_and_every_page_fits_a_narrow_window(browse, office):
    page = browse(office.home, viewport=PHONE)
    page.goto("/search")
    files = page.evaluate_handle(
        "text => { const files = new DataTransfer(); files.items.add(new File([text], 'mine.txt')); return files }",
        (office.inbox / "harbour/agreement v3.txt").read_text(),
    )
    with page.expect_navigation():
        page.dispatch_event("h1", "drop", {"dataTransfer": files})
    expect(page.locator("main")).to_contain_text("It is the document “agreement v3.txt”")

    day, document = f"/days/{office.home.settings.today()}", path_of(office.id("LT-2041.pdf"))
    for address in ("/", "/reviews", "/reviews/at/0", "/groups", "/boilerplate", "/search?q=undated", day, document):
        page.goto(address)
        assert_accessible(page)
