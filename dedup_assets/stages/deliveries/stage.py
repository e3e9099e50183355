"""Stage 1: lists the feeds, and records every new or changed item as a pending delivery."""

import time
from collections.abc import Callable, Iterator, Sequence, Set
from dataclasses import dataclass
from itertools import chain
from typing import TYPE_CHECKING

from toolz import groupby, merge

from dedup_assets.errors import DedupError, FeedError, UsageError
from dedup_assets.feeds import Cursor, redact_settings, redact_text
from dedup_assets.feeds.listing import with_owner_and_day
from dedup_assets.home import Home
from dedup_assets.records import Item, Report
from dedup_assets.settings import FeedSettings
from dedup_assets.stages.deliveries.recording import Intent, ListedBatch, Recorder
from dedup_assets.stages.mirrors.queries import items_of_shards
from dedup_assets.stages.mirrors.removals import remove_dead_links, remove_unlisted
from dedup_assets.stages.mirrors.replacements import awaiting_confirmation, release_withheld
from dedup_assets.stages.threads import thread_map, write_behind
from dedup_assets.stages.unique_documents.vendor_changes import apply_vendor_master
from dedup_assets.store import origins
from dedup_assets.store.sql.bulk import growing_batches

if TYPE_CHECKING:
    from dedup_assets.feeds.manifest.invoice_rows import LoadReport

VERSION = "1"

_BATCH_ITEMS = 5_120
_BATCH_BYTES = 32 << 20


@dataclass
class Listing:
    """What came of listing one feed."""

    feed: str
    counts: Report
    """`listed`, and of those `recorded`, `unchanged`, `skipped` or `waiting`; and `gone` from a mirror."""
    problem: DedupError | None = None
    """Why the listing is not complete, or why a mirror's retirements wait. What was listed is recorded."""
    mirror: bool = False
    is_dataset: bool = False
    history: "LoadReport | None" = None
    """How a manifest's invoices without files were understood."""
    unchanged_shards: Set[str] = frozenset()
    """The locations of a data set's files that were not read, as their rows have been listed before."""


def list_feeds(
    home: Home,
    feeds: Sequence[FeedSettings],
    intent: Intent = Intent(),
    on_new_items: Callable[[], object] = lambda: None,
) -> list[Listing]:
    """Lists each feed on a thread of its own. A feed that fails has a `problem`, and stops no other.

    `on_new_items` is called after each batch with new or changed items has been recorded.
    """
    apply_vendor_master(home)
    # Of two copies, the one seen first founds the document. A microsecond a feed keeps the threads out of that.
    began = time.time()
    recorders = [Recorder(home, feed, intent, began + position * 1e-6) for position, feed in enumerate(feeds)]
    # Data sets take turns, so that their rows arrive in the order given and one batch of them is in memory.
    lanes = groupby(lambda each: each.feed.kind == "dataset" or each, recorders).values()
    done = thread_map(lambda lane: {each: _list(home, each, on_new_items) for each in lane}, list(lanes))
    return list(map(merge(done).__getitem__, recorders))


def _list(home: Home, recorder: Recorder, on_new_items: Callable[[], object]) -> Listing:
    listing = Listing(
        recorder.name, recorder.counts, mirror=recorder.mirror, is_dataset=recorder.feed.kind == "dataset"
    )
    stored = origins.register_in(home.ledger, redact_settings(recorder.feed))
    # Only a listing from the start shows what has gone, unless the feed says what it passes over.
    resumes = not recorder.mirror or listing.is_dataset
    cursor = Cursor(
        stored if resumes and not recorder.intent.force and not recorder.intent.confirm_retirement else None
    )

    def prepared() -> Iterator[tuple[ListedBatch, str | None]]:
        items = _items(home, recorder, cursor, listing)
        # The last batch is empty: a feed can move its cursor after its last item.
        for batch in chain(
            growing_batches(items, _BATCH_ITEMS, lambda item: len(item.data or b""), _BATCH_BYTES), [[]]
        ):
            yield recorder.prepare(batch), cursor.value
            home.progress("deliveries", listing.counts["listed"], None)

    def save_cursor(reached: str | None) -> None:
        nonlocal stored
        if reached != stored and not listing.counts["waiting"]:
            with home.ledger.write(owners=()) as connection:
                origins.save_cursor(connection, recorder.origin, stored := reached)

    def save(step: tuple[ListedBatch, str | None]) -> None:
        batch, reached = step
        recorder.write(batch)
        # What a mirror has read has to be read again until the items that left it have been retired.
        save_cursor(None if recorder.mirror and reached != stored else reached)
        if batch.changed:
            on_new_items()

    write_behind(save, prepared())
    if listing.mirror and listing.problem is None:
        _update_mirror(home, recorder, listing)
        save_cursor(None if listing.problem else cursor.value)
    with home.ledger.write(owners=()) as connection:
        origins.save_listing(connection, recorder.origin, str(listing.problem) if listing.problem else None)
    return listing


def _items(home: Home, recorder: Recorder, cursor: Cursor, listing: Listing) -> Iterator[Item]:
    try:
        feed = home.feed(recorder.origin, afresh=True)
        yield from with_owner_and_day(recorder.feed, feed.items(cursor))
        listing.history = getattr(feed, "load_report", None)
        listing.unchanged_shards = getattr(feed, "unchanged_shards", frozenset())
    except DedupError as error:
        listing.problem = (UsageError if isinstance(error, UsageError) else FeedError)(redact_text(str(error)))
    except Exception as error:  # a user's own feed may raise anything
        listing.problem = FeedError(f"{recorder.name}: {type(error).__name__}: {redact_text(str(error))}")


def _update_mirror(home: Home, recorder: Recorder, listing: Listing) -> None:
    name, confirmed = recorder.name, recorder.intent.confirm_retirement
    share = 1 if confirmed else recorder.feed.max_retired_share
    with home.ledger.write() as connection:
        release_withheld(connection, name, confirmed=confirmed)
        try:
            if recorder.unidentified:
                raise FeedError(f"{name}: nothing is retired while a row cannot be read")
            listed = recorder.items | items_of_shards(connection, name, listing.unchanged_shards)
            gone = remove_unlisted(connection, name, share, listed, recorder.seen_at)
            listing.counts["gone"] = gone + remove_dead_links(connection, name, share)
        except FeedError as error:
            listing.problem = error


def add_mirror_problems(home: Home, listings: Sequence[Listing]) -> None:
    """Adds what waits for a person to each mirror's `problem`. Call it after the later stages, which find that."""
    with home.ledger.read() as connection:
        for listing in listings:
            if listing.mirror and (line := awaiting_confirmation(connection, listing.feed)[0]):
                earlier = listing.problem
                if not isinstance(earlier, UsageError):
                    listing.problem = FeedError(f"{earlier}; {line}" if earlier else line)
