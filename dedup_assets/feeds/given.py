"""The feed behind `Corpus.add`: it lists nothing, and fetches the paths and links that it is given."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from dedup_assets.errors import UsageError
from dedup_assets.feeds.base import Cursor, Download, Feed
from dedup_assets.feeds.credentials import redact
from dedup_assets.feeds.folder.disk import (
    location_of_path,
    path_of_location,
    printable_path,
    read_file,
    stamp_of,
    stat_or_none,
)
from dedup_assets.feeds.locations import LocationKind, location_kind
from dedup_assets.records import Item
from dedup_assets.settings import FeedSettings, Settings

if TYPE_CHECKING:
    from dedup_assets.feeds.web.client import HttpClient

KIND = f"{__name__}:GivenFeed"


class GivenFeed(Feed):
    def __init__(self, feed: FeedSettings, settings: Settings) -> None:
        self._feed, self._settings = feed, settings
        self._web: HttpClient | None = None
        self._secret_links: dict[str, str] = {}
        self.concurrency = settings.fetching.connections_per_host

    def item_for(self, source: str | os.PathLike[str]) -> Item:
        """Returns the item for a path or a link, whose credential is kept for its fetch."""
        given = os.fspath(source)
        place = location_kind(given)
        if place is LocationKind.DISK:
            path = str(Path(path_of_location(given)).expanduser().absolute())
            status = stat_or_none(path)
            return Item(
                source_id=printable_path(path), location=location_of_path(path), stamp=status and stamp_of(status)
            )
        public = redact(given)
        if place is not LocationKind.WEB:
            raise UsageError(f"{public} is neither a path nor a web link: make it a feed")
        if public != given:
            self._secret_links[public] = given
        return Item(source_id=public, location=public, source_url=public, recheck=True)

    def items(self, cursor: Cursor) -> Iterator[Item]:
        return iter(())

    def fetch(self, item: Item, validator: str | None) -> Download | None:
        if location_kind(item.location) is LocationKind.DISK:
            return Download(read_file(path_of_location(item.location)))
        if self._web is None:
            from dedup_assets.feeds.web.client import HttpClient

            self._web = HttpClient(self._feed, self._settings)
        return self._web.get(self._secret_links.pop(item.location, item.location), validator)

    def close(self) -> None:
        if self._web:
            self._web.close()
