"""Drives a feed the way that the stages do."""

from pathlib import Path

from dedup_assets import feeds
from dedup_assets.feeds.listing import with_owner_and_day
from dedup_assets.records import Item
from dedup_assets.settings import FeedSettings, Settings


class Opened:
    def __init__(self, location, settings=None, **feed):
        self.feed_settings = FeedSettings(location=str(location), **feed).resolved(Path.cwd())
        self.settings = Settings(**(settings or {}))
        self.feed = feeds.open_feed(self.feed_settings, self.settings)
        self.cursor = feeds.Cursor()

    def listing(self):
        return with_owner_and_day(self.feed_settings, self.feed.items(self.cursor))

    def items(self):
        return {item.source_id: item for item in self.listing()}

    def read(self, item=None):
        """The bytes of an item, by default the first."""
        return b"".join(self.feed.fetch(item or next(iter(self.items().values())), None).chunks)

    def read_later(self, item):
        """As a later run does: from what the ledger keeps of the feed and the item, and with no listing."""
        kept = ("source_id", "location", "owner", "stamp", "metadata", "source_url")
        feed = feeds.open_feed(feeds.redact_settings(self.feed_settings), self.settings)
        try:
            return b"".join(feed.fetch(Item(**{name: getattr(item, name) for name in kept}), None).chunks)
        finally:
            feed.close()

    def close(self):
        self.feed.close()
