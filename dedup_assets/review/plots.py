"""The numbers behind the overview's plots. Templates draw them as SVG."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from datetime import date
from itertools import count

from dedup_assets.reports.queries.browsing import Activity


@dataclass
class Counts:
    delivered: int = 0
    new: int = 0
    duplicates: int = 0
    failed: int = 0

    @property
    def other(self) -> int:
        """Skipped, unpacked or still pending."""
        return self.delivered - self.new - self.duplicates - self.failed

    def add(self, row: Activity) -> None:
        self.delivered += row.delivered
        self.new += row.new
        self.duplicates += row.duplicates
        self.failed += row.failed


@dataclass
class Series:
    name: str
    days: dict[str, Counts]
    total: Counts = field(default_factory=Counts)

    @property
    def top(self) -> int:
        """The end of the axis: a round number that can be halved."""
        most = max(each.delivered for each in self.days.values())
        return next(top for power in count() for step in (2, 4, 6, 8, 10) if (top := step * 10**power) >= most)


def series(name: str, days: Sequence[date], rows: Iterable[Activity]) -> Series:
    made = Series(name, {day.isoformat(): Counts() for day in days})
    for row in rows:
        made.days[row.day].add(row)
        made.total.add(row)
    return made


def by_feed(days: Sequence[date], rows: Iterable[Activity], most: int) -> list[Series]:
    """The busiest first. Past `most`, feeds share one series."""
    feeds: dict[str, list[Activity]] = {}
    for row in rows:
        feeds.setdefault(row.feed, []).append(row)
    ranked = sorted(feeds, key=lambda feed: (-sum(row.delivered for row in feeds[feed]), feed))
    shown, rest = (ranked, []) if len(ranked) <= most else (ranked[: most - 1], ranked[most - 1 :])
    others = [series(f"{len(rest):,} other feeds", days, (row for feed in rest for row in feeds[feed]))] if rest else []
    return [series(feed, days, feeds[feed]) for feed in shown] + others
