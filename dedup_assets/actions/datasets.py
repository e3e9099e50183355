"""Takes tables of texts in as data sets, and tells them from documents where the caller has not said."""

import os
import re
from collections.abc import Iterable, Mapping, Sequence
from contextlib import closing, suppress
from itertools import islice
from pathlib import Path

from dedup_assets.actions.feed_selection import given_feeds, require_listable
from dedup_assets.errors import UsageError
from dedup_assets.feeds import redact, redact_settings
from dedup_assets.feeds.dataset.rows import DatasetColumns
from dedup_assets.feeds.dataset.shards import MACHINE_ENDINGS, is_glob
from dedup_assets.feeds.folder.disk import path_of_location
from dedup_assets.feeds.options import DatasetOptions
from dedup_assets.home import Home, open_ledger
from dedup_assets.records import Scope
from dedup_assets.reports import run_summary
from dedup_assets.settings import FeedSettings, Settings
from dedup_assets.stages import pipeline, work
from dedup_assets.stages.deliveries.stage import list_feeds
from dedup_assets.store import origins
from dedup_assets.store.ledger import ledger_exists
from dedup_assets.tabular.opening import open_table, table_ending
from dedup_assets.tabular.table import TableError

_DOCUMENT_ENDINGS = (".json", ".csv", ".tsv")
"""Of files that may be one document as well as a table of texts."""
_SITEMAP = re.compile(r"https?://.*/[^/?]*sitemap[^/?]*\.(xml|txt)(\.gz)?(\?.*)?", re.IGNORECASE)
_FOLDER_SAMPLE = 200
_TO_SPLIT = "for a document from each row, add --text-column NAME"


def as_dataset(feed: FeedSettings, options: Mapping[str, object]) -> FeedSettings:
    """Makes a data set of a feed. The options that are None keep what a standing data set has."""
    standing = feed.options if feed.kind == "dataset" else {}
    named = {name: value for name, value in options.items() if value is not None}
    return feed.model_copy(update={"kind": "dataset", "options": standing | named})


def add_dataset(
    home: Home, sources: Sequence[str], owner: str, options: Mapping[str, object]
) -> run_summary.RunSummary:
    """Lists and processes data sets. A shard that fails raises its error once the others have been processed."""
    feeds = [as_dataset(feed, options) for feed in given_feeds(home.settings, {"dataset": sources}, None, owner)]
    for feed in feeds:
        require_listable(home.settings, feed)
    began = run_summary.checkpoint(home)
    listings = list_feeds(home, feeds)
    with home.ledger.read() as connection:
        # An earlier call that was cut short has left its work under today.
        days = {home.settings.today(), *work.days_delivered_after(connection, began.last_delivery)}
    pipeline.process(home, Scope(days=tuple(sorted(days))))
    for listing in listings:
        if listing.problem:
            raise listing.problem
    return run_summary.summarise(home, began)


def recognise_tables(
    settings: Settings, feeds: Iterable[FeedSettings], typed: Mapping[str, str]
) -> tuple[list[FeedSettings], list[str]]:
    """Decides which sources are data sets although no column is named. Returns the feeds, and notes for the caller.

    A source stays what it was in this home. `typed` has each location as it was given, before links were followed.
    """
    earlier, decided = _earlier_feeds(settings), []
    notes: dict[str, list[str]] = {}
    for feed in feeds:
        name = redact(typed.get(feed.location, feed.location))
        if feed.kind == "auto":
            public = redact_settings(feed)
            feed, note = _recognise(feed, name, earlier.get((public.name, public.location)))
            if note:
                notes.setdefault(note, []).append(name)
        decided.append(feed)
    return decided, [
        f"{names[0]}{f' and {len(names) - 1} more' * bool(names[1:])}: {note}" for note, names in notes.items()
    ]


def _earlier_feeds(settings: Settings) -> dict[tuple[str, str], FeedSettings]:
    """Finds how each name and location was last listed."""
    if not ledger_exists(settings):
        return {}
    with closing(open_ledger(settings)) as ledger, ledger.read() as connection:
        stored = sorted(origins.load_all(connection).values(), key=lambda each: each.listed_at or 0)
    return {(each.feed.name, each.feed.location): each.feed for each in stored}


def _recognise(feed: FeedSettings, name: str, before: FeedSettings | None) -> tuple[FeedSettings, str | None]:
    path, ending = (
        Path(path_of_location(feed.location)),
        table_ending(name.partition("?")[0] if "://" in name else name),
    )
    if before and before.kind == "dataset":
        return as_dataset(feed, before.options), None
    if _SITEMAP.fullmatch(name):
        return feed, "taken as one document; for the pages that it lists, put --sitemap before it"
    if "://" not in name and os.path.isdir(path):  # noqa: PTH112 - Path's raises for a name that is too long
        with suppress(OSError), os.scandir(path) as entries:
            if any(table_ending(each.name) in MACHINE_ENDINGS for each in islice(entries, _FOLDER_SAMPLE)):
                return feed, f"each table in it is taken as one document; {_TO_SPLIT}"
    elif ending in MACHINE_ENDINGS and not before and (is_glob(feed.location) or _has_text_column(path)):
        return as_dataset(feed, {}), "the column 'text' of each row is a document; see --text-column and --whole-files"
    elif "://" not in name and is_glob(feed.location):
        raise UsageError(f"{name}: No such file or directory. For a glob of tables, add --text-column NAME")
    elif ending in (*MACHINE_ENDINGS, *_DOCUMENT_ENDINGS):
        return feed, f"taken as one document; {_TO_SPLIT}"
    return feed, None


def _has_text_column(path: Path) -> bool:
    try:
        return path.is_file() and bool(open_table(path, DatasetColumns(DatasetOptions()), exact=True).names)
    except (TableError, UnicodeError, OSError):
        return False
