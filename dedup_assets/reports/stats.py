"""How much came in, how much of it was there already, and how the feeds overlap."""

from collections.abc import Iterable, Mapping
from datetime import date

from msgspec import Struct
from sqlalchemy import Connection, func, select, text

from dedup_assets.home import Home
from dedup_assets.proofs import REASONS
from dedup_assets.records import SAME_BYTES, Outcome, Report
from dedup_assets.reports.entities import LATER_DOCUMENT
from dedup_assets.store import tallies
from dedup_assets.store.schema.documents import documents, reviews
from dedup_assets.store.schema.intake import contents, deliveries
from dedup_assets.store.schema.reporting import SLOW
from dedup_assets.store.tallies import Tally, Topic
from dedup_assets.store.views import Selection, delivery_rows

_SLOWEST = 5


class DayCounts(Struct):
    """One feed's deliveries on one day."""

    day: date
    feed: str
    deliveries: int = 0
    new: int = 0
    duplicates: int = 0


class SlowFile(Struct):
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
    slowest: list[SlowFile]
    """Of those that took 50 ms or more."""
    feed_pairs: list[FeedPair]
    days: list[DayCounts]


def stats(home: Home, selection: Selection = Selection()) -> Stats:
    """Sums up the tallies of the selected deliveries."""
    counted = tallies.read(home.ledger, selection)
    open_reviews = select(func.count()).select_from(reviews).where(reviews.c.decision.is_(None))
    if selection != Selection():
        open_reviews = open_reviews.join(documents, LATER_DOCUMENT).where(*selection.of(documents))
    with home.ledger.read() as connection:
        waiting = connection.execute(open_reviews).scalar_one()
        slowest = _slowest(connection, selection) if counted else []
    by_outcome = [tally for tally in counted if tally.topic == Topic.OUTCOME]
    details = {outcome.value: Report() for outcome in Outcome}
    for tally in by_outcome:
        details[tally.subject][tally.detail] += tally.count
    outcomes = {outcome: each.total() for outcome, each in details.items()}
    duplicates = details[Outcome.DUPLICATE]
    return Stats(
        attempts=sum(outcomes.values()),
        outcomes=outcomes,
        duplicates={reason: duplicates[reason] for reason in REASONS},
        skipped=dict(details[Outcome.SKIPPED].most_common()),
        rate=duplicate_rate(outcomes),
        documents={"live": 0} | details[Outcome.NEW],
        open_reviews=waiting,
        extractions_saved=duplicates[SAME_BYTES],
        bytes_saved=sum(tally.amount for tally in by_outcome if tally.subject == Outcome.DUPLICATE),
        slowest=slowest,
        feed_pairs=_feed_pairs(tally for tally in counted if tally.topic == Topic.MATCH),
        days=_days(by_outcome),
    )


def duplicate_rate(outcomes: Mapping[str, int]) -> float:
    """Gives the share of duplicates among the deliveries that were judged."""
    return outcomes[Outcome.DUPLICATE] / max(outcomes[Outcome.DUPLICATE] + outcomes[Outcome.NEW], 1)


def _slowest(connection: Connection, selection: Selection) -> list[SlowFile]:
    """Finds the contents that took longest to read, and names each by its first delivery in the selection."""
    # Joining an empty string keeps the planner on the index of contents.
    own = deliveries.c.content == contents.c.id, deliveries.c.day.concat("").between(*selection.days)
    first = select(deliveries.c.id).where(*own).order_by(deliveries.c.id).limit(1).scalar_subquery()
    slow = select(first, *contents.c["pages", "seconds"]).where(text(SLOW), first.is_not(None))
    slow = slow.where(*Selection(selection.owner).of(contents)).order_by(contents.c.seconds.desc()).limit(_SLOWEST)
    return [
        SlowFile(row.document_id, row.location, pages, round(seconds, 3))
        for delivery, pages, seconds in connection.execute(slow).all()
        for row in delivery_rows(connection, [delivery])
    ]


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


def _days(by_outcome: Iterable[Tally]) -> list[DayCounts]:
    days: dict[tuple[str, str], DayCounts] = {}
    for tally in by_outcome:
        day = days.setdefault((tally.day, tally.feed), DayCounts(date.fromisoformat(tally.day), tally.feed))
        day.deliveries += tally.count
        day.new += tally.count * (tally.subject == Outcome.NEW)
        day.duplicates += tally.count * (tally.subject == Outcome.DUPLICATE)
    return [days[key] for key in sorted(days)]
