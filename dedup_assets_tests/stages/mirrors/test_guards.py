"""An outage at a mirror's source costs no document, and stays in sight."""

import io

import pytest
from PIL import Image

from dedup_assets.actions import lifecycle
from dedup_assets.checks.intake import mirrors_up_to_date
from dedup_assets.records import Scope
from dedup_assets.stages import pipeline
from dedup_assets.stages.deliveries import stage as deliveries
from dedup_assets_tests.feeds.web_server import Reply, web_server
from dedup_assets_tests.formats.office_files import zipped
from dedup_assets_tests.harness import blocking_failures
from dedup_assets_tests.makers import html, pdf, prose

PAGES = 12


class Site:
    """A mirror of twelve pages, run once."""

    def __init__(self, harness, feed, put):
        self.harness, self.feed, self.put = harness, feed, put
        self.show(lambda i: prose(i))
        self.run()
        self.news()

    cursor = 0

    def show(self, text_of, pages=range(PAGES)):
        for i in pages:
            self.put(f"{i}.html", html(text_of(i)).encode())

    def run(self, **intent):
        """What the run would complain of."""
        self.harness.run(self.feed, **intent)
        deliveries.add_mirror_problems(self.harness.home, self.harness.listings)
        problem = str(self.harness.listings[0].problem or "")
        assert bool(mirrors_up_to_date(self.harness.home, Scope()).offenders) == bool(problem)
        return problem

    def news(self):
        kinds = [kind for kind, _ in self.harness.changes(self.cursor)]
        self.cursor += len(kinds)
        return [kind for kind in kinds if kind != "regrouped"]


@pytest.fixture
def folder(harness):
    return Site(harness, harness.feed(mode="mirror"), harness.put)


@pytest.fixture
def links(harness, monkeypatch):
    monkeypatch.setenv("no_proxy", "*")
    with web_server() as web:
        rows = [{"id": f"{i}.html", "url": f"{web.url}/{i}.html"} for i in range(PAGES)]
        yield Site(harness, harness.manifest(rows, mode="mirror"), lambda name, reply: web.serve(f"/{name}", reply))


@pytest.fixture(params=["folder", "links"])
def site(request, harness):
    yield request.getfixturevalue(request.param)
    assert [each.name for each in blocking_failures(harness.home)] == []


def bot_check(run):
    return lambda i: f"Please prove that you are a person to see /docs/{i}.html today.\n\nReference {run}-{i * 977}"


def test_a_broken_file_replaces_nothing_until_it_is_mended(site):
    for broken in (b"", b"", b" \n", pdf(prose(0))[:200], bytes(500), b""):
        site.put("0.html", broken)
        assert "1 of its items turned empty or unreadable (0.html)" in site.run(confirm_retirement=not broken)
    site.show(prose, [0])
    assert (site.run(), site.run(), site.news()) == ("", "", [])
    site.put("0.html", b"")
    assert site.run()
    site.show(lambda i: prose("edited"), [0])
    assert (site.run(), site.news()) == ("", ["added", "superseded"])


def test_a_broken_file_that_goes_retires_its_document(folder, harness):
    folder.put("0.html", b"")
    folder.run()
    (harness.inbox / "0.html").unlink()
    assert (folder.run(), folder.news()) == ("", ["retired"])


def test_deleting_the_earlier_document_lets_the_broken_file_in(folder, harness):
    earlier = harness.id("0.html")
    folder.put("0.html", b"")
    folder.run()
    lifecycle.delete(harness.home, [earlier])
    assert (folder.run(), folder.news()) == ("", ["retired", "added"])


def test_a_picture_replaces_a_picture_and_an_empty_file_does_not(folder, harness):
    harness.reopen(reading={"ocr": False})
    for colour in ("red", "blue"):
        Image.new("RGB", (9, 9), colour).save(picture := io.BytesIO(), "png")
        folder.put("a.png", picture.getvalue())
        assert not folder.run()
    folder.put("a.png", b"")
    assert folder.run()
    assert folder.news() == ["added", "added", "superseded"]


def test_the_members_of_an_archive_outlast_its_damage_and_their_own(folder, harness):
    def archive(first, inner):
        return zipped({"a.txt": first, "in.zip": inner})

    inner = zipped({"b.txt": prose("b")})
    folder.put("all.zip", archive(prose("a"), inner))
    folder.run()
    folder.news()
    for broken in (archive(prose("a"), inner)[:200], archive("", inner), archive("", inner[:-30]), b""):
        folder.put("all.zip", broken)
        assert folder.run()
        assert (folder.news(), len(harness.documents())) == ([], PAGES + 2)
    folder.put("all.zip", archive(prose("c"), inner))
    assert (folder.run(), folder.news()) == ("", ["added", "superseded"])
    folder.put("all.zip", archive("", inner))
    folder.run()
    (harness.inbox / "all.zip").unlink()
    assert (folder.run(), folder.news()) == ("", ["retired"] * 2)


@pytest.mark.parametrize("notice", [bot_check, lambda run: lambda i: "Please sign in."])
def test_a_notice_waits_until_its_last_page_is_mended(site, notice):
    for run in range(2):
        site.show(notice(run))
        assert "12 of its items turned into a notice" in site.run()
    site.show(prose)
    site.show(notice(2), [0])
    assert "1 of its items turned into a notice" in site.run()
    site.show(prose)
    assert (site.run(), site.news()) == ("", [])


@pytest.mark.parametrize("seen_first", [False, True])
def test_a_confirmed_notice_replaces_the_pages(site, harness, seen_first):
    before = {each.document_id for each in harness.documents()}
    if seen_first:
        site.show(bot_check(0))
        site.run()
    site.show(bot_check(1))
    assert not site.run(confirm_retirement=True)
    assert not before & {each.document_id for each in harness.documents()}
    assert [each.flags for each in harness.documents()] == [[]] * PAGES
    site.show(bot_check(2))
    assert not site.run()


def test_an_edit_passes_beside_a_notice(site):
    site.show(bot_check(0), range(3))
    site.show(lambda i: prose("edited"), [5])
    assert "3 of its items" in site.run()
    assert site.news() == ["added", "superseded"]


def test_site_wide_edits_are_not_held_up(folder):
    for edit in (lambda i: prose(i) + "\n\nWe have moved to the harbour.", lambda i: prose(f"rewritten {i}")):
        folder.show(edit)
        assert (folder.run(), folder.news().count("superseded")) == ("", PAGES)


def test_a_notice_is_seen_by_a_run_of_some_days_only(harness):
    feed = harness.feed(mode="mirror", date_pattern="%Y-%m-%d")
    names = [f"2024-01-{i // 2 + 1:02}/{i}.txt" for i in range(30)]
    for name in names:
        harness.put(name, prose(name))
    harness.run(feed)
    for name in names:
        harness.put(name, f"Sign in first to see {name}")
    harness.list(feed)
    for day in pipeline.days_with_work(harness.home):
        pipeline.process(harness.home, Scope(days=(day,)))
    assert {kind for kind, _ in harness.changes()} == {"added"}
    assert len(harness.documents()) == 30


def test_a_passing_404_retires_nothing(links):
    links.put("0.html", Reply(status=404))
    for _ in range(3):
        links.run()
    links.show(prose)
    assert (links.run(), links.news()) == ("", [])


@pytest.mark.parametrize("status", [404, 410])
def test_a_link_that_stays_missing_retires_its_document_until_it_is_back(links, harness, status):
    harness.reopen(fetching={"retry_days": 1e-9})
    links.put("0.html", Reply(status=status))
    assert (links.run(), links.news()) == ("", [])
    assert (links.run(), links.news()) == ("", ["retired"])
    links.run()
    assert (harness.delivery("0.html").outcome, len(harness.deliveries())) == ("skipped", PAGES + 1)
    links.show(prose)
    assert (links.run(), links.news(), len(harness.deliveries())) == ("", ["added"], PAGES)


def test_other_failures_do_not_count_towards_a_links_absence(links, harness):
    harness.reopen(fetching={"retry_days": 1e-9})
    for status in (403, 404, 403, 404):
        links.put("0.html", Reply(status=status))
        links.run()
    assert links.news() == []


def test_many_missing_links_wait_for_confirmation(links, harness):
    harness.reopen(fetching={"retry_days": 1e-9})
    for i in range(4):
        links.put(f"{i}.html", Reply(status=404))
    links.run()
    for _ in range(2):
        assert "4 of its items stayed missing" in links.run()
    assert links.news() == []
    assert (links.run(confirm_retirement=True), links.news()) == ("", ["retired"] * 4)
    assert not links.run()
