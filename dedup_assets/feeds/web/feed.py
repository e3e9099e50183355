"""One link as a feed."""

from collections.abc import Iterator

from dedup_assets.feeds.base import Cursor, Download, Feed
from dedup_assets.feeds.credentials import redact
from dedup_assets.feeds.options import Options, read_options
from dedup_assets.feeds.web.client import HttpClient
from dedup_assets.records import Item
from dedup_assets.settings import FeedSettings, Settings


class LinkOptions(Options, frozen=True):
    hosts: tuple[str, ...] = ()
    """Further hosts that get the feed's headers, when a redirect leads there."""


class LinkFeed(Feed):
    def __init__(self, feed: FeedSettings, settings: Settings) -> None:
        self._link = feed.location
        self._web = HttpClient(feed, settings, read_options(feed, LinkOptions).hosts)

    def items(self, cursor: Cursor) -> Iterator[Item]:
        public = redact(self._link)
        yield Item(source_id=public, location=public, source_url=public, recheck=True)

    def fetch(self, item: Item, validator: str | None) -> Download | None:
        # A named feed may have been given another link since the item was listed.
        return self._web.get(self._link if item.location == redact(self._link) else item.location, validator)

    def close(self) -> None:
        self._web.close()
