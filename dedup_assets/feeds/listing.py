"""Gives each listed item the owner and the day that its feed's settings state."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date, datetime

from dedup_assets.feeds.locations import path_finder
from dedup_assets.feeds.patterns import date_regex, owner_regex
from dedup_assets.records import NO_OWNER, Item
from dedup_assets.settings import FeedSettings, owner_name


def listed(feed: FeedSettings, items: Iterable[Item]) -> Iterator[Item]:
    """The items, each with an owner. An owner or a day that an item states itself wins over the settings."""
    path_of = path_finder(feed)
    for item in items:
        if item.owner is None:
            item.owner = _owner_in(path_of(item), feed.owner_pattern) if feed.owner_pattern else feed.owner
        if item.day is None and feed.date_pattern:
            item.day = _day_in(path_of(item), feed.date_pattern)
        yield item


def _owner_in(path: str | None, pattern: str) -> str:
    match = owner_regex(pattern).match(path or "")
    return owner_name(match["owner"]) if match else NO_OWNER


def _day_in(path: str | None, pattern: str) -> date | None:
    for candidate in date_regex(pattern).findall(path or ""):
        with suppress(ValueError):
            return datetime.strptime(candidate, pattern).date()
    return None
