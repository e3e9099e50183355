"""Chooses the class that serves a feed's settings. Each is imported only when it is needed."""

from collections.abc import Iterable

from dedup_assets.errors import UsageError
from dedup_assets.feeds import given
from dedup_assets.feeds.base import Feed
from dedup_assets.feeds.credentials import redact_settings
from dedup_assets.feeds.listing import date_regex, owner_regex
from dedup_assets.feeds.locations import LocationKind, location_kind
from dedup_assets.feeds.redacting import RedactingFeed
from dedup_assets.plugins import load_plugin
from dedup_assets.records import Item
from dedup_assets.settings import FeedSettings, Settings

_BY_KIND = {
    "manifest": "dedup_assets.feeds.manifest.feed:ManifestFeed",
    "dataset": "dedup_assets.feeds.dataset.feed:DatasetFeed",
    "sitemap": "dedup_assets.feeds.sitemap.feed:SitemapFeed",
}
_BY_PLACE = {
    LocationKind.DISK: "dedup_assets.feeds.folder.feed:FolderFeed",
    LocationKind.WEB: "dedup_assets.feeds.web.feed:LinkFeed",
    LocationKind.BUCKET: "dedup_assets.feeds.bucket:BucketFeed",
    LocationKind.MAILBOX: "dedup_assets.feeds.mailbox.feed:MailboxFeed",
}


def open_feed(feed: FeedSettings, settings: Settings) -> Feed:
    """Makes the feed and checks its settings, without reaching for its source.

    A feed in its public form gets its credentials back if `settings.feeds` has the original.
    """
    feed = next((real for real in settings.feeds if redact_settings(real) == feed), feed)
    if feed.kind not in ("auto", *_BY_KIND) and ":" not in feed.kind:
        raise UsageError(f"{feed.kind!r} is no kind of feed: use auto, {', '.join(_BY_KIND)} or package.module:Class")
    if feed.owner_pattern:
        owner_regex(feed.owner_pattern)
    if feed.date_pattern:
        date_regex(feed.date_pattern)
    built_in = {"auto": _BY_PLACE[location_kind(feed.location)], **_BY_KIND}
    opened: Feed = load_plugin(built_in.get(feed.kind, feed.kind))(feed, settings)
    # These redact their items themselves.
    return opened if feed.kind in ("auto", "manifest", "dataset", given.KIND) else RedactingFeed(opened)


def fetch_threads(feed: Feed, items: Iterable[Item]) -> int:
    """Returns the number of threads worth using to fetch these items. Local files gain nothing from more than one."""
    remote = any(item.data is None and location_kind(item.location) is not LocationKind.DISK for item in items)
    return feed.concurrency if remote else 1
