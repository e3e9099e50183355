"""A data set as a feed: each row of each shard is a delivery of the text in one column."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

import msgspec
from msgspec.structs import replace

from dedup_assets import ids
from dedup_assets.errors import DedupError, FeedError, RefusedError
from dedup_assets.feeds.base import Cursor, Download, Feed
from dedup_assets.feeds.dataset.rows import DatasetColumns, RowItems
from dedup_assets.feeds.dataset.shards import Shard, ShardFinder
from dedup_assets.feeds.folder.disk import path_of_location
from dedup_assets.feeds.locations import LocationKind, location_kind
from dedup_assets.feeds.options import DatasetOptions, read_options
from dedup_assets.feeds.table_errors import naming_table
from dedup_assets.feeds.table_files import downloaded, unchanging
from dedup_assets.records import Item
from dedup_assets.settings import FeedSettings, Settings
from dedup_assets.tabular.opening import open_table
from dedup_assets.tabular.table import DamagedTableError, Table, is_empty

EMPTY_SHARD = ("empty_shard", "It holds no table.")
_MARKS = msgspec.json.Decoder(tuple[str, str | None])
"""The cursor has a line for each shard that was read whole: a digest of its name, and its stamp at the time."""

log = logging.getLogger(__name__)


class DatasetFeed(Feed):
    def __init__(self, feed: FeedSettings, settings: Settings) -> None:
        self._options, self._limits = read_options(feed, DatasetOptions), settings.limits
        self._is_mirror = feed.mode == "mirror"
        self._finder = ShardFinder(feed, self._options, settings)
        self.unchanged_shards: set[str] = set()
        """The locations of the shards that the last listing did not have to read."""

    def items(self, cursor: Cursor) -> Iterator[Item]:
        """Lists the rows of new and changed shards. A shard that fails stops no other, and fails the listing."""
        known, reached = dict(_MARKS.decode_lines(cursor.value or "")), []
        problems: list[DedupError] = []
        self.unchanged_shards = set()
        for shard in self.shards():
            if shard.file.skip:
                yield replace(shard.file, shard=shard.file.source_id)
                continue
            key = _key(shard)
            try:
                with naming_shard(shard.file.location), self.local_copy(shard, known.get(key)) as (path, stamp):
                    if path:
                        # If it fails halfway, the ledger has the rows of neither its old stamp nor its new one.
                        cursor.value = (cursor.value or "") + _mark(key, None)
                        yield from self._listed_rows(shard, path)
                    else:
                        self.unchanged_shards.add(shard.file.location)
            except DedupError as error:
                problems.append(error)
                continue
            reached.append(_mark(key, stamp))
            if path:
                cursor.value = (cursor.value or "") + reached[-1]
        cursor.value = "".join(reached)
        if problems:
            raise type(problems[0])(f"{problems[0]}" + f" (and {len(problems) - 1} more)" * bool(problems[1:]))

    def fetch(self, item: Item, validator: str | None) -> Download:
        """A row's text comes with its listing, so there is nothing to fetch later."""
        if item.data is None:
            raise RefusedError("not_listed", "Its text is taken only when its data set is listed.")
        return Download([item.data])

    def close(self) -> None:
        self._finder.close()

    def shards(self) -> Iterator[Shard]:
        return self._finder.shards()

    def count_gone(self, shards: Iterable[Shard], cursor: str | None) -> int:
        """Counts the shards that were read up to this cursor, and are not among these."""
        return len(dict(_MARKS.decode_lines(cursor or "")).keys() - map(_key, shards))

    @contextmanager
    def local_copy(self, shard: Shard, known: str | None = None) -> Iterator[tuple[Path | None, str | None]]:
        """Gives a shard as a local file, or None if its stamp is still the `known` one, and its stamp."""
        file = shard.file
        if known and file.stamp == known:
            yield None, known
        elif location_kind(file.location) is LocationKind.DISK:
            with unchanging(path := Path(path_of_location(file.location))):
                yield path, file.stamp
        elif download := shard.feed.fetch(file, known):
            with downloaded(download, file.location, self._limits) as path:
                yield path, download.validator
        else:
            yield None, known

    def table(self, path: Path) -> Table:
        return open_table(path, DatasetColumns(self._options), self._options.encoding, exact=True)

    def rows(self, shard: Shard, table: Table) -> Iterator[Item]:
        """Yields one item for each of the table's rows."""
        return RowItems(shard.file, self._options).of(table)

    def _listed_rows(self, shard: Shard, path: Path) -> Iterator[Item]:
        table = self.table(path)
        if not table.names:
            # A failed export leaves such a file, and so does a job that had no rows for it.
            if self._is_mirror:
                raise FeedError(f"{shard.file.location}: it is empty; to retire its rows, remove it")
            return iter([replace(shard.file, shard=shard.file.source_id, skip=EMPTY_SHARD)])
        if titles := sum(not all(map(is_empty, line)) for line in table.titles):
            log.warning("%s: what stands above its header is no row (%d of its lines)", shard.file.location, titles)
        return self.rows(shard, table)


@contextmanager
def naming_shard(location: str) -> Iterator[None]:
    """Like `naming_table`, but a damaged shard is tried again."""
    with naming_table(location):
        try:
            yield
        except DamagedTableError as error:
            raise FeedError(f"{location}: {error}") from error


def _key(shard: Shard) -> str:
    return ids.digest(shard.file.source_id, shard.file.location)


def _mark(key: str, stamp: str | None) -> str:
    return msgspec.json.encode((key, stamp)).decode() + "\n"
