"""The overview and the lists in a browser: by keyboard, on a phone, behind a TLS proxy and with an object store."""

import httpx
import trustme
from playwright.sync_api import expect
from starlette.requests import Request
from starlette.responses import Response

from dedup_assets.review import create_app, lists
from dedup_assets.review.access import Token
from dedup_assets_tests.makers import pdf, prose
from dedup_assets_tests.review.browser import PHONE, assert_accessible, press, serving, watched_page
from dedup_assets_tests.review.samples import invoice

SECRET = "a-secret-for-one-owner"
LONG_NAME = f"{'a_long_name_without_a_space_' * 4}.txt"


def deliver(harness):
    for name in ("a.pdf", "b.pdf", "c.pdf"):
        harness.put(name, pdf(prose(name, 40)))
    harness.put(LONG_NAME, prose(1, 40))
    harness.put("copy.txt", prose(1, 40))
    harness.put("undated.pdf", invoice("Fern Couriers Ltd", "FC-905", None, [("Parcels", 120)]))
    harness.run(harness.feed(owner="harbour"))


def tab_to(page, target):
    for _ in range(60):
        page.keyboard.press("Tab")
        if target.evaluate("element => element === document.activeElement"):
            return
    raise AssertionError(f"Tab never reaches {target}")


def test_a_document_is_found_by_keyboard_on_a_phone(harness, database_url, browse, monkeypatch):
    monkeypatch.setattr(lists, "PAGE", 3)
    deliver(harness)
    page = browse(harness.home, viewport=PHONE, color_scheme="dark" if database_url else "light")
    page.goto("/")
    tab_to(page, page.get_by_text("The same as a table"))
    page.keyboard.press("Enter")
    assert_accessible(page)
    tab_to(page, page.locator(".by-day td a").nth(2))
    press(page, "Enter")
    expect(page.locator("[data-row]")).to_have_text(["copy.txt"])
    assert_accessible(page)

    press(page, "3")
    for label, typed in (("Type", "PDF"), ("Order", "Name")):
        tab_to(page, page.get_by_label(label))
        page.keyboard.type(typed)
    page.keyboard.press("Tab")
    press(page, "Enter")
    assert page.url.endswith("/documents?type=pdf&state=live&sort=-name")
    expect(page.locator("[data-row]")).to_have_text(["undated.pdf", "c.pdf", "b.pdf"])
    assert_accessible(page)
    press(page, "]")
    page.keyboard.press("j")
    press(page, "Enter")
    expect(page.locator("h1")).to_contain_text("a.pdf")


def test_thumbnails_come_from_an_object_store_once(harness, s3, browse):
    harness.reopen(storage_url=s3.bucket())
    deliver(harness)
    page = browse(harness.home)
    for address in ("/documents?type=pdf", "/deliveries?type=pdf"):
        page.goto(address)
        expect(page.locator("img.thumbnail")).to_have_count(4)
        for picture in page.locator("img.thumbnail").all():
            expect(picture).to_have_js_property("naturalWidth", 96)
        # The second list can show them only from the browser's cache.
        for name in harness.home.storage.find("files"):
            harness.home.storage.remove(name)
    assert_accessible(page)


def proxy_to(port):
    """Passes each request on with its Host header, as a TLS proxy that is set up by the docs does."""

    async def proxy(scope, receive, send):
        request = Request(scope, receive)
        headers = [*request.headers.items(), ("x-forwarded-proto", "https"), ("x-forwarded-for", request.client.host)]
        url = httpx.URL(str(request.url)).copy_with(scheme="http", host="127.0.0.1", port=port)
        async with httpx.AsyncClient(trust_env=False, verify=False, timeout=60) as client:
            answer = await client.request(request.method, url, headers=headers, content=await request.body())
        await Response(answer.content, answer.status_code, answer.headers)(scope, receive, send)

    return proxy


def test_a_clerk_signs_in_and_decides_behind_a_tls_proxy(harness, browser, tmp_path):
    deliver(harness)
    trustme.CA().issue_cert("localhost").private_key_and_cert_chain_pem.write_to_path(pem := tmp_path / "proxy.pem")
    with (
        serving(create_app(harness.home, tokens=[Token("clerk", SECRET, "harbour")])) as site,
        serving(proxy_to(site), ssl_certfile=pem, lifespan="off") as port,
        watched_page(browser, f"https://localhost:{port}", ignore_https_errors=True) as page,
    ):
        page.goto("/documents?hold=any")
        assert_accessible(page)
        page.locator("[type=password]").fill(SECRET)
        press(page, "Enter")
        assert [each["secure"] for each in page.context.cookies()] == [True]
        expect(page.locator("img.thumbnail")).to_have_js_property("naturalWidth", 96)
        page.keyboard.press("j")
        press(page, "Enter")
        press(page, "p")
        page.go_back()
        page.go_back()
        expect(page.locator("h1")).to_have_text("0 documents")
        assert page.url == f"https://localhost:{port}/documents?hold=any"
