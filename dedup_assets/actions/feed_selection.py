"""Makes the feeds that a command names, and tests a feed without storing anything."""

from collections.abc import Mapping, Sequence
from contextlib import ExitStack, closing
from datetime import date
from itertools import islice
from pathlib import Path

from msgspec import Struct

from dedup_assets import feeds
from dedup_assets.errors import DedupError, UsageError
from dedup_assets.feeds.filters import filters_for, first_failed_filter
from dedup_assets.feeds.folder.disk import location_of_path
from dedup_assets.feeds.listing import with_owner_and_day
from dedup_assets.feeds.locations import LocationKind, location_kind
from dedup_assets.settings import FeedSettings, Settings, normalise_owner


class PreviewedItem(Struct):
    source_id: str
    owner: str | None
    day: date | None
    skipped: str | None
    """Why a run would skip it."""


class FeedTestResult(Struct):
    feed: str
    items: list[PreviewedItem] = []
    problem: str | None = None


def standing_feeds(settings: Settings, names: Sequence[str] = ()) -> list[FeedSettings]:
    """Returns the feeds in the settings that have these names, or all."""
    known = {feed.name: feed for feed in settings.feeds}
    if unknown := [name for name in names if name not in known]:
        others = f"the settings have {', '.join(map(feeds.redact, known))}" if known else "the settings have none"
        raise UsageError(f"there is no standing feed {feeds.redact(unknown[0])!r}: {others}")
    return [known[name] for name in dict.fromkeys(names) or known]


def given_feeds(
    settings: Settings, sources: Mapping[str, Sequence[str]], name: str | None, owner: str | None
) -> list[FeedSettings]:
    """Makes a feed for each source of each kind. Under a standing feed's name it takes that one's settings."""
    if owner is not None and not owner.strip():
        raise UsageError("--owner is empty")
    given = [(source_location(each), kind) for kind, named in sources.items() for each in named]
    if any("" in named for named in sources.values()):
        raise UsageError("a SOURCE or manifest is empty: name a folder, file or link")
    standing = {feed.name: feed for feed in settings.feeds}
    made = [FeedSettings(name=name or "", location=each, kind=kind).resolved(Path()) for each, kind in given]
    # A standing feed without a name is named by its location, just as these are.
    made = [_with_settings_of(standing[feed.name], feed) if feed.name in standing else feed for feed in made]
    if owner is not None:
        made = [feed.model_copy(update={"owner": normalise_owner(owner), "owner_pattern": None}) for feed in made]
    return list({(feed.location, feed.kind): feed for feed in made}.values())


def source_location(source: str) -> str:
    return source if "://" in source else location_of_path(str(Path(source).expanduser().resolve()))


def _with_settings_of(standing: FeedSettings, given: FeedSettings) -> FeedSettings:
    is_same = standing.kind == "dataset" or (standing.kind == "sitemap" and standing.location == given.location)
    kind = standing.kind if is_same and given.kind == "auto" else given.kind
    changed: dict[str, object] = {"location": given.location, "kind": kind, "mode": "inbox"}
    if (standing.kind, _server(standing.location)) != (kind, _server(given.location)):
        # Options belong to one kind of feed, and credentials to one server.
        changed |= {"options": {}, "headers_env": {}}
    return standing.model_copy(update=changed)


def _server(location: str) -> list[str]:
    return [] if location_kind(location) is LocationKind.DISK else location.split("/")[:3]


def require_listable(settings: Settings, feed: FeedSettings) -> None:
    """Raises UsageError if a source that the caller has just named cannot be listed at all.

    A remote table or sitemap is left to the run: trying it means downloading it, and a link may work only once.
    """
    if feed.kind in ("manifest", "dataset", "sitemap") and location_kind(feed.location) is not LocationKind.DISK:
        require_valid(settings, feed)
    elif problem := preview_feed(settings, feed, 1, fetch=False).problem:
        raise UsageError(problem)


def require_valid(settings: Settings, feed: FeedSettings) -> None:
    feeds.open_feed(feed, settings).close()


def preview_feed(settings: Settings, feed: FeedSettings, count: int, *, fetch: bool = True) -> FeedTestResult:
    """Lists the first items, and starts to fetch one of them: a feed may be listed and still refuse its files."""
    result, filters = FeedTestResult(feeds.redact(feed.name)), filters_for(feed)
    try:
        with ExitStack() as stack:
            opened = stack.enter_context(closing(feeds.open_feed(feed, settings)))
            items = list(islice(with_owner_and_day(feed, opened.items(feeds.Cursor())), count))
            skips = [item.skip or first_failed_filter(filters, item, item.day or settings.today()) for item in items]
            result.items = [
                PreviewedItem(feeds.redact(item.source_id), item.owner or None, item.day, skip[1] if skip else None)
                for item, skip in zip(items, skips, strict=True)
            ]
            wanted = [item for item, skip in zip(items, skips, strict=True) if not skip and item.data is None]
            if fetch and wanted and (download := opened.fetch(wanted[0], None)):
                stack.callback(getattr(download.chunks, "close", lambda: None))
                next(iter(download.chunks), None)
    except Exception as error:  # a user's own feed may raise anything
        line = str(error) if isinstance(error, DedupError) else f"{type(error).__name__}: {error}"
        result.problem = feeds.redact_text(line)
    return result
