"""Applies the patterns in a feed's settings to the paths of its items: for the owner, the day and the filters."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date, datetime
from functools import cache

from dedup_assets.errors import UsageError
from dedup_assets.feeds.locations import path_finder
from dedup_assets.records import NO_OWNER, Item
from dedup_assets.settings import FeedSettings, normalise_owner

_WILDCARDS = {"**/": "(?:.*/)?", "**": ".*", "*": "[^/]*", "?": "[^/]", "{owner}": "(?P<owner>[^/]+?)"}
_GLOB_PART = re.compile(r"\*\*/|\*\*|\{owner\}|\[[^\]/]+\]|.", re.DOTALL)
_DATE_CODES = {"%Y": r"\d{4}", "%y": r"\d\d", "%m": r"\d\d?", "%d": r"\d\d?", "%j": r"\d{3}"}
_DATE_CODES |= {"%b": "[A-Za-z]{3}", "%B": "[A-Za-z]{3,9}", "%H": r"\d\d", "%M": r"\d\d", "%S": r"\d\d"}


def with_owner_and_day(feed: FeedSettings, items: Iterable[Item]) -> Iterator[Item]:
    """Yields the items with the owner and the day that the settings give them, unless they state their own."""
    path_of = path_finder(feed)
    for item in items:
        if item.owner is None:
            item.owner = _owner_in(path_of(item), feed.owner_pattern) if feed.owner_pattern else feed.owner
        if item.day is None and feed.date_pattern:
            item.day = _day_in(path_of(item), feed.date_pattern)
        yield item


def glob_regex(patterns: Iterable[str]) -> re.Pattern[str]:
    """Matches a path that any pattern names, or that lies in a folder which one names, whatever its case.

    As in `.gitignore`, a pattern without a slash in its middle or at its start applies at any depth.
    """
    trimmed = [pattern.removeprefix("./").rstrip("/") for pattern in patterns]
    choices = "|".join(_translate(each.lstrip("/") if "/" in each else f"**/{each}") for each in trimmed)
    return _compile(f"(?:{choices})(?:/|$)", ", ".join(trimmed))


@cache
def owner_regex(pattern: str) -> re.Pattern[str]:
    """Matches the start of a path, or an address, with a group named `owner`."""
    if pattern.count("{owner}") != 1:
        raise UsageError(f"owner_pattern {pattern!r} must hold {{owner}} once")
    # A pattern that ends at the owner names a folder: a loose file's own name is no owner.
    end = "/" if pattern.rstrip("/").endswith("{owner}") else "(?:/|$)"
    return _compile(_translate(pattern.strip("/")) + end, pattern)


@cache
def date_regex(pattern: str) -> re.Pattern[str]:
    """Finds the part of a path that `strptime` can read with this pattern."""
    parts = re.findall(r"%.|.", pattern)
    codes = [part for part in parts if part.startswith("%")]
    if not set(codes) <= set(_DATE_CODES) or len(set(codes)) < len(codes) or not {"%Y", "%y"} & set(codes):
        raise UsageError(f"date_pattern {pattern!r} must hold a year, and only {' '.join(_DATE_CODES)}, each once")
    return re.compile(r"(?<!\d)" + "".join(_DATE_CODES.get(part) or re.escape(part) for part in parts) + r"(?!\d)")


def _owner_in(path: str | None, pattern: str) -> str:
    match = owner_regex(pattern).match(path or "")
    return normalise_owner(match["owner"]) if match else NO_OWNER


def _day_in(path: str | None, pattern: str) -> date | None:
    for candidate in date_regex(pattern).findall(path or ""):
        with suppress(ValueError):
            return datetime.strptime(candidate, pattern).date()
    return None


def _translate(glob: str) -> str:
    return "".join(
        _WILDCARDS.get(part) or (re.sub(r"^\[!", "[^", part) if len(part) > 1 else re.escape(part))
        for part in _GLOB_PART.findall(glob)
    )


def _compile(regex: str, pattern: str) -> re.Pattern[str]:
    try:
        return re.compile(regex, re.IGNORECASE | re.DOTALL)
    except re.error as error:
        raise UsageError(f"cannot read the pattern {pattern!r}: {error.msg}") from error
