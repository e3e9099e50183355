"""A manifest as a feed: a table, local or remote, in which each row is a delivery."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from dedup_assets.errors import FeedError, UsageError
from dedup_assets.feeds.base import Cursor, Download
from dedup_assets.feeds.credentials import redact
from dedup_assets.feeds.disk import path_at, read_file
from dedup_assets.feeds.received import DayReader
from dedup_assets.feeds.rows import RowReader
from dedup_assets.feeds.tables import TableError, read_rows
from dedup_assets.records import Item
from dedup_assets.settings import FeedSettings, Settings


class ManifestFeed:
    def __init__(self, feed: FeedSettings, settings: Settings) -> None:
        self._feed, self._settings = feed, settings
        self._name = redact(feed.location)
        self.concurrency = 2 * settings.fetching.connections_per_host

    def items(self, cursor: Cursor) -> Iterator[Item]:
        path = Path(path_at(self._feed.location))

        def received() -> Iterator[Any]:
            return (row.get("received") for _, row in read_rows(path) if isinstance(row, dict))

        reader = RowReader(self._feed, DayReader(self._settings.timezone, self._feed.locale, received))
        try:
            for line, row in read_rows(path):
                if item := reader.item(line, row):
                    yield item
        except TableError as error:
            raise UsageError(f"{self._name}: {error}") from error
        except OSError as error:
            raise FeedError(f"{self._name}: {error.strerror}") from error

    def fetch(self, item: Item, validator: str | None) -> Download | None:
        if item.data is not None:
            return Download([item.data])
        return Download(read_file(path_at(item.location)))
