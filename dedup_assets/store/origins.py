"""Feeds as stored: their settings, cursors and last listing."""

import time
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, select

from dedup_assets.ids import digest
from dedup_assets.settings import FeedSettings
from dedup_assets.store import staleness
from dedup_assets.store.ledger import Ledger
from dedup_assets.store.schema.intake import origins
from dedup_assets.store.sql import bulk

_ONE = select(origins).where(origins.c.id == bindparam("origin"))


class StoredFeed(NamedTuple):
    """A feed's stored settings, and how its last listing went."""

    feed: FeedSettings
    listed_at: float | None
    problem: str | None


def origin_of(feed: FeedSettings) -> str:
    return digest(feed.name, feed.location, feed.kind, feed.owner)[:16]


def register(connection: Connection, feed: FeedSettings) -> str | None:
    """Stores a feed's public form. Returns its cursor, which holds only as long as its settings stay the same."""
    origin, settings = origin_of(feed), feed.model_dump_json(exclude_defaults=True)
    stored = connection.execute(_ONE, {"origin": origin}).first()
    if stored and stored.settings == settings:
        return stored.cursor
    # No version covers a feed's locale: the stored settings are the only record of what its invoices were read under.
    if stored and FeedSettings.model_validate_json(stored.settings).locale != feed.locale:
        staleness.invalidate_invoices(connection, origin)
    columns = ("id", "feed", "settings", "cursor")
    bulk.insert(connection, origins, columns, [(origin, feed.name, settings, None)], on_conflict="update")
    return None


def register_in(ledger: Ledger, feed: FeedSettings) -> str | None:
    """Does `register` in a write of its own. Only a change of settings, which may touch any owner, stops the others."""
    with ledger.read() as connection:
        stored = connection.execute(_ONE, {"origin": origin_of(feed)}).first()
    changes = stored is not None and stored.settings != feed.model_dump_json(exclude_defaults=True)
    with ledger.write(None if changes else ()) as connection:
        return register(connection, feed)


def load_settings(connection: Connection, origin: str) -> FeedSettings:
    return FeedSettings.model_validate_json(connection.execute(_ONE, {"origin": origin}).one().settings)


def load_all(connection: Connection) -> dict[str, StoredFeed]:
    return {
        row.id: StoredFeed(FeedSettings.model_validate_json(row.settings), row.listed_at, row.problem)
        for row in connection.execute(select(origins))
    }


def load_cursor(connection: Connection, origin: str) -> str | None:
    return connection.execute(_ONE, {"origin": origin}).one().cursor


def save_cursor(connection: Connection, origin: str, cursor: str | None) -> None:
    bulk.update(connection, origins, ("cursor",), [(cursor, origin)])


def save_listing(connection: Connection, origin: str, problem: str | None) -> None:
    bulk.update(connection, origins, ("listed_at", "problem"), [(time.time(), problem, origin)])
