"""What mirrors hold, what they withhold, and what they have let go."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, func, select, text, update

from dedup_assets.records import Outcome
from dedup_assets.store.deliveries import CONFIRMED, GONE, NOT_FOUND, WITHHELD, let_go
from dedup_assets.store.schema.documents import documents
from dedup_assets.store.schema.intake import contents, deliveries
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.bulk import KEYS, for_keys


class Leaving(NamedTuple):
    """A delivery that a mirror has let go, and whose document has not been looked at since."""

    id: int
    feed: str
    item: str
    document: int | None


class Waiting(NamedTuple):
    """A withheld replacement, or the failed fetch of a missing link."""

    id: int
    delivery_id: str
    item: str
    source_id: str
    reason: str
    content: int


class Version(NamedTuple):
    """One of an item's deliveries that has bytes, with what was read from them."""

    id: int
    item: str
    revision: int
    feed: str
    origin: str
    root: int | None
    outcome: str
    reason: str | None
    detail: str | None
    flags: str
    current: bool
    leaving: bool
    content: int
    document: int | None
    state: str | None
    """Of its document."""
    content_flags: str
    media_type: str | None
    problem: str
    length: int
    members: int
    ready: bool
    """It has been read and unpacked."""


_OF_CONTENT = contents.c.id == deliveries.c.content
_OF_ITEMS = deliveries.c.item.in_(KEYS)
_READY = contents.c.normaliser.is_not(None) & ((contents.c.members == 0) | deliveries.c.unpacked)
_HOLDS = deliveries.c.current & ((deliveries.c.outcome != Outcome.SKIPPED) | deliveries.c.reason.in_(WITHHELD))
_LEAVING = select(*deliveries.c[Leaving._fields]).where(text("leaving"))
_BUSY_FEEDS = select(deliveries.c.feed).where(deliveries.c.outcome == Outcome.PENDING).distinct()
_HELD = select(deliveries.c.document).where(deliveries.c.document.in_(KEYS), deliveries.c.current).distinct()
_HEIRS = select(*deliveries.c["item", "document", "current"]).where(_OF_ITEMS)
_WAITING = select(*deliveries.c[Waiting._fields]).where(deliveries.c.current).order_by(deliveries.c.id)
_VERSIONS = (
    select(
        *deliveries.c[Version._fields[: Version._fields.index("state")]],
        documents.c.state,
        *contents.c["flags", "media_type", "problem", "length", "members"],
        _READY,
    )
    .join_from(deliveries, contents, _OF_CONTENT)
    .outerjoin(documents, documents.c.id == deliveries.c.document)
    .where(_OF_ITEMS)
)
_PARTS = select(*deliveries.c["id", "parent"]).where(deliveries.c.root.in_(KEYS))


def held_items(connection: Connection, feed: str, before: float = math.inf) -> set[str]:
    """The items that a mirror holds, or held when a listing began. Members of mails and archives do not count."""
    statement = select(deliveries.c.item).where(
        deliveries.c.feed == feed, deliveries.c.seen_at < before, deliveries.c.root.is_(None), _HOLDS
    )
    return set(connection.scalars(statement))


def count_unread(connection: Connection, feed: str) -> int:
    """How many of a mirror's items have yet to be fetched or read."""
    statement = (
        select(func.count(deliveries.c.item.distinct()))
        .outerjoin(contents, _OF_CONTENT)
        .where(deliveries.c.outcome == Outcome.PENDING, deliveries.c.feed == feed, deliveries.c.root.is_(None))
        .where(contents.c.normaliser.is_(None))
    )
    return connection.execute(statement).scalar_one()


def versions(connection: Connection, items: Collection[str]) -> dict[str, list[Version]]:
    """By item, earliest first."""
    by_item: dict[str, list[Version]] = {}
    for version in sorted(Version(*row) for row in for_keys(connection, _VERSIONS, items)):
        by_item.setdefault(version.item, []).append(version)
    return by_item


def let_go_of_items(connection: Connection, items: Collection[str], before: float = math.inf) -> None:
    """Earlier revisions go too, since a member of one may stand in for a broken member of the latest."""
    statement = select(deliveries.c.id).where(
        _OF_ITEMS, deliveries.c.seen_at < before, _HOLDS | deliveries.c.content.is_not(None)
    )
    let_go(connection, [delivery for (delivery,) in for_keys(connection, statement, items)])


def missing_links(connection: Connection, feed: str) -> list[Waiting]:
    """Links that answer 404 or 410, and whose earlier delivery the mirror still holds."""
    return _waiting(connection, feed, Outcome.FAILED, (NOT_FOUND, GONE))


def retire_links(connection: Connection, links: Sequence[Waiting]) -> None:
    """Each link's own row stays current, so that later listings ask for it again without adding rows."""
    bulk.update(connection, deliveries, ("outcome", "retry_at"), [(Outcome.SKIPPED, None, link.id) for link in links])
    let_go_of_items(connection, {link.item for link in links})


def withheld(connection: Connection, feed: str) -> list[Waiting]:
    return _waiting(connection, feed, Outcome.SKIPPED, WITHHELD)


def _waiting(connection: Connection, feed: str, outcome: Outcome, reasons: Sequence[str]) -> list[Waiting]:
    statement = _WAITING.filter_by(feed=feed, outcome=outcome).where(deliveries.c.reason.in_(reasons))
    return [Waiting(*row) for row in connection.execute(statement)]


def withhold(connection: Connection, refusals: Mapping[int, tuple[str, str]]) -> None:
    """Skips those of the deliveries that are still pending, each with a reason and a sentence."""
    statement = select(deliveries.c.id).where(deliveries.c.id.in_(KEYS), deliveries.c.outcome == Outcome.PENDING)
    rows = [(Outcome.SKIPPED, *refusals[key], 0, key) for (key,) in for_keys(connection, statement, refusals)]
    bulk.update(connection, deliveries, ("outcome", "reason", "detail", "attempts"), rows)


def hold_again(connection: Connection, ids: Collection[int]) -> None:
    """Undoes the letting go of those of the deliveries whose documents have not been looked at since."""
    statement = update(deliveries).where(deliveries.c.id.in_(KEYS), deliveries.c.leaving)
    for_keys(connection, statement.values(current=True, leaving=False), ids)


def release(connection: Connection, new: Version, earlier: Sequence[Version], *, confirmed: bool) -> None:
    """Makes a withheld delivery pending again, and lets go of those that stood in for it."""
    row = (Outcome.PENDING, CONFIRMED if confirmed else None, None, False, new.id)
    bulk.update(connection, deliveries, ("outcome", "reason", "detail", "unpacked"), [row])
    let_go(connection, [*(each.id for each in earlier), *parts_of(connection, earlier)])


def parts_of(connection: Connection, outer: Sequence[Version]) -> set[int]:
    """The row ids of all that lies inside these deliveries, which may be parts themselves."""
    found = {each.id for each in outer}
    # A part's row is always younger than its parent's.
    for part, parent in sorted(for_keys(connection, _PARTS, {each.root or each.id for each in outer if each.members})):
        if parent in found:
            found.add(part)
    return found - {each.id for each in outer}


def leaving(connection: Connection) -> list[Leaving]:
    return [Leaving(*row) for row in connection.execute(_LEAVING)]


def left_for_good(connection: Connection) -> list[Leaving]:
    """Deliveries that a mirror has let go, once nothing that might replace them is pending."""
    rows = leaving(connection)
    busy = set(connection.scalars(_BUSY_FEEDS)) if rows else set()
    return [row for row in rows if row.feed not in busy]


def still_held(connection: Connection, ids: Collection[int]) -> set[int]:
    return {document for (document,) in for_keys(connection, _HELD, ids)}


def current_documents(connection: Connection, items: Collection[str]) -> dict[str, int]:
    return {row.item: row.document for row in for_keys(connection, _HEIRS, items) if row.current and row.document}


def save_left(connection: Connection, ids: Collection[int]) -> None:
    bulk.update(connection, deliveries, ("leaving",), [(False, each) for each in ids])
