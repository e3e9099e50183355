from playwright.sync_api import expect

from dedup_assets.actions.purge import purge
from dedup_assets.actions.search_index import update_index
from dedup_assets.review import indexing
from dedup_assets_tests.makers import archive, prose
from dedup_assets_tests.review.browser import PHONE, assert_accessible, press


def test_a_phrase_is_found_paged_and_opened_by_keyboard_on_a_phone(harness, database_url, browse):
    rows = [{"id": f"{n}", "text": f"{prose(n, 12)} if a <i/id=own> Notice Périod", "owner": "a"} for n in range(22)]
    harness.run(harness.manifest([*rows, {"id": "theirs", "text": "A notice period.", "owner": "b"}]))
    update_index(harness.home)
    page = browse(harness.home, viewport=PHONE)
    page.goto("/search?owner=a")
    page.get_by_label("What to look for").fill('"notice period"')
    press(page, "Enter")
    expect(page.locator(".hits mark")).to_have_text(["Notice Périod"] * 20)
    expect(page.locator(".hits p").first).to_contain_text("<i/id=own>")
    assert_accessible(page)
    press(page, "]")
    expect(page.locator("[data-row]")).to_have_text(["1", "0"])
    page.locator("[data-row]").first.focus()
    press(page, "Enter")
    assert harness.id("1") in page.url

    page.goto("/search")
    page.locator(".drop [name=owner]").fill("b")
    with page.expect_navigation():
        file = {"name": "a.zip", "mimeType": "application/zip", "buffer": archive(one="A notice period.")}
        page.get_by_label("A file to look up").set_input_files(file)
    expect(page.locator("main")).to_contain_text("1 of 1 are known")
    expect(page.locator("main")).to_contain_text("Only b was searched")


def test_the_page_says_when_the_index_is_behind_and_when_members_are_left_out(harness, client, monkeypatch):
    harness.put("box.zip", box := archive(**{f"m{n}": f"Walrus {n}." for n in range(25)}))
    harness.run()
    monkeypatch.setattr(indexing, "_WAIT_SECONDS", 0)
    with harness.home.ledger.write():
        assert "changes behind" in client.open("/search", q="walrus").text()
    monkeypatch.setattr(indexing, "_WAIT_SECONDS", 60)
    page = client.open("/search", q="walrus")
    assert len(page.texts(".hits li")) == 20 and "behind" not in page.text()
    listed = client.drop(box).follow("List all")
    assert len(listed.texts("[data-row]")) + len(listed.follow("Next").texts("[data-row]")) == 26


def test_a_file_that_a_manifest_gives_an_id_keeps_its_name(harness, client):
    harness.run(harness.manifest([{"id": "1001", "path": harness.put("lease.md", prose(1, 20))}]))
    assert harness.id("1001") in client.open("/search", q="lease.md").response.text
    download = client.get(f"/deliveries/{harness.delivery('1001').delivery_id}/file")
    assert download.headers["content-disposition"].endswith("''lease.md")
    assert client.open(f"/documents/{harness.id('1001')}").text("h1") == "lease.md"
    assert client.open("/search", q="1001").text("h2") == "lease.md (1001)"
    assert "lease.md" in client.open(f"/days/{harness.delivery('1001').day}").texts(".funnel a")


def test_lists_show_and_sort_by_the_names_of_files_and_not_by_their_ids(harness, client):
    rows = [{"id": at, "path": harness.put(name, prose(at, 20))} for at, name in enumerate(("z.txt", "a.txt"), 1)]
    harness.run(harness.manifest([*rows, {"id": "memo", "text": prose(3, 20)}]))
    for address in ("/documents", "/deliveries"):
        assert client.open(address, sort="name").texts("[data-row]") == ["a.txt", "memo", "z.txt"]
    purge(harness.home, [harness.id("1")])
    assert client.open("/deliveries", sort="name").texts("[data-row]") == ["(purged)", "a.txt", "memo"]
