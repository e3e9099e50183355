from contextlib import ExitStack

import pytest
from playwright.sync_api import sync_playwright

from dedup_assets.review import create_app
from dedup_assets_tests.harness import Harness
from dedup_assets_tests.review.browser import CHROMIUM, chromium_process, serving, watched_page
from dedup_assets_tests.review.client import Client
from dedup_assets_tests.review.samples import stock


@pytest.fixture
def office(harness):
    stock(harness, "harbour")
    return harness


@pytest.fixture
def client(harness):
    with Client(harness.home) as client:
        yield client


@pytest.fixture(scope="module")
def two_owners(tmp_path_factory):
    """Everything of the owner `zebra` has that word in it."""
    harness = Harness(tmp_path_factory.mktemp("two-owners"))
    stock(harness, "harbour")
    stock(harness, "zebra", tag="Zebra ")
    yield harness
    harness.home.close()


@pytest.fixture(scope="session")
def chromium(tmp_path_factory):
    """One browser for each process of the test run."""
    if CHROMIUM is None:
        pytest.skip("needs Chromium")
    with chromium_process(tmp_path_factory.mktemp("chromium")) as address:
        yield address


@pytest.fixture(scope="module")
def browser(chromium):
    """Playwright keeps an event loop running, which would break other modules' tests if it lasted the session."""
    with sync_playwright() as playwright:
        yield playwright.chromium.connect_over_cdp(chromium)


@pytest.fixture
def browse(browser):
    """`browse(home)` serves the site, and gives a page. Further options are those of a browser context."""
    with ExitStack() as stack:

        def open_site(home, tokens=(), **options):
            port = stack.enter_context(serving(create_app(home, tokens=tokens)))
            return stack.enter_context(watched_page(browser, f"http://127.0.0.1:{port}", **options))

        yield open_site
