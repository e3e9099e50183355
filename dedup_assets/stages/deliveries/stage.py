"""Stage 1: lists the feeds, and records every new or changed item as a pending delivery."""

import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from dedup_assets.errors import DedupError, FeedError, UsageError
from dedup_assets.feeds import Cursor, public_form, redact_text
from dedup_assets.feeds.listing import listed
from dedup_assets.home import Home
from dedup_assets.records import Item, Report
from dedup_assets.settings import FeedSettings
from dedup_assets.stages import mirrors
from dedup_assets.stages.deliveries.recording import Batch, Intent, Recorder
from dedup_assets.stages.threads import save_behind, side_by_side
from dedup_assets.store import origins
from dedup_assets.store.sql.bulk import growing

VERSION = "1"

_BATCH_ITEMS = 5_120
_BATCH_BYTES = 32 << 20


@dataclass
class Listing:
    """What came of listing one feed."""

    feed: str
    counts: Report = field(default_factory=Report)
    """`listed`, and of those `recorded`, `unchanged`, `skipped` or `waiting`; and `gone` from a mirror."""
    problem: DedupError | None = None
    """Why the listing is not complete, or why a mirror's retirements wait. What was listed is recorded."""
    mirror: bool = False


def list_feeds(home: Home, feeds: Sequence[FeedSettings], intent: Intent = Intent()) -> list[Listing]:
    # Of two copies, the one seen first founds the document. A microsecond a feed keeps the threads out of that.
    began = time.time()
    recorders = [Recorder(home, feed, intent, began + position * 1e-6) for position, feed in enumerate(feeds)]
    return side_by_side(lambda recorder: _list(home, recorder), recorders)


def _list(home: Home, recorder: Recorder) -> Listing:
    feed = recorder.feed
    listing = Listing(recorder.name, recorder.counts, mirror=feed.mode == "mirror")
    with home.ledger.write() as connection:
        stored = origins.register(connection, public_form(feed))
    # Only a listing from the start shows what has gone, or reaches what is to be forced.
    cursor = Cursor(None if feed.mode == "mirror" or recorder.intent.force else stored)

    def prepared() -> Iterator[tuple[Batch, str | None]]:
        for items in _batches(_items(home, recorder, cursor, listing)):
            yield recorder.prepare(items), cursor.value
            home.progress("deliveries", listing.counts["listed"], None)

    def save(step: tuple[Batch, str | None]) -> None:
        nonlocal stored
        batch, reached = step
        recorder.write(batch)
        if reached != stored and not listing.counts["waiting"]:
            with home.ledger.write() as connection:
                origins.save_cursor(connection, recorder.origin, stored := reached)

    save_behind(save, prepared())
    if listing.mirror and listing.problem is None:
        _update_mirror(home, recorder, listing)
    with home.ledger.write() as connection:
        origins.save_listing(connection, recorder.origin, str(listing.problem) if listing.problem else None)
    return listing


def _items(home: Home, recorder: Recorder, cursor: Cursor, listing: Listing) -> Iterator[Item]:
    try:
        yield from listed(recorder.feed, home.feed(recorder.origin, afresh=True).items(cursor))
    except DedupError as error:
        listing.problem = (UsageError if isinstance(error, UsageError) else FeedError)(redact_text(str(error)))
    except Exception as error:  # a user's own feed may raise anything
        listing.problem = FeedError(f"{recorder.name}: {type(error).__name__}: {redact_text(str(error))}")


def _batches(items: Iterable[Item]) -> Iterator[list[Item]]:
    """The last batch is empty: a feed can move its cursor after its last item."""
    yield from growing(items, _BATCH_ITEMS, lambda item: len(item.data or b""), _BATCH_BYTES)
    yield []


def _update_mirror(home: Home, recorder: Recorder, listing: Listing) -> None:
    name, feed, confirmed = recorder.name, recorder.feed, recorder.intent.confirm_retirement
    with home.ledger.write() as connection:
        mirrors.release_withheld(connection, name, confirmed=confirmed)
        if recorder.unidentified:
            listing.problem = FeedError(f"{name}: nothing is retired while a row cannot be read")
            return
        try:
            gone = mirrors.let_go_of_unlisted(
                connection, name, feed, recorder.items, recorder.seen_at, confirmed=confirmed
            )
        except FeedError as error:
            listing.problem = error
        else:
            listing.counts["gone"] = gone + mirrors.let_go_of_dead_links(connection, name, feed, confirmed=confirmed)


def add_what_mirrors_hold_back(home: Home, listings: Sequence[Listing]) -> None:
    """Call it after the later stages: only they find broken files, notices and dead links."""
    with home.ledger.read() as connection:
        for listing in listings:
            if listing.mirror and (line := mirrors.waiting_for_a_person(connection, listing.feed)[0]):
                earlier = listing.problem
                if not isinstance(earlier, UsageError):
                    listing.problem = FeedError(f"{earlier}; {line}" if earlier else line)
