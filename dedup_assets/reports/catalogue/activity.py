"""Deliveries by day, feed and outcome over a period, from the tallies that `stats` sums up."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from datetime import date, timedelta
from typing import NamedTuple

from dedup_assets.records import Report
from dedup_assets.reports.stats import duplicate_rate
from dedup_assets.store import tallies
from dedup_assets.store.ledger import Ledger
from dedup_assets.store.tallies import Tally, Topic
from dedup_assets.store.views import Selection


class Series(NamedTuple):
    """Counts by outcome."""

    feed: str | None
    """None for all feeds together."""
    days: dict[str, Report]
    """Only those that have deliveries, in order."""
    total: Report

    @property
    def rate(self) -> float:
        return duplicate_rate(self.total)


class Activity(NamedTuple):
    days: list[str]
    whole: Series
    feeds: list[Series]
    """The busiest first."""
    earlier: str | None
    """The last day with deliveries before the period."""


def activity(ledger: Ledger, owner: str | None, feed: str | None, until: date | None, span: int) -> Activity | None:
    """The period ends on the last day with deliveries, if there is one, so that an old home does not look empty."""
    found = tallies.read(ledger, Selection(owner, last_day=until), [Topic.OUTCOME])
    if not (found := [each for each in found if feed in (None, each.feed)]):
        return None
    last = date.fromisoformat(max(each.day for each in found))
    days = [str(last - timedelta(back)) for back in reversed(range(span))]
    shown = sorted((each for each in found if each.day >= days[0]), key=lambda each: each.day)
    by_feed: dict[str, list[Tally]] = defaultdict(list)
    for each in shown:
        by_feed[each.feed].append(each)
    feeds = sorted((_series(*each) for each in by_feed.items()), key=lambda each: (-each.total.total(), each.feed))
    earlier = max((each.day for each in found if each.day < days[0]), default=None)
    return Activity(days, _series(feed, shown), feeds, earlier)


def _series(feed: str | None, counted: Iterable[Tally]) -> Series:
    days: dict[str, Report] = defaultdict(Counter)
    total = Report()
    for each in counted:
        days[each.day][each.subject] += each.count
        total[each.subject] += each.count
    return Series(feed, dict(days), total)
