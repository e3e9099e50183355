"""How much came in, how much of it was there already, and how the feeds overlap."""

from collections.abc import Iterable
from datetime import date

from msgspec import Struct

from dedup_assets.home import Home
from dedup_assets.proofs import REASONS
from dedup_assets.records import SAME_BYTES, Outcome, Report
from dedup_assets.store import tallies, views
from dedup_assets.store.tallies import Tally, Topic
from dedup_assets.store.views import Selection

_SLOWEST = 5


class Day(Struct):
    """One feed's deliveries on one day."""

    day: date
    feed: str
    deliveries: int = 0
    new: int = 0
    duplicates: int = 0


class Slow(Struct):
    document_id: str | None
    location: str
    pages: int
    seconds: float
    """Of CPU time, to extract it."""


class Agreement(Struct):
    compared: int = 0
    """Matches in which both deliveries have a value for the key."""
    agreed: int = 0


class FeedPair(Struct):
    feeds: tuple[str, str]
    """In the order of their names; twice the same for a feed that repeats itself."""
    matches: int = 0
    """Duplicates by one feed, of documents that first came by the other."""
    metadata: dict[str, Agreement] = {}


class Stats(Struct, kw_only=True):
    attempts: int
    """Deliveries, whatever came of them."""
    outcomes: dict[str, int]
    duplicates: dict[str, int]
    """By proof."""
    skipped: dict[str, int]
    """By reason."""
    rate: float
    """The share of duplicates among the deliveries that were judged."""
    documents: dict[str, int]
    """By state. One that was merged counts among the duplicates."""
    open_reviews: int
    extractions_saved: int
    """Duplicates that were known by their bytes, and so never read."""
    bytes_saved: int
    """The size of all duplicates: what was not handed on again."""
    slowest: list[Slow]
    """Of those that took 50 ms or more."""
    feed_pairs: list[FeedPair]
    days: list[Day]


def stats(home: Home, selection: Selection = Selection()) -> Stats:
    tallies.keep_up(home.ledger)
    with home.ledger.read() as connection:
        counted = tallies.of(connection, selection)
        open_reviews = tallies.open_reviews(connection, selection)
        slow = tallies.slowest(connection, selection, _SLOWEST) if counted else []
        named = {row.id: row for row in views.delivery_rows(connection, [each.delivery for each in slow])}
    deliveries = [tally for tally in counted if tally.topic == Topic.OUTCOME]
    details = {outcome.value: Report() for outcome in Outcome}
    for tally in deliveries:
        details[tally.subject][tally.detail] += tally.count
    outcomes = {outcome: each.total() for outcome, each in details.items()}
    duplicates = details[Outcome.DUPLICATE]
    return Stats(
        attempts=sum(outcomes.values()),
        outcomes=outcomes,
        duplicates={reason: duplicates[reason] for reason in REASONS},
        skipped=dict(details[Outcome.SKIPPED].most_common()),
        rate=duplicates.total() / max(duplicates.total() + outcomes[Outcome.NEW], 1),
        documents={"live": 0} | details[Outcome.NEW],
        open_reviews=open_reviews,
        extractions_saved=duplicates[SAME_BYTES],
        bytes_saved=sum(tally.amount for tally in deliveries if tally.subject == Outcome.DUPLICATE),
        slowest=[
            Slow(named[delivery].document_id, named[delivery].location, pages, round(seconds, 3))
            for delivery, seconds, pages in slow
        ],
        feed_pairs=_feed_pairs(tally for tally in counted if tally.topic == Topic.MATCH),
        days=_days(deliveries),
    )


def _feed_pairs(matches: Iterable[Tally]) -> list[FeedPair]:
    pairs: dict[tuple[str, str], FeedPair] = {}
    for tally in matches:
        feeds = min(tally.feed, tally.subject), max(tally.feed, tally.subject)
        pair = pairs.setdefault(feeds, FeedPair(feeds))
        if tally.detail:
            agreement = pair.metadata.setdefault(tally.detail, Agreement())
            agreement.compared += tally.count
            agreement.agreed += tally.amount
        else:
            pair.matches += tally.count
    return sorted(pairs.values(), key=lambda pair: (-pair.matches, pair.feeds))


def _days(deliveries: Iterable[Tally]) -> list[Day]:
    days: dict[tuple[str, str], Day] = {}
    for tally in deliveries:
        day = days.setdefault((tally.day, tally.feed), Day(date.fromisoformat(tally.day), tally.feed))
        day.deliveries += tally.count
        day.new += tally.count * (tally.subject == Outcome.NEW)
        day.duplicates += tally.count * (tally.subject == Outcome.DUPLICATE)
    return [days[key] for key in sorted(days)]
