"""Wraps a feed, such as a user's own, whose items may hold credentials in any field."""

import threading
from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import replace

from dedup_assets.errors import DedupError
from dedup_assets.feeds.base import Cursor, Download, Feed
from dedup_assets.feeds.credentials import MARK, redact_name, redact_text, redact_values
from dedup_assets.records import Item


class RedactingFeed(Feed):
    """Lists the items redacted, and gives `fetch` their credentials back."""

    def __init__(self, feed: Feed) -> None:
        self._feed = feed
        self.concurrency = getattr(feed, "concurrency", 1)
        self._originals: dict[tuple[str, str], Item] = {}
        self._listed_again = False
        self._lock = threading.Lock()

    def items(self, cursor: Cursor) -> Iterator[Item]:
        for item in self._feed.items(cursor):
            public = replace(
                item,
                source_id=redact_name(item.source_id),
                location=redact_name(item.location),
                source_url=item.source_url and redact_name(item.source_url),
                metadata=redact_values(item.metadata),
                skip=item.skip and (item.skip[0], redact_text(item.skip[1])),
            )
            if public != item:
                self._originals[public.source_id, public.location] = replace(item, data=None)
            yield public

    def fetch(self, item: Item, validator: str | None) -> Download | None:
        if MARK in f"{item.source_id} {item.location} {item.source_url} {item.metadata}":
            item = self._with_credentials(item)
        return self._feed.fetch(item, validator)

    def close(self) -> None:
        if close := getattr(self._feed, "close", None):
            close()

    def _with_credentials(self, item: Item) -> Item:
        """Restores an item's credentials. A run that has not listed the item lists the feed from its start, once."""
        key = item.source_id, item.location
        with self._lock:
            if key not in self._originals and not self._listed_again:
                self._listed_again = True
                with suppress(DedupError):  # the next listing reports it, and what came before it is of use
                    for _ in self.items(Cursor()):
                        pass
        real = self._originals.get(key, item)
        return replace(
            item, source_id=real.source_id, location=real.location, source_url=real.source_url, metadata=real.metadata
        )
