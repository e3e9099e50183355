"""Why a file has no delivery: the feeds in whose folders it lies, and what they would make of it."""

from datetime import UTC, datetime

from msgspec import Struct
from sqlalchemy import Connection

from dedup_assets import ids
from dedup_assets.feeds import public_form
from dedup_assets.feeds.filters import filters_for, first_refusal
from dedup_assets.feeds.listing import listed
from dedup_assets.home import Home
from dedup_assets.records import NO_OWNER, Item
from dedup_assets.reports.queries import finding
from dedup_assets.store import origins


class Cover(Struct):
    feed: str
    owner: str
    refusal: str | None
    listed_at: float | None
    problem: str | None
    purged: bool
    """It has delivered a file from there, and that has been purged."""


def covering_feeds(home: Home, connection: Connection, location: str, owner: str | None) -> list[Cover]:
    """Standing feeds, and those of earlier runs, that would give the file to this owner."""
    stored = origins.load_all(connection)
    feeds = {origin: each.feed for origin, each in stored.items()}
    feeds |= {origins.origin_of(feed): feed for feed in map(public_form, home.settings.feeds)}
    covers = []
    for origin, feed in feeds.items():
        folder = feed.location.rstrip("/") + "/"
        if feed.kind != "auto" or not location.startswith(folder):
            continue
        (item,) = listed(feed, [Item(source_id=location.removeprefix(folder), location=location)])
        refusal = first_refusal(filters_for(feed), item, item.day or home.settings.today())
        listed_at, problem = (stored[origin].listed_at, stored[origin].problem) if origin in stored else (None, None)
        own = item.owner or NO_OWNER
        purged = finding.was_purged(connection, ids.item_id(feed.name, own, item.source_id))
        covers.append(Cover(feed.name, own, refusal[1] if refusal else None, listed_at, problem, purged))
    return [cover for cover in covers if owner in (None, cover.owner)]


def why_unlisted(covers: list[Cover]) -> str:
    return " ".join(map(_sentence, covers[:3])) or "It lies in no feed's folder."


def _sentence(cover: Cover) -> str:
    if cover.purged:
        return f"What the feed {cover.feed} delivered from there has been purged; only other bytes are taken again."
    if cover.refusal:
        return f"The feed {cover.feed} would skip it: {cover.refusal}"
    if cover.listed_at is None:
        return f"It lies in the feed {cover.feed}, which has not been run yet."
    when = f"{datetime.fromtimestamp(cover.listed_at, UTC):%Y-%m-%d %H:%M} UTC"
    if cover.problem:
        return f"It lies in the feed {cover.feed}, whose last listing, at {when}, failed: {cover.problem}"
    return f"It lies in the feed {cover.feed}, which was last listed at {when}."
