"""What a location says: the kind of place that it names, and the path within its feed."""

import re
from collections.abc import Callable
from enum import Enum, auto
from urllib.parse import unquote

from dedup_assets.feeds.credentials import redact
from dedup_assets.records import Item
from dedup_assets.settings import FeedSettings

_SCHEME = re.compile(r"([A-Za-z][A-Za-z0-9+.-]{1,30})://")
_LINK_PATH = re.compile(r"[^/]*//[^/?#]*/?([^?#]*)")

PathFinder = Callable[[Item], str | None]


class LocationKind(Enum):
    DISK = auto()
    WEB = auto()
    BUCKET = auto()
    MAILBOX = auto()


_PLACES = {"": LocationKind.DISK, "file": LocationKind.DISK, "http": LocationKind.WEB, "https": LocationKind.WEB}
_PLACES |= {"imap": LocationKind.MAILBOX, "imaps": LocationKind.MAILBOX}


def scheme_of(location: str) -> str:
    match = _SCHEME.match(location)
    return match[1].lower() if match else ""


def location_kind(location: str) -> LocationKind:
    return _PLACES.get(scheme_of(location), LocationKind.BUCKET)


def path_finder(feed: FeedSettings) -> PathFinder:
    """Returns a function that gives the path which patterns and filters go by; None for a mail or an inline text.

    It uses only what the ledger keeps of an item, so that a day can be replayed.
    """
    # A data set applies them to its shards, and its rows have no paths.
    if feed.kind == "dataset" or (feed.kind == "auto" and location_kind(feed.location) is LocationKind.MAILBOX):
        return lambda item: None
    public = redact(feed.location)
    folder = public.partition("?")[0].rpartition("/")[0] + "/"

    def path_of(item: Item) -> str | None:
        location = item.location
        if location.startswith(f"{public}#"):
            return None
        if location_kind(location) is LocationKind.WEB:
            return unquote(_LINK_PATH.findall(location)[0])
        return location.removeprefix(folder)

    by_location = feed.kind in ("manifest", "sitemap") or (
        feed.kind == "auto" and location_kind(feed.location) is LocationKind.WEB
    )
    return path_of if by_location else lambda item: item.source_id
