"""Finds the files of a data set: one file, those in a folder or under a prefix, or those that a glob matches."""

import glob
import os
from collections.abc import Iterator
from contextlib import closing
from itertools import takewhile
from pathlib import Path
from typing import NamedTuple

from dedup_assets.errors import FeedError
from dedup_assets.feeds.base import Cursor, Feed
from dedup_assets.feeds.credentials import redact
from dedup_assets.feeds.filters import filters_for, first_failed_filter
from dedup_assets.feeds.folder.disk import location_of_path, path_of_location, printable_path
from dedup_assets.feeds.listing import glob_regex, with_owner_and_day
from dedup_assets.feeds.locations import LocationKind, location_kind
from dedup_assets.feeds.opening import open_feed
from dedup_assets.feeds.options import DatasetOptions, wrong_setting
from dedup_assets.records import Item
from dedup_assets.settings import FeedSettings, Settings
from dedup_assets.tabular.opening import table_ending

MACHINE_ENDINGS = (".jsonl", ".ndjson", ".parquet", ".pq")
"""Of files that nobody reads as one document."""
TABLE_ENDINGS = (*MACHINE_ENDINGS, ".json", ".csv", ".tsv", ".xlsx", ".xls", ".xlsb", ".ods")
NOT_A_TABLE = ("not_a_table", "Its name does not end as a table's does. A glob takes files of any name.")


class Shard(NamedTuple):
    file: Item
    """Its `source_id` is the path within the data set. With a `skip`, it is not to be read."""
    feed: Feed
    """Fetches it."""


def is_glob(location: str) -> bool:
    """Tells whether a location has wildcards. A file that is called so is taken as it is."""
    place = location_kind(location)
    if place is LocationKind.DISK:
        return _has_wildcard(location) and not os.path.lexists(path_of_location(location))
    return place is LocationKind.BUCKET and "*" in location.split("/", 3)[-1]


class ShardFinder:
    """Lists a data set's files through the feed of their place, with the data set's patterns and filters."""

    def __init__(self, feed: FeedSettings, options: DatasetOptions, settings: Settings) -> None:
        self._place, self._settings = location_kind(feed.location), settings
        if self._place is LocationKind.MAILBOX:
            raise wrong_setting(feed, "a mailbox is no data set")
        self._location = path_of_location(feed.location)
        self._root, self._pattern = _split(self._location) if is_glob(feed.location) else (feed.location, "")
        of_place: dict[LocationKind, dict[str, object]] = {
            LocationKind.WEB: {"hosts": options.hosts},
            LocationKind.BUCKET: {"storage": options.storage, "storage_env": options.storage_env},
        }
        self._feed = feed.model_copy(
            update={"kind": "auto", "location": self._root, "options": of_place.get(self._place, {})}
        )
        self._files = open_feed(self._feed, settings)

    def shards(self) -> Iterator[Shard]:
        """Yields every file, by name. Raises FeedError at the end if some could not be listed, or none is a table."""
        filters, any_table = filters_for(self._feed), False
        for file in with_owner_and_day(self._feed, self._listed()):
            file.skip = file.skip or first_failed_filter(filters, file, file.day or self._settings.today())
            any_table |= file.skip != NOT_A_TABLE
            yield Shard(file, self._files)
        if not any_table:
            problem = "no file matches it" if self._pattern else f"no file in it ends in {', '.join(TABLE_ENDINGS)}"
            raise FeedError(f"{redact(self._location)}: {problem}")

    def close(self) -> None:
        self._files.close()

    def _listed(self) -> Iterator[Item]:
        if not self._pattern:
            yield from _tables_among(self._files.items(Cursor()), redact(self._root))
        elif self._place is LocationKind.BUCKET:
            regex = glob_regex([f"/{self._pattern}"])
            yield from (file for file in self._files.items(Cursor()) if regex.match(file.source_id))
        else:
            yield from self._matches_on_disk()

    def _matches_on_disk(self) -> Iterator[Item]:
        """Takes each match as a shell would hand it over: links are followed, and a folder stands for its tables."""
        seen = set()
        for name in sorted(glob.glob(self._pattern, root_dir=self._root, recursive=True)):  # noqa: PTH207
            path = Path(self._root, name).resolve()
            if path.is_relative_to(self._settings.home):
                continue
            location, prefix = location_of_path(str(path)), printable_path(name.rstrip(os.sep).replace(os.sep, "/"))
            with closing(open_feed(self._feed.model_copy(update={"location": location}), self._settings)) as feed:
                for file in _tables_among(feed.items(Cursor()), location):
                    file.source_id = prefix if file.location == location else f"{prefix}/{file.source_id}"
                    if file.location not in seen:
                        seen.add(file.location)
                        yield file


def _tables_among(files: Iterator[Item], root: str) -> Iterator[Item]:
    """Marks the files below `root` that are no tables by their names. A file that is itself named is taken."""
    for file in files:
        name = file.source_id.rpartition("/")[2]
        is_named = file.location.rstrip("/") == root.rstrip("/") or Path(path_of_location(root)).is_file()
        if not is_named and table_ending(name) not in TABLE_ENDINGS:
            file.skip = NOT_A_TABLE
        yield file


def _split(pattern: str) -> tuple[str, str]:
    """Parts a glob into the folder in which it starts, and the rest. A folder's own name may hold a bracket."""
    parts = pattern.replace(os.sep, "/").split("/")
    ends = takewhile(
        lambda end: not _has_wildcard(parts[end - 1]) or Path("/".join(parts[:end])).is_dir(), range(1, len(parts))
    )
    count = max(ends, default=0)
    return "/".join(parts[:count]) or "/", "/".join(parts[count:])


def _has_wildcard(text: str) -> bool:
    return any(each in text for each in "*?[")
