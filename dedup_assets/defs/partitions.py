"""Days as partitions, and which days a run takes.

Dagster gives a run one unbroken range of partitions, and charges for each, empty or not. A run that must also take
days far from that range has the tag `ALSO_TAKES`, and reports each of those days as a partition of its own.
"""

import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import takewhile

import dagster as dg

from dedup_assets.errors import DedupError
from dedup_assets.feeds import Cursor
from dedup_assets.feeds.listing import with_owner_and_day
from dedup_assets.home import Home
from dedup_assets.records import Scope
from dedup_assets.stages import work
from dedup_assets.stages.pipeline import days_with_work, reserve_owners

ALSO_TAKES = "dedup_assets/also_takes"
"""Two days, as `2026-01-01/2026-12-31`. The run also takes each day between them that has work."""
ALL_DAYS = f"{date.min}/{date.max}"
UNATTENDED = "dedup_assets/unattended"
"""The tag of the schedule's and the sensor's runs."""

_LONGEST_STRETCH = 31
"""A day in a range costs twice what another does, and more as the range grows."""
_MOST_RUNS = 6
_PREVIEW_SECONDS = 5


def daily_partitions(home: Home, first: date) -> dg.DailyPartitionsDefinition:
    """From `first` to today, which is a partition too."""
    start = min(first, home.settings.today())
    return dg.DailyPartitionsDefinition(start_date=start.isoformat(), timezone=home.settings.timezone.key, end_offset=1)


def first_day(home: Home) -> date:
    """The ledger's earliest day. While the ledger is empty, the earliest that a short look at dated feeds shows."""
    with home.ledger.read() as connection:
        earliest = work.earliest_day(connection)
    return min([home.settings.today(), *([earliest] if earliest else _days_in_feeds(home))])


def _days_in_feeds(home: Home) -> Iterator[date]:
    deadline = time.monotonic() + _PREVIEW_SECONDS
    for feed in home.settings.feeds:
        if feed.kind == "manifest" or (feed.kind in ("auto", "dataset") and feed.date_pattern):
            with suppress(DedupError):  # the check `feeds_listed` reports it
                items = with_owner_and_day(feed, home.feed(home.use_feed(feed)).items(Cursor(None)))
                yield from (item.day for item in takewhile(lambda _: time.monotonic() < deadline, items) if item.day)


def stretches(days: Collection[date]) -> list[list[date]]:
    """Sorts days into runs of consecutive ones."""
    found: list[list[date]] = []
    for day in sorted(days):
        if found and day - found[-1][-1] == timedelta(1) and len(found[-1]) < _LONGEST_STRETCH:
            found[-1].append(day)
        else:
            found.append([day])
    return found


def run_tags(days: Collection[date], today: date) -> dict[str, str]:
    """The tags of one run for these days. Its partitions are their latest stretch; later days have none yet."""
    own = stretches([day for day in days if day <= today] or [today])[-1]
    tags = {ALSO_TAKES: f"{min(days)}/{max(days)}"} if set(days) - set(own) else {}
    if len(own) == 1:
        return tags | {"dagster/partition": str(own[0])}
    return tags | {
        "dagster/asset_partition_range_start": str(own[0]),
        "dagster/asset_partition_range_end": str(own[-1]),
    }


def plan_runs(days: Collection[date], alone: Collection[date] = ()) -> list[list[date]]:
    """The days of each run, the oldest first: one run for each stretch, and one for each day that is to run `alone`.

    Where that would be too many, the oldest share a run.
    """
    runs = sorted([*stretches(set(days) - set(alone)), *([day] for day in days if day in alone)])
    shared = [day for run in runs[: 1 - _MOST_RUNS] for day in run]
    return [shared, *runs[1 - _MOST_RUNS :]] if shared else runs


@dataclass
class RunDays:
    """The days of one run. They are fixed when a step first asks, which is after the feeds have been listed."""

    also_takes: str | None
    scope: Scope | None = None

    def scope_of(self, home: Home, partition_keys: Collection[str]) -> Scope:
        if self.scope is None:
            reserve_owners(home)
            days = set(map(date.fromisoformat, partition_keys))
            if self.also_takes:
                first, last = map(date.fromisoformat, self.also_takes.split("/"))
                days.update(day for day in days_with_work(home) if first <= day <= last)
            self.scope = Scope(days=tuple(sorted(days)))
        return self.scope


class DaysResource(dg.ConfigurableResource):
    """The days that a run takes: its partitions, and those that its tag `dedup_assets/also_takes` adds."""

    def create_resource(self, context: dg.InitResourceContext) -> RunDays:
        return RunDays(context.run.tags.get(ALSO_TAKES) if context.run else None)
