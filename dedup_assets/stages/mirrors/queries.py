"""Queries on what mirrors hold, what they withhold, and what has left them."""

import math
from collections.abc import Collection, Sequence
from operator import attrgetter

from sqlalchemy import Connection, func, select, text
from toolz import groupby

from dedup_assets.records import Outcome, Scope
from dedup_assets.store.deliveries import BY_ITEM, GONE, NOT_FOUND, WITHHELD, Revision, assign, load, mark_leaving
from dedup_assets.store.schema.documents import documents
from dedup_assets.store.schema.intake import contents, deliveries
from dedup_assets.store.sql.bulk import KEYS, for_keys, scalars_for_keys
from dedup_assets.store.sql.scope import owned


class ReadRevision(Revision):
    """A delivery that has bytes, with what was read from them."""

    document_state: str | None = None
    content_flags: str = ""
    media_type: str | None = None
    problem: str = ""
    length: int = 0
    members: int = 0
    ready: bool = False
    """It has been read and unpacked."""


_OF_CONTENT = contents.c.id == deliveries.c.content
_PENDING = deliveries.c.outcome == Outcome.PENDING
_IN_AN_IDLE_FEED = deliveries.c.feed.not_in(select(deliveries.c.feed).where(_PENDING).distinct().correlate(None))
_LEAVING = text("leaving")
_HOLDS = deliveries.c.current & ((deliveries.c.outcome != Outcome.SKIPPED) | deliveries.c.reason.in_(WITHHELD))
_READ_REVISIONS = (
    select(
        *deliveries.c[Revision.__struct_fields__],
        documents.c.state,
        *contents.c["flags", "media_type", "problem", "length", "members"],
        contents.c.normaliser.is_not(None) & ((contents.c.members == 0) | deliveries.c.unpacked),
    )
    .join_from(deliveries, contents, _OF_CONTENT)
    .outerjoin(documents, documents.c.id == deliveries.c.document)
    .where(BY_ITEM)
    .order_by(deliveries.c.id)
)
_HELD = select(deliveries.c.document).where(deliveries.c.document.in_(KEYS), deliveries.c.current).distinct()
_PARTS = select(*deliveries.c["id", "parent"]).where(deliveries.c.root.in_(KEYS))


def held_items(connection: Connection, feed: str, before: float = math.inf) -> set[str]:
    """Finds the items that a mirror holds, or held when a listing began. Members of mails and archives do not count."""
    statement = select(deliveries.c.item).filter_by(feed=feed, root=None).where(deliveries.c.seen_at < before, _HOLDS)
    return set(connection.scalars(statement))


def items_of_shards(connection: Connection, feed: str, shards: Collection[str]) -> set[str]:
    """Finds the items that a mirror holds at `shard#id`, for these locations of shards."""
    if not shards:
        return set()
    held = connection.execute(select(*deliveries.c["item", "location"]).filter_by(feed=feed, root=None).where(_HOLDS))
    return {item for item, location in held if location.rpartition("#")[0] in shards}


def count_unread(connection: Connection, feed: str) -> int:
    """Counts the items of a mirror that have yet to be fetched or read."""
    statement = select(func.count(deliveries.c.item.distinct())).filter_by(feed=feed, root=None).where(_PENDING)
    return connection.scalar(statement.outerjoin(contents, _OF_CONTENT).where(contents.c.normaliser.is_(None))) or 0


def read_revisions(connection: Connection, items: Collection[str]) -> dict[str, list[ReadRevision]]:
    """Reads each item's deliveries that have bytes, earliest first."""
    return groupby(attrgetter("item"), (ReadRevision(*row) for row in for_keys(connection, _READ_REVISIONS, items)))


def remove_items(connection: Connection, items: Collection[str], before: float = math.inf) -> None:
    """Marks all revisions of these items as leaving: a member of an earlier one may stand in for a broken one."""
    fetched_or_held = _HOLDS | deliveries.c.content.is_not(None)
    statement = select(deliveries.c.id).where(BY_ITEM, deliveries.c.seen_at < before, fetched_or_held)
    mark_leaving(connection, scalars_for_keys(connection, statement, items))


def missing_links(connection: Connection, feed: str) -> list[Revision]:
    """Finds the links that answer 404 or 410, and whose earlier delivery the mirror still holds."""
    return _current(connection, feed, Outcome.FAILED, (NOT_FOUND, GONE))


def withheld(connection: Connection, feed: str) -> list[Revision]:
    return _current(connection, feed, Outcome.SKIPPED, WITHHELD)


def _current(connection: Connection, feed: str, outcome: Outcome, reasons: Sequence[str]) -> list[Revision]:
    waiting = deliveries.c.outcome == outcome, deliveries.c.reason.in_(reasons)
    return load(connection, Revision, deliveries.c.feed == feed, deliveries.c.current, *waiting)


def withhold(connection: Connection, ids: Collection[int], reason: str, detail: str) -> None:
    """Skips those of the deliveries that are still pending."""
    assign(connection, ids, _PENDING, outcome=Outcome.SKIPPED, reason=reason, detail=detail, attempts=0)


def cancel_leaving(connection: Connection, ids: Collection[int]) -> None:
    """Makes those of the deliveries current again whose documents have not been looked at since they left."""
    assign(connection, ids, deliveries.c.leaving, current=True, leaving=False)


def parts_of(connection: Connection, outer: Sequence[ReadRevision]) -> set[int]:
    """Finds the row ids of all that lies inside these deliveries, which may be parts themselves."""
    found = {each.id for each in outer}
    # A part's row is always younger than its parent's.
    for part, parent in sorted(for_keys(connection, _PARTS, {each.root or each.id for each in outer if each.members})):
        if parent in found:
            found.add(part)
    return found - {each.id for each in outer}


def leaving_items(connection: Connection, scope: Scope) -> set[str]:
    return set(connection.scalars(select(deliveries.c.item).where(_LEAVING, owned(deliveries, scope))))


def left_for_good(connection: Connection) -> list[Revision]:
    """Finds the deliveries that are leaving a mirror in which nothing that might replace them is pending."""
    return load(connection, Revision, _LEAVING, _IN_AN_IDLE_FEED)


def still_held(connection: Connection, document_rows: Collection[int]) -> set[int]:
    """Finds those of the documents that have a current delivery."""
    return scalars_for_keys(connection, _HELD, document_rows)
