"""Gives a data set's own rows back, each text once. They are read from its files, so every column is as it was."""

import hashlib
import logging
from array import array
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from enum import IntEnum
from functools import partial
from pathlib import Path
from typing import IO, Any, NamedTuple, cast

from sqlalchemy import Connection, func, select

from dedup_assets.errors import DedupError, FeedError, UsageError
from dedup_assets.feeds import open_feed, redact_settings
from dedup_assets.feeds.dataset.feed import DatasetFeed, naming_shard
from dedup_assets.feeds.dataset.rows import BAD_ROW
from dedup_assets.feeds.dataset.shards import Shard
from dedup_assets.feeds.listing import with_owner_and_day
from dedup_assets.home import Home
from dedup_assets.records import NO_OWNER, PURGED, Item, Outcome, Report
from dedup_assets.reports.choices import FileFormat, Keep
from dedup_assets.reports.one_per_group import left_out
from dedup_assets.reports.wording import pluralise
from dedup_assets.settings import FeedSettings
from dedup_assets.stages.deliveries.listed_items import inline_stamp, item_key, listing_key
from dedup_assets.store import origins
from dedup_assets.store.schema.documents import documents
from dedup_assets.store.schema.intake import deliveries, sightings
from dedup_assets.store.sql.bulk import KEYS, batched_by_weight, for_keys
from dedup_assets.store.sql.storable import storable_name
from dedup_assets.store.views import EXPORTED, Selection
from dedup_assets.tabular import writing
from dedup_assets.tabular.table import TableError
from dedup_assets.tabular.writing import Chosen

_BATCH_ROWS, _BATCH_BYTES = 5_000, 32 << 20
_LISTED = (
    select(*sightings.c["key", "stamp"], *deliveries.c["day", "outcome", "reason", "document"], EXPORTED.label("live"))
    .join_from(sightings, deliveries, deliveries.c.id == sightings.c.delivery)
    .outerjoin(documents, documents.c.id == deliveries.c.document)
    .where(sightings.c.key.in_(KEYS))
)

log = logging.getLogger(__name__)


class _Fate(IntEnum):
    """What stands for a row in place of its document's row id."""

    UNCOMPARED = -1
    UNREADABLE = -2
    DELETED = -3
    NOT_SELECTED = -4


class RowsQuery(NamedTuple):
    feeds: Sequence[str] = ()
    """The data sets, by name or location. By default all, in the order in which they were first taken."""
    selection: Selection = Selection()
    one_per_group: bool = False
    keep: Keep | None = None


class ChosenRows(NamedTuple):
    parts: list[Chosen]
    kept: int
    uncompared: int
    """Of those kept: they made no document, so nothing proves them copies."""
    left_out: Report
    """By cause."""

    def note(self) -> str:
        total, out = self.kept + self.left_out.total(), self.left_out.total()
        causes = ", ".join(f"{count:,} {cause}" for cause, count in self.left_out.most_common())
        note = f"{out:,} of {pluralise(total, 'row')} left out" + f" ({causes})" * bool(out)
        return note + f"; {self.uncompared:,} without a text to compare kept" * bool(self.uncompared)

    def write(self, file_format: FileFormat, file: IO[bytes]) -> None:
        if file_format == "parquet":
            from dedup_assets.tabular.arrow_writing import write_parquet

            write_parquet(self.parts, file)
        else:
            (writing.write_csv if file_format == "csv" else writing.write_json_lines)(self.parts, file)


@contextmanager
def chosen_rows(home: Home, query: RowsQuery) -> Iterator[ChosenRows]:
    """Chooses the first row of each live document. The shards can be read until the context ends.

    Raises DedupError if a shard cannot be read, or has rows that no run has taken.
    """
    if query.keep and not query.one_per_group:
        raise UsageError(f"keeping the {query.keep} applies to one per group: ask for that too")
    with ExitStack() as held:
        with home.ledger.read() as connection:
            shards = []
            for settings, feed, shard in _shards(home, connection, query, held):
                with naming_shard(shard.file.location):
                    path = cast(Path, held.enter_context(feed.local_copy(shard))[0])
                    items = with_owner_and_day(settings, feed.rows(shard, table := feed.table(path)))
                    fates = array("q", _fates(connection, settings, shard, items, query.selection))
                shards.append((partial(feed.table, path) if table.in_memory else table, fates))
            near: set[int] = set()
            if query.one_per_group:
                among = {document for _, fates in shards for document in fates}
                near = left_out(connection, Selection(query.selection.owner), query.keep or "earliest", among)
        causes, seen = Report(), set[int]()
        parts = [Chosen(each, bytes(_wanted(fates, near, seen, causes))) for each, fates in shards]
        uncompared = sum(fates.count(_Fate.UNCOMPARED) for _, fates in shards)
        try:
            yield ChosenRows(parts, len(seen) - len(near) + uncompared, uncompared, causes)
        except TableError as error:
            raise DedupError(str(error)) from error


def _wanted(fates: Iterable[int], near: set[int], seen: set[int], causes: Report) -> Iterator[bool]:
    for document in fates:
        if document < 0:
            if document in (_Fate.UNREADABLE, _Fate.DELETED):
                causes[_Fate(document).name.lower()] += 1
            yield document == _Fate.UNCOMPARED
        elif document in seen:
            causes["duplicate"] += 1
            yield False
        else:
            seen.add(document)
            if document in near:
                causes["near another"] += 1
            yield document not in near


def _shards(
    home: Home, connection: Connection, query: RowsQuery, held: ExitStack
) -> Iterator[tuple[FeedSettings, DatasetFeed, Shard]]:
    """Yields each file once for each owner, although it may have been taken by itself and with its folder."""
    seen = set()
    for settings in _datasets(connection, query.feeds):
        by_row = settings.owner_pattern or settings.options.get("owner_column")
        if not by_row and query.selection.owner not in (None, settings.owner):
            continue
        feed = cast(DatasetFeed, held.enter_context(closing(open_feed(settings, home.settings))))
        try:
            shards = [shard for shard in feed.shards() if not shard.file.skip]
        except FeedError as error:
            raise DedupError(f"{error}. Rows are read from their shards: put these back, or name a --feed") from error
        if gone := feed.count_gone(shards, origins.load_cursor(connection, origins.origin_of(settings))):
            log.warning(
                "%s: %s gone since the last run, so rows are missing",
                settings.name,
                pluralise(gone, "shard has", "shards have"),
            )
        for shard in shards:
            if (key := (shard.file.location, shard.file.owner)) not in seen:
                seen.add(key)
                yield settings, feed, shard


def _datasets(connection: Connection, names: Sequence[str]) -> list[FeedSettings]:
    stored = {origin: each.feed for origin, each in origins.load_all(connection).items() if each.feed.kind == "dataset"}
    first = select(deliveries.c.origin).group_by(deliveries.c.origin).order_by(func.min(deliveries.c.id))
    feeds = [stored[origin] for origin in connection.scalars(first) if origin in stored]
    if not stored:
        raise UsageError("no data set has been taken in: `dedup-assets run FILE --text-column NAME` takes one")
    named = []
    for name in names:
        location = redact_settings(FeedSettings(location=name).resolved(Path.cwd())).location
        if not (found := [feed for feed in feeds if name == feed.name or location == feed.location]):
            raise UsageError(
                f"there is no data set {name!r}: the home has {', '.join(feed.name for feed in feeds[:10])}"
            )
        named += found
    return named or feeds


def _fates(
    connection: Connection, feed: FeedSettings, shard: Shard, items: Iterable[Item], selection: Selection
) -> Iterator[int]:
    """Yields, for each row, its document's row id or a _Fate."""
    name, (first, last) = storable_name(feed.name), selection.days
    for batch in batched_by_weight(items, lambda item: item.size or 0, _BATCH_ROWS, _BATCH_BYTES):
        keys = [listing_key(item_key(name, item), item) for item in batch]
        listed = {row.key: row for row in for_keys(connection, _LISTED, keys)}
        for key, item in zip(keys, batch, strict=True):
            row = listed.get(key)
            if selection.owner not in (None, item.owner or NO_OWNER) or (row and not first <= row.day <= last):
                yield _Fate.NOT_SELECTED
            elif row and row.reason == PURGED:
                yield _Fate.DELETED
            elif row is None or row.outcome == Outcome.PENDING or not _has_text_of(row, item):
                raise DedupError(f"{shard.file.location} has rows that no run has taken: run it again, then export")
            elif item.skip or row.document is None:
                yield _Fate.UNREADABLE if item.skip and item.skip[0] == BAD_ROW else _Fate.UNCOMPARED
            else:
                yield row.document if row.live else _Fate.DELETED


def _has_text_of(row: Any, item: Item) -> bool:
    return item.data is None or row.stamp == inline_stamp(hashlib.sha256(item.data).digest())
