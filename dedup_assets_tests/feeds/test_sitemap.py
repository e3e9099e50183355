import gzip
from datetime import UTC, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dedup_assets.errors import FeedError, UsageError
from dedup_assets.feeds.sitemap import parsing
from dedup_assets.feeds.sitemap.parsing import SitemapError, read_entries
from dedup_assets_tests.feeds.web_server import Reply, redirect

START = '<?xml version="1.0" encoding="UTF-8"?>\n<{} xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">'


def urlset(*pages):
    """Each page is a link, or a link and its lastmod."""
    pairs = [(page, "") if isinstance(page, str) else page for page in pages]
    entries = "".join(f"<url><loc>{link}</loc><lastmod>{lastmod}</lastmod></url>" for link, lastmod in pairs)
    return f"{START.format('urlset')}{entries}</urlset>".encode()


def index(*links):
    entries = "".join(f"<sitemap><loc>{link}</loc></sitemap>" for link in links)
    return f"{START.format('sitemapindex')}{entries}</sitemapindex>".encode()


def test_indexes_gzip_text_and_loops_list_each_page_once(web, opened):
    packed = web.serve("/a.xml.gz", gzip.compress(b"\n" + urlset((f"{web.url}/1#top", "2020-01-01"), "/2?a=1&amp;b=2")))
    text = web.serve("/b.txt", f"\ufeff{web.url}/1\r\n\r\n{web.url}/3\r\n".encode())
    inner = web.serve("/inner.xml", index(text, f"{web.url}/top.xml", packed))
    top = web.serve("/top.xml", index(packed, inner))
    feed = opened(web.serve("/robots.txt", f"User-agent: *\nSITEMAP: {top} # all\n".encode()), kind="sitemap")
    assert [(each.location.removeprefix(web.url), each.stamp, each.recheck) for each in feed.listing()] == [
        ("/1", "2020-01-01", False),
        ("/2?a=1&b=2", None, True),
        ("/3", None, True),
    ]
    assert len(web.requests) == 5


def test_a_pictures_link_is_no_page():
    body = b"""<urlset xmlns:i="i"><url><i:loc>http://a/x</i:loc><i:image><loc>http://a/y</loc></i:image>
        <loc> <![CDATA[http://a/1]]> </loc></url></urlset>"""
    assert [entry.link for entry in read_entries([body])] == ["http://a/1"]


def test_a_day_that_has_not_ended_vouches_for_nothing(web, opened):
    now = datetime.now(UTC)
    link = web.serve("/s.xml", urlset(("/1", str(now.date())), ("/2", now.isoformat())))
    assert [item.recheck for item in opened(link, kind="sitemap").listing()] == [True, False]


def test_other_hosts_are_not_asked_unless_the_feed_names_them(web, other_web, opened):
    page = other_web.serve("/page", b"text")
    pages, foreign = web.serve("/a.xml", urlset(page, f"/{'x' * 2048}")), other_web.serve("/b.xml", urlset())
    link, items = web.serve("/s.xml", index(foreign, pages)), []
    feed = opened(link, kind="sitemap")
    with pytest.raises(FeedError, match="on another host"):
        items.extend(feed.listing())
    assert ([item.skip[0] for item in items], other_web.requests) == (["other_host", "bad_link"], [])
    assert opened(link, kind="sitemap", options={"sites": [other_web.url]}).read() == b"text"


def test_the_host_to_which_the_link_redirects_is_the_sites_own(web, other_web, opened):
    moved = other_web.serve("/s.xml", urlset(other_web.serve("/1", b"text")))
    feed = opened(web.serve("/s.xml", redirect(moved)), kind="sitemap", allow_private_addresses=True)
    (item,) = feed.listing()
    assert (item.skip, feed.read_later(item)) == (None, b"text")


def test_robots_txt_cannot_lead_to_a_private_host(web, other_web, opened):
    link = web.serve("/robots.txt", f"Sitemap: {other_web.serve('/s.xml', urlset(f'{web.url}/1'))}".encode())
    with pytest.raises(FeedError, match="private address"):
        opened(link, kind="sitemap").items()
    assert other_web.requests == []
    assert list(opened(link, kind="sitemap", allow_private_addresses=True).items()) == [f"{web.url}/1"]


def test_a_pages_credential_is_used_and_not_listed(web, opened):
    page = web.serve("/1", lambda request: request.target.encode())
    feed = opened(web.serve("/s.txt", f"{page}?token=hush".encode()), kind="sitemap")
    (item,) = feed.listing()
    assert ("hush" in repr(item), feed.read_later(item)) == (False, b"/1?token=hush")


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply(status=404), "HTTP 404"),
        (b"", "no sitemap"),
        (b"Service unavailable", "no sitemap"),
        (b"<html><body>Log in</body></html>", "begins with <html>"),
        (urlset("/9")[:-5], "cut off"),
        (gzip.compress(urlset("/9"))[:-5], "cut off"),
        (
            f'<!DOCTYPE a [<!ENTITY e0 "ha">{LAUGHS}]><urlset><url><loc>&e9;</loc></url></urlset>'.encode(),
            "document type",
        ),
        (b"<urlset>" + b"<a>" * 100, "nested too deeply"),
        (gzip.compress(b" " * 100_000), "the most that a sitemap may be"),
        (b" " * 100_000, "the most that a sitemap may be"),
        (urlset("/7", "/8", "/9", "/10"), "over 3 entries"),
        (lambda request: index(f"/bad.xml?{len(request.target)}{request.target.partition('?')[2]}"), "nested over 5"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_part_that_fails_stops_no_other_and_fails_the_listing(web, opened, monkeypatch, reply, cause):
    monkeypatch.setattr(parsing, "MOST_BYTES", 10_000)
    monkeypatch.setattr(parsing, "MOST_ENTRIES", 3)
    link, pages = web.serve("/s.xml", index(web.serve("/bad.xml", reply), web.serve("/good.xml", urlset("/1")))), []
    with pytest.raises(FeedError, match=rf"bad\.xml.*{cause}"):
        pages.extend(item.location for item in opened(link, kind="sitemap").listing())
    assert f"{web.url}/1" in pages


@settings(derandomize=True, deadline=None)
@given(st.integers(0, 180), st.integers(0, 20), st.binary(max_size=6))
def test_a_garbled_sitemap_gives_entries_or_a_plain_error(start, length, junk):
    whole = urlset("http://a/1", "http://a/2")
    with pytest.raises(SitemapError):
        list(read_entries([whole[:start]]))
    try:
        assert len(list(read_entries([whole[:start], junk, whole[start + length :]]))) <= 2
    except SitemapError as error:
        assert str(error).startswith("it ")


def test_a_sitemap_needs_a_link(opened, tmp_path):
    with pytest.raises(UsageError, match="named by its link"):
        opened(tmp_path / "sitemap.xml", kind="sitemap")


def test_a_mirror_follows_lastmod_and_retires_only_after_a_whole_listing(web, harness):
    def live():
        web.requests.clear()
        harness.run(feed)
        return sorted(each.text for each in harness.documents())

    a, b, c = (web.serve(f"/{name}", f"Page {name}".encode()) for name in "abc")
    parts = web.serve("/1.xml", urlset((a, "2020-01-01"), (b, "2020-01-01"))), web.serve("/2.xml", urlset(c))
    feed = harness.feed(web.serve("/s.xml", index(*parts)), kind="sitemap", mode="mirror", max_retired_share=1)
    assert live() == ["Page a", "Page b", "Page c"]
    web.serve("/a", b"Page a, edited")
    web.serve("/1.xml", urlset((a, "2020-01-02"), (b, "2020-01-01")))
    for broken in (Reply(status=404), urlset("no link")):
        web.serve("/2.xml", broken)
        assert (live(), bool(harness.listings[0].problem)) == (["Page a, edited", "Page b", "Page c"], True)
        assert "/b" not in [request.target for request in web.requests]
    web.serve("/2.xml", urlset())
    assert live() == ["Page a, edited", "Page b"]
