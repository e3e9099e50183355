"""Lets go of items that have left a mirror, unless so many have that it may be an outage."""

from collections.abc import Container

from sqlalchemy import Connection

from dedup_assets.errors import FeedError
from dedup_assets.settings import FeedSettings
from dedup_assets.stages.mirrors import queries
from dedup_assets.store.deliveries import GONE


def let_go_of_unlisted(
    connection: Connection, name: str, feed: FeedSettings, listed: Container[str], began: float, *, confirmed: bool
) -> int:
    """Call it after a complete listing. Returns how many items have gone; raises FeedError if too many have."""
    held = queries.held_items(connection, name, before=began)
    gone = {item for item in held if item not in listed}
    if len(gone) > feed.max_retired_share * len(held) and not confirmed:
        raise FeedError(
            f"{name}: {len(gone)} of its {len(held)} items have gone, which is over max_retired_share; "
            "to retire them, run again with --confirm-retirement"
        )
    queries.let_go_of_items(connection, gone, before=began)
    return len(gone)


def let_go_of_dead_links(connection: Connection, name: str, feed: FeedSettings, *, confirmed: bool = False) -> int:
    """Lets go of the links that have been missing for all of `retry_days`, and returns their number.

    Those missing for less count towards `max_retired_share` too, or an outage that spreads would slip through.
    """
    missing = queries.missing_links(connection, name)
    dead = [link for link in missing if link.reason == GONE]
    if not dead or (
        len(missing) > feed.max_retired_share * len(queries.held_items(connection, name)) and not confirmed
    ):
        return 0
    queries.retire_links(connection, dead)
    return len(dead)
