"""What mirrors hold, and what they have let go."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, select, text

from dedup_assets.records import Outcome
from dedup_assets.store import bulk
from dedup_assets.store.bulk import KEYS, for_keys
from dedup_assets.store.schema.intake import deliveries

_LEAVING = select(*deliveries.c["id", "feed", "item", "document"]).where(text("leaving"))
_BUSY_FEEDS = select(deliveries.c.feed).where(deliveries.c.outcome == Outcome.PENDING).distinct()
_HELD = select(deliveries.c.document).where(deliveries.c.document.in_(KEYS), deliveries.c.current).distinct()
_HEIRS = select(*deliveries.c["item", "document", "current"]).where(deliveries.c.item.in_(KEYS))


def leaving(connection: Connection) -> list[Any]:
    """Deliveries that a mirror has let go, once nothing that might replace them is pending."""
    rows = connection.execute(_LEAVING).all()
    busy = set(connection.scalars(_BUSY_FEEDS)) if rows else set()
    return [row for row in rows if row.feed not in busy]


def still_held(connection: Connection, ids: Collection[int]) -> set[int]:
    return {document for (document,) in for_keys(connection, _HELD, ids)}


def current_documents(connection: Connection, items: Collection[str]) -> dict[str, int]:
    return {row.item: row.document for row in for_keys(connection, _HEIRS, items) if row.current and row.document}


def save_left(connection: Connection, ids: Collection[int]) -> None:
    bulk.update(connection, deliveries, ("leaving",), [(False, each) for each in ids])
