"""Why a file has no delivery: the feeds in whose folders it lies, and what they would make of it."""

from typing import NamedTuple

from sqlalchemy import Connection, select

from dedup_assets import ids
from dedup_assets.feeds import redact_settings
from dedup_assets.feeds.filters import filters_for, first_failed_filter
from dedup_assets.feeds.listing import with_owner_and_day
from dedup_assets.home import Home
from dedup_assets.records import NO_OWNER, PURGED, Item
from dedup_assets.reports.wording import utc_time
from dedup_assets.store import origins
from dedup_assets.store.schema.intake import deliveries


class CoveringFeed(NamedTuple):
    owner: str
    purged: bool
    """It has delivered a file from there, and that has been purged."""
    sentence: str


def covering_feeds(home: Home, connection: Connection, location: str, owner: str | None) -> list[CoveringFeed]:
    """Finds the standing feeds, and those of earlier runs, that would give the file to this owner."""
    stored = origins.load_all(connection)
    feeds = {origin: each.feed for origin, each in stored.items()}
    feeds |= {origins.origin_of(feed): feed for feed in map(redact_settings, home.settings.feeds)}
    covering = []
    for origin, feed in feeds.items():
        folder = feed.location.rstrip("/") + "/"
        if feed.kind != "auto" or not location.startswith(folder):
            continue
        (item,) = with_owner_and_day(feed, [Item(source_id=location.removeprefix(folder), location=location)])
        own = item.owner or NO_OWNER
        revisions = select(deliveries.c.reason).filter_by(item=ids.item_id(feed.name, own, item.source_id))
        if purged := connection.scalar(revisions.order_by(deliveries.c.revision.desc()).limit(1)) == PURGED:
            said = f"What the feed {feed.name} delivered from there has been purged; only other bytes are taken again."
        elif refusal := first_failed_filter(filters_for(feed), item, item.day or home.settings.today()):
            said = f"The feed {feed.name} would skip it: {refusal[1]}"
        elif origin not in stored or (listed_at := stored[origin].listed_at) is None:
            said = f"It lies in the feed {feed.name}, which has not been run yet."
        elif problem := stored[origin].problem:
            said = f"It lies in the feed {feed.name}, whose last listing, at {utc_time(listed_at)}, failed: {problem}"
        else:
            said = f"It lies in the feed {feed.name}, which was last listed at {utc_time(listed_at)}."
        covering.append(CoveringFeed(own, purged, said))
    return [each for each in covering if owner in (None, each.owner)]


def why_unlisted(feeds: list[CoveringFeed]) -> str:
    return " ".join(feed.sentence for feed in feeds[:3]) or "It lies in no feed's folder."
