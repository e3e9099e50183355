"""The filters that a listed item has to pass. The trace of a day is made from this same list."""

import re
from collections.abc import Callable, Iterable
from datetime import date
from typing import NamedTuple
from unicodedata import normalize

from dedup_assets.feeds.listing import glob_regex
from dedup_assets.feeds.locations import LocationKind, PathFinder, location_kind, path_finder
from dedup_assets.records import Item
from dedup_assets.settings import FeedSettings


class Filter(NamedTuple):
    name: str
    """Stored as the reason of a delivery that does not pass."""
    passes: Callable[[Item, date], bool]
    why: str


class IgnoredFiles(NamedTuple):
    """Files that programs leave beside documents, known by a regular expression over their lower-case names."""

    name: str
    why: str
    regex: str


IGNORED_FILES = (
    IgnoredFiles(
        "lock_file", "An office program's lock file, not the document itself.", r"(~\$|\.~lock\.).*|.*\.laccdb"
    ),
    IgnoredFiles(
        "partial_download",
        "A file that is still being transferred; it is taken under its final name.",
        # A bare `scan1.tmp` may be all that a scanner ever writes, so it is taken.
        r".*\.(part|partial|filepart|crdownload|opdownload|download|[a-z]{3,4}\.tmp)|(?=[~.]).*\.tmp",
    ),
    IgnoredFiles(
        "sync_stub",
        "A sync program's pointer to a file in the cloud, without its content.",
        r".*\.(gdoc|gsheet|gslides|gdraw|gform|gmap|gsite|icloud|cloudf|nextcloud)",
    ),
    IgnoredFiles(
        "system_file",
        "A file that the operating system keeps for itself.",
        r"\._.*|(?=\.).*(\.ds_store|\.gitkeep|thumbs\.db|desktop\.ini)|(eh)?thumbs\.db|desktop\.ini|.*:zone\.identifier",
    ),
)


def filters_for(feed: FeedSettings) -> list[Filter]:
    """Returns a feed's filters in the order that they run. An item without a file name passes all that go by name."""
    path_of = path_finder(feed)
    filters = [_clutter_filter(clutter, path_of) for clutter in IGNORED_FILES]
    if feed.include:
        filters.append(_glob_filter("include", feed.include, path_of, keep=True))
    if feed.exclude:
        filters.append(_glob_filter("exclude", feed.exclude, path_of, keep=False))
    if since := feed.since:
        filters.append(Filter("since", lambda item, day: day >= since, f"Its day is before {since}."))
    if until := feed.until:
        filters.append(Filter("until", lambda item, day: day <= until, f"Its day is after {until}."))
    return filters


def first_failed_filter(filters: Iterable[Filter], item: Item, day: date) -> tuple[str, str] | None:
    """Returns the name and the explanation of the first filter that stops the item."""
    return next(((each.name, each.why) for each in filters if not each.passes(item, day)), None)


def _clutter_filter(clutter: IgnoredFiles, path_of: PathFinder) -> Filter:
    regex = re.compile(clutter.regex, re.DOTALL)

    def passes(item: Item, day: date) -> bool:
        name = item.location.rpartition("/")[2].lower()
        # The end of a link says little about what it serves.
        return not regex.fullmatch(name) or path_of(item) is None or location_kind(item.location) is LocationKind.WEB

    return Filter(clutter.name, passes, clutter.why)


def _glob_filter(name: str, patterns: tuple[str, ...], path_of: PathFinder, *, keep: bool) -> Filter:
    # macOS writes an accent apart from its letter, and keyboards write them as one.
    regex = glob_regex(normalize("NFC", pattern) for pattern in patterns)

    def passes(item: Item, day: date) -> bool:
        path = path_of(item)
        return path is None or bool(regex.match(normalize("NFC", path))) == keep

    return Filter(name, passes, f"Its path matches {'none' if keep else 'one'} of {name} = {list(patterns)}.")
