import gzip
import logging
import random
import socket
import time
import traceback
import zlib
from concurrent.futures import ThreadPoolExecutor

import brotli
import pytest
import zstandard

from dedup_assets import feeds
from dedup_assets.errors import FeedError, FetchError, RefusedError, UsageError
from dedup_assets.feeds.web import addresses, codings, hosts
from dedup_assets_tests.feeds.web_server import Reply, redirect

PDF = b"%PDF-1.7\n" + b"x" * 5000 + b"\n%%EOF\n"
LONG_AGO = "Mon, 02 Mar 2020 10:00:00 GMT"


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr("dedup_assets.feeds.web.client.FIRST_PAUSE", 0.001)


def links(*urls):
    return "\n".join(["url", *urls])


def read_all(feed):
    """The bytes or the error of each item, fetched with as many threads as the feed asks for."""
    items = list(feed.listing())
    with ThreadPoolExecutor(feeds.fetch_threads(feed.feed, items)) as pool:
        return [each.exception() or each.result() for each in [pool.submit(feed.read, item) for item in items]]


@pytest.mark.parametrize("headers", [{}, {"ETag": None, "Last-Modified": LONG_AGO}])
def test_a_known_link_gets_a_conditional_request(web, opened, headers):
    feed = opened(web.serve("/a.pdf", Reply(PDF, headers=headers)))
    (item,) = feed.listing()
    download = feed.feed.fetch(item, None)
    assert (item.recheck, b"".join(download.chunks)) == (True, PDF)
    assert feed.feed.fetch(item, download.validator) is None
    web.serve("/a.pdf", PDF + b"\n")
    assert b"".join(feed.feed.fetch(item, download.validator).chunks) == PDF + b"\n"


PACKERS = [
    ("gzip", lambda data: gzip.compress(data[:9]) + gzip.compress(data[9:])),
    ("X-Gzip", gzip.compress),
    ("deflate", zlib.compress),
    ("deflate", lambda data: zlib.compress(data, wbits=-15)),
    ("br", lambda data: brotli.compress(data, quality=1)),
    ("zstd", lambda data: zstandard.compress(data[:9]) + zstandard.compress(data[9:])),
    ("gzip, br", lambda data: brotli.compress(gzip.compress(data), quality=1)),
]


@pytest.mark.parametrize(("coding", "pack"), PACKERS)
def test_a_packed_body_is_unpacked_and_has_to_be_whole(web, opened, coding, pack):
    def read(body):
        return opened(web.serve("/a", Reply(body, headers={"Content-Encoding": coding}))).read()

    assert read(pack(PDF)) == PDF
    with pytest.raises(FetchError, match="cut off"):
        read(pack(PDF)[:-3])
    with pytest.raises(FetchError):
        read(b"\xff" * 50)


@pytest.mark.parametrize(("coding", "pack"), PACKERS)
@pytest.mark.parametrize("size", [1, 100, 1 << 20])
def test_a_body_unpacks_in_small_pieces_however_it_arrives(coding, pack, size):
    packed = pack(body := random.Random(1).randbytes(999) + bytes(8 << 20))
    pieces = list(codings.decoded((packed[n : n + size] for n in range(0, len(packed), size)), coding.split(",")))
    assert (b"".join(pieces) == body, max(map(len, pieces)) < 4 << 20) == (True, True)


def test_an_etag_that_cannot_be_sent_back_is_not_used(web, opened):
    feed = opened(web.serve("/a", Reply(b"a", headers={"ETag": '"caf\xe9"'})))
    (item,) = feed.listing()
    assert b"".join(feed.feed.fetch(item, feed.feed.fetch(item, None).validator).chunks) == b"a"


def test_a_validator_does_not_vouch_for_another_target_of_a_redirect(web, opened):
    first, second = (web.serve(f"/{n}", Reply(n.encode(), headers={"ETag": '"same"'})) for n in "12")
    feed = opened(web.serve("/latest", redirect(first), redirect(second)))
    (item,) = feed.listing()
    assert b"".join(feed.feed.fetch(item, feed.feed.fetch(item, None).validator).chunks) == b"2"


def test_a_manifests_links_are_checked_again_only_in_a_mirror_or_a_changed_row(manifest):
    def item(version, **settings):
        return manifest(f"id,url,version\n1,https://example.com/a,{version}", **settings).items()["1"]

    assert item(1).stamp == item(1).stamp != item(2).stamp
    assert (item(1).recheck, item(1, mode="mirror").recheck) == (False, True)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        *((Reply(PDF, status), f"HTTP {status}") for status in (202, 206, 304, 403, 404, 500)),
        (Reply(PDF, headers={"Content-Length": "9999"}), "without sending complete"),
        (Reply(PDF[:3000], headers={"Content-Length": None}), "cut off"),
        (Reply(b"<html>Are you a robot?</html>"), "in place of the PDF"),
        (Reply(b""), "in place of the PDF"),
        (redirect("/a.pdf"), "too many redirects"),
        (redirect("file:///nothing"), "no web link"),
    ],
)
def test_what_is_not_the_whole_file_is_a_failed_fetch(web, opened, reply, cause):
    with pytest.raises(FetchError, match=cause):
        opened(web.serve("/a.pdf", reply)).read()


def test_a_page_is_a_document_unless_the_feed_expects_a_pdf(web, opened):
    link = web.serve("/get", b"<html>Minutes</html>")
    assert opened(link).read() == b"<html>Minutes</html>"
    with pytest.raises(FetchError, match="in place of the PDF"):
        opened(link, expects="pdf").read()


def test_a_passing_fault_is_retried_after_the_pause_that_the_host_asks_for(web, opened):
    feed = opened(web.serve("/a", Reply(status=502), Reply(status=429, headers={"Retry-After": "0.3"}), b"done"))
    assert feed.read() == b"done"
    assert web.requests[2].at - web.requests[1].at >= 0.3


def test_a_long_pause_is_left_to_a_later_run(web, manifest):
    feed = manifest(links(web.serve("/a", Reply(status=429, headers={"Retry-After": "3600"})), web.serve("/b", b"b")))
    for item in feed.listing():
        with pytest.raises(FetchError, match="pause of 3600 s"):
            feed.read(item)
    assert len(web.requests) == 1


def test_a_host_that_does_not_answer_is_given_up_and_holds_up_no_other(web, manifest):
    with socket.create_server(("127.0.0.1", 0)) as silent:
        dead = [f"http://127.0.0.1:{silent.getsockname()[1]}/{n}" for n in range(100)]
        fetching = {"timeout": 0.5, "connections_per_host": 4}
        *failures, last = read_all(manifest(links(*dead, web.serve("/a", b"a")), settings={"fetching": fetching}))
    assert last == b"a"
    assert sum("does not answer" in str(failure) for failure in failures) > 90


def test_connections_and_rate_are_capped_for_each_host(web, manifest):
    urls = [web.serve(f"/{n}", Reply(b"x", delay=0.1)) for n in range(12)]
    assert read_all(manifest(links(*urls), settings={"fetching": {"connections_per_host": 3}})) == [b"x"] * 12
    assert web.most_at_once == 3
    started = time.monotonic()
    read_all(manifest(links(*urls), settings={"fetching": {"requests_per_second": 25}}))
    assert web.requests[-1].at - started >= 11 / 25


def test_a_download_that_is_dropped_gives_its_connection_back(web, opened):
    feed = opened(web.serve("/a", b"a"), settings={"fetching": {"connections_per_host": 1}})
    feed.feed.fetch(next(feed.listing()), None)
    assert feed.read() == b"a"


def test_headers_and_logins_reach_only_the_hosts_they_are_meant_for(web, other_web, opened, manifest, monkeypatch):
    monkeypatch.setenv("API_KEY", "hunter2")
    elsewhere = other_web.serve("/a", b"a")
    link = web.serve("/a", redirect("/b", **{"Set-Cookie": "step=1"}))
    web.serve("/b", redirect(elsewhere))
    headers = {"headers_env": {"X-Key": "API_KEY"}}
    assert opened(link.replace("//", "//me:pw@"), **headers).read() == b"a"
    sent = web.requests[1].headers
    assert (sent["X-Key"], sent["Authorization"], sent["Cookie"]) == ("hunter2", "Basic bWU6cHc=", "step=1")
    assert read_all(manifest(links(link, elsewhere), options={"hosts": [web.url]}, **headers)) == [b"a", b"a"]
    assert all(request.headers["X-Key"] == "hunter2" for request in web.requests)
    assert not any(request.headers[name] for request in other_web.requests for name in ("X-Key", "Authorization"))
    with pytest.raises(UsageError, match=r"options\.hosts"):
        manifest(links(link), **headers)


def test_a_signed_link_is_not_stored_or_logged_and_can_be_fetched_later(web, manifest, caplog):
    caplog.set_level(logging.DEBUG)
    link = web.serve("/get", Reply(status=403), lambda request: request.target[-1:].encode()) + "?token=hunter"
    feed = manifest(f"url,source_url,note\n{link}1,{link}1,see {link}1\n{link}2,,\n")
    first, second = feed.listing()
    with pytest.raises(FetchError) as failure:
        feed.read(first)
    assert (feed.read_later(first), feed.read_later(second)) == (b"1", b"2")
    assert "hunter" not in f"{first}{second}{caplog.text}{traceback.format_exception(failure.value)}"


def test_a_stored_feed_gets_its_credential_back_from_the_settings_alone(web, opened):
    feed = opened(web.serve("/a", lambda request: request.target.encode()) + "?token=hunter2")
    (item,) = feed.listing()
    with pytest.raises(FetchError, match="credential is not stored"):
        feed.read_later(item)
    feed.settings = feed.settings.model_copy(update={"feeds": (feed.feed_settings,)})
    assert feed.read_later(item) == b"/a?token=hunter2"


def test_a_remote_manifest_names_links_beside_it_and_local_files_only_if_allowed(web, opened, tmp_path):
    (tmp_path / "a").write_text("local")
    web.serve("/docs/a.pdf", PDF)
    link = web.serve("/docs/feed.csv", links("a.pdf", (tmp_path / "a").as_uri(), "s3://ours/a").encode())
    feed = opened(link, kind="manifest", expects="pdf")
    assert [error.reason for error in read_all(feed)] == ["private_address", "local_file", "other_bucket"]
    assert [item.stamp for item in feed.listing() if item.location.startswith("/")] == [None]
    allowed = opened(link, kind="manifest", allow_local_files=True, allow_private_addresses=True)
    assert read_all(allowed)[:2] == [PDF, b"local"]


def test_a_remote_manifest_that_is_cut_off_lists_nothing(web, opened):
    link = web.serve("/feed.csv", Reply(b"text\na\nb", headers={"Content-Length": "99"}))
    with pytest.raises(FeedError):
        next(opened(link, kind="manifest").listing())


def test_the_address_that_was_really_reached_is_checked(web, opened, monkeypatch):
    monkeypatch.setattr(hosts, "resolves_privately", lambda host: False)
    feed = opened(web.serve("/feed.csv", links(web.serve("/a", b"a")).encode()), kind="manifest")
    with pytest.raises(RefusedError, match="private address"):
        feed.read()
    assert [request.target for request in web.requests] == ["/feed.csv"]


def test_a_public_host_cannot_redirect_to_a_private_one(web, other_web, opened, monkeypatch):
    monkeypatch.setattr(hosts, "resolves_privately", lambda host: host != "localhost")
    link = web.serve("/a", redirect(other_web.serve("/a", b"a"))).replace("127.0.0.1", "localhost")
    with pytest.raises(RefusedError, match="private address"):
        opened(link).read()
    assert not other_web.requests
    assert opened(link, allow_private_addresses=True).read() == b"a"


def test_which_addresses_are_public():
    private = "127.0.0.1 10.0.0.1 169.254.0.1 100.64.0.1 0.0.0.0 224.0.0.1 ::1 :: fd00::1 fe80::1%lo fec0::1"
    wrapped = "::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1::"
    assert not any(map(addresses.is_public, f"{private} {wrapped}".split()))
    assert all(map(addresses.is_public, ["93.184.216.34", "2606:2800:220:1::1", "::ffff:93.184.216.34"]))


def test_a_link_that_is_no_link_is_refused_and_stops_no_other(web, manifest):
    bad = ("http://", "http://127.0.0.1:port/", "http://[::1/", "http://a..b/", "nonsense://a/b")
    *errors, last = read_all(manifest(links(*bad, web.serve("/a", b"a"))))
    assert ([type(error) for error in errors], last) == ([RefusedError] * 4 + [FetchError], b"a")


def test_the_environments_proxy_is_used(web, other_web, opened, monkeypatch):
    monkeypatch.setenv("no_proxy", "")
    monkeypatch.setenv("http_proxy", other_web.url)
    other_web.serve(f"{web.url}/a", b"by proxy")
    assert opened(web.serve("/a", b"direct")).read() == b"by proxy"
