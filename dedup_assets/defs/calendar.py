"""Days as partitions, and how a run names the days that it takes.

Dagster gives a run one unbroken range of partitions, and charges for each, empty or not. Days with work may lie
years apart, or before a calendar that was loaded earlier. So such a run is launched for the latest stretch of
them, is tagged to take all the others too, and reports each as a partition of its own.
"""

from collections.abc import Sequence
from datetime import date, timedelta

import dagster as dg

from dedup_assets.home import Home
from dedup_assets.settings import Settings
from dedup_assets.stages import work

TAKES = "dedup_assets/takes"
ALL_WORK = "all_work"
"""Every day that has work once the feeds are listed."""

_LONGEST_STRETCH = 31
"""A day in the range costs twice what another does, and more as the range grows."""


def first_day(home: Home) -> date:
    with home.ledger.read() as connection:
        earliest = work.earliest_day(connection)
    return min(date.fromisoformat(earliest or str(date.max)), home.settings.today())


def daily_partitions(settings: Settings, first: date) -> dg.DailyPartitionsDefinition:
    """Today is a partition."""
    return dg.DailyPartitionsDefinition(start_date=first.isoformat(), timezone=settings.timezone.key, end_offset=1)


def partition_tags(settings: Settings, days: Sequence[date], calendar_start: date = date.min) -> dict[str, str]:
    """Names the latest unbroken stretch of these days that is in the calendar, or else today."""
    today = settings.today()
    known = {day for day in days if calendar_start <= day <= today} or {today}
    first = last = max(known)
    while first - timedelta(1) in known and (last - first).days + 1 < _LONGEST_STRETCH:
        first -= timedelta(1)
    if first == last:
        return {"dagster/partition": str(first)}
    return {"dagster/asset_partition_range_start": str(first), "dagster/asset_partition_range_end": str(last)}
