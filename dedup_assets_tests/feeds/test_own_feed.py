import json
import re
from datetime import date
from pathlib import Path

import pytest

from dedup_assets.errors import FeedError, FetchError
from dedup_assets_tests.feeds.web_server import Reply

MANUAL = Path(__file__).parents[2] / "docs" / "feeds.md"


def page(*numbers):
    documents = [{"id": number, "version": 1, "customer": "acme", "filed": "2026-03-01"} for number in numbers]
    return json.dumps({"documents": documents}).encode()


def test_the_manuals_feed_pages_resumes_and_fetches(web, opened, tmp_path, monkeypatch):
    (tmp_path / "filings.py").write_text(re.search(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL)[1])
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setenv("FILINGS_TOKEN", "hunter2")
    web.serve("/documents", page(1, 2), Reply(status=503), page(3), page())
    web.serve("/documents/3/file", b"three")
    feed = opened(web.url, kind="filings:FilingsFeed")

    items = []
    with pytest.raises(FeedError):
        items.extend(feed.listing())
    items.extend(feed.listing())

    assert [(item.source_id, item.owner, item.day) for item in items] == [(n, "acme", date(2026, 3, 1)) for n in "123"]
    assert [request.target.partition("=")[2] for request in web.requests] == ["0", "2", "2", "3"]
    assert feed.read_later(items[2]) == b"three"
    with pytest.raises(FetchError, match="404"):
        feed.read(items[0])


@pytest.mark.parametrize(
    ("kind", "named", "name"),
    [("auto", "folder.feed:FolderFeed", "in"), ("manifest", "manifest.feed:ManifestFeed", "feed.csv")],
)
def test_a_built_in_feed_works_as_a_users_own(opened, tmp_path, kind, named, name):
    (tmp_path / "in").mkdir()
    (tmp_path / "in/a.txt").write_text("a")
    (tmp_path / "feed.csv").write_text("path\nin/a.txt\n")
    own = opened(tmp_path / name, kind=f"dedup_assets.feeds.{named}")
    assert own.items() == opened(tmp_path / name, kind=kind).items()
    assert own.read() == b"a"
