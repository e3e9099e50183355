import os
import subprocess
import sys
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dedup_assets import feeds
from dedup_assets.errors import FeedError, FetchError, RefusedError, UsageError
from dedup_assets.feeds.folder.disk import printable_path
from dedup_assets.records import NO_OWNER


def put(folder, *names):
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(os.fsencode(name))


def test_files_are_listed_in_order_by_their_path_within_the_feed(tmp_path, opened):
    put(tmp_path, "b.txt", "a/z.txt", "a/deep/x.txt", ".hidden")
    feed = opened(tmp_path)
    items = feed.items()
    assert list(items) == [".hidden", "a/deep/x.txt", "a/z.txt", "b.txt"]
    assert feed.read_later(items["a/z.txt"]) == b"a/z.txt"
    assert feeds.fetch_threads(feed.feed, items.values()) == 1


def test_a_single_file_is_known_by_its_name(tmp_path, opened):
    put(tmp_path, "a.txt", "b.txt")
    feed = opened(tmp_path / "a.txt")
    assert (list(feed.items()), feed.read()) == (["a.txt"], b"a.txt")


def test_the_stamp_changes_when_a_file_is_replaced_by_one_of_the_same_size_and_date(tmp_path, opened):
    put(tmp_path, "a", "b")
    for name in "ab":
        os.utime(tmp_path / name, (1e9, 1e9))
    before = opened(tmp_path).items()["a"].stamp
    assert opened(tmp_path).items()["a"].stamp == before
    (tmp_path / "b").replace(tmp_path / "a")
    assert opened(tmp_path).items()["a"].stamp != before


def test_links_and_pipes_are_listed_but_not_followed(tmp_path, opened):
    put(tmp_path, "in/real.txt", "in-private/secret.txt")
    inbox = tmp_path / "in"
    for name, target in {"out": "../in-private/secret.txt", "up": ".", "self": "self", "alias": "real.txt"}.items():
        (inbox / name).symlink_to(target)
    os.mkfifo(inbox / "pipe")
    feed = opened(inbox)
    items = feed.items()
    assert {name: item.skip[0] for name, item in items.items() if item.skip} == {
        "out": "link_outside",
        "up": "link_to_folder",
        "self": "broken_link",
        "pipe": "not_a_file",
    }
    assert feed.read(items["alias"]) == b"in/real.txt"
    for name in ("out", "pipe"):
        with pytest.raises(RefusedError):
            feed.read(items[name])


def test_a_name_that_is_not_utf8_can_be_stored_and_fetched(tmp_path, opened):
    put(tmp_path, os.fsdecode(b"caf\xe9 100%.txt"))
    feed = opened(tmp_path)
    (item,) = feed.listing()
    assert (item.source_id, item.location.isascii()) == ("caf\\xe9 100%.txt", True)
    assert feed.read_later(item) == b"caf\xe9 100%.txt"


@settings(derandomize=True)
@given(
    st.sets(st.lists(st.sampled_from([b"\\", b"x", b"e9", b"\xe9", b"\\xe9", b"\xc3\xa9"]), max_size=4).map(b"".join))
)
def test_no_two_names_share_a_source_id(names):
    assert len({printable_path(os.fsdecode(name)).encode() for name in names}) == len(names)


def test_what_the_pipeline_writes_is_not_listed(tmp_path, opened):
    put(tmp_path, "a.txt", ".dedup/ledger.db", "erp/a.txt", "erp2/b.txt")
    consumer = {"name": "erp", "kind": "folder", "target": str(tmp_path / "erp")}
    feed = opened(tmp_path, settings={"home": tmp_path / ".dedup", "consumers": [consumer]})
    assert list(feed.items()) == ["a.txt", "erp2/b.txt"]
    with pytest.raises(UsageError, match="writes to this very folder"):
        opened(tmp_path, settings={"home": tmp_path})


def test_a_subfolder_that_cannot_be_read_fails_the_listing_after_the_rest(tmp_path, opened):
    put(tmp_path, "a.txt", "b/lost.txt", "c.txt")
    listing = opened(tmp_path).listing()
    assert next(listing).source_id == "a.txt"
    (tmp_path / "b").rename(tmp_path / "elsewhere")
    assert next(listing).source_id == "c.txt"
    with pytest.raises(FeedError, match="/b: No such file"):
        next(listing)


def test_a_missing_folder_is_a_feed_that_is_down(tmp_path, opened):
    with pytest.raises(FeedError, match="nowhere"):
        opened(tmp_path / "nowhere").items()


def test_a_file_that_grows_while_it_is_read_is_a_failed_fetch(tmp_path, opened):
    put(tmp_path, "a.txt")
    feed = opened(tmp_path)
    chunks = iter(feed.feed.fetch(feed.items()["a.txt"], None).chunks)
    next(chunks)
    (tmp_path / "a.txt").write_text("a longer text")
    with pytest.raises(FetchError, match="changed"):
        list(chunks)


@pytest.mark.parametrize("pattern", ["{owner}/**", "{owner}", "{owner}/*"])
def test_owner_and_day_come_from_the_path(tmp_path, opened, pattern):
    put(tmp_path, "acme/2026/03/01/a.txt", "Globex/2026/13/45/b.txt", "loose.txt")
    items = opened(tmp_path, owner_pattern=pattern, date_pattern="%Y/%m/%d").listing()
    assert [(item.owner, item.day) for item in items] == [
        ("Globex", None),
        ("acme", date(2026, 3, 1)),
        (NO_OWNER, None),
    ]


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ({"options": {"depth": 1}}, "options.depth: no such option"),
        ({"kind": "folder"}, "no kind of feed"),
        ({"kind": "no.such:Feed"}, "cannot load"),
        ({"owner_pattern": "*/**"}, "must hold {owner}"),
        ({"date_pattern": "YYYY-MM-DD"}, "must hold a year"),
    ],
)
def test_a_wrong_setting_is_named(tmp_path, opened, setting, message):
    with pytest.raises(UsageError, match=message):
        opened(tmp_path, **setting)


def test_local_feeds_load_no_heavy_library(tmp_path):
    (tmp_path / "feed.csv").write_text("path,received\nfeed.csv,2026-03-01\n")
    script = """
import sys
from dedup_assets_tests.feeds.opened import Opened
Opened(sys.argv[1]).read(), Opened(sys.argv[1] + "/feed.csv", kind="manifest").read()
print(*{"httpx", "fsspec", "imapclient", "pyarrow", "chardet", "dateutil"} & set(sys.modules), end="")
"""
    environment = os.environ | {"PYTHONPATH": os.pathsep.join(sys.path)}
    assert subprocess.check_output([sys.executable, "-c", script, tmp_path], env=environment) == b""
