"""Makes a delivery of each member of a mail or an archive, within limits that hold for the outermost file."""

from collections.abc import Collection
from datetime import date
from typing import Any

from sqlalchemy import Connection

from dedup_assets import ids
from dedup_assets.feeds.filters import Filter, filters_for, first_refusal
from dedup_assets.home import Home
from dedup_assets.records import Item, Outcome, Scope
from dedup_assets.settings import FeedSettings, Limits
from dedup_assets.stages.extracted_structure import queries
from dedup_assets.store import deliveries, tombstones
from dedup_assets.store.deliveries import NewDelivery
from dedup_assets.store.sql.bulk import batched

_BATCH = 200


def unpack_pending(home: Home, scope: Scope) -> int:
    """Unpacks one level, and returns the number of deliveries made."""
    with home.ledger.read() as connection:
        packed = queries.packed(connection, scope)
    return unpack(home, packed)


def unpack(home: Home, packed: Collection[int]) -> int:
    made = 0
    for batch in batched(packed, _BATCH):
        with home.ledger.write() as connection:
            made += unpack_within(home, connection, batch)
    return made


def unpack_within(home: Home, connection: Connection, packed: Collection[int]) -> int:
    """Inside the caller's write transaction."""
    parents = queries.parents(connection, packed)
    _keep_purged_out(connection, [each for each in parents if each.revision > 1 and "forced" not in each.flags.split()])
    members = queries.members_of(connection, {parent.content for parent in parents})
    totals = queries.totals(connection, {parent.root or parent.id for parent in parents})
    filters = {origin: _member_filters(home.feed_settings(origin)) for origin in {parent.origin for parent in parents}}
    unpacked, made = [], 0
    for parent in parents:
        held, root = members[parent.content], parent.root or parent.id
        count, size = totals.get(root, (0, 0))
        count, size = count + len(held), size + sum(member.size or 0 for member in held)
        if refusal := _past_limit(home.settings.limits, parent.depth + 1, count, size):
            flags = deliveries.with_flag(deliveries.with_flag(parent.flags, "unreadable"), refusal[0])
            queries.save_refused(connection, parent.id, flags, refusal[1])
            continue
        totals[root] = count, size
        row_ids = deliveries.allocate(connection, len(held))
        parts = [_part(parent, *each, filters[parent.origin]) for each in zip(held, row_ids, strict=True)]
        made += deliveries.add_parts(connection, parts, current=parent.current)
        unpacked.append(parent)
    queries.save_unpacked(connection, unpacked)
    return made


def _keep_purged_out(connection: Connection, revised: list[Any]) -> None:
    """A mailbox that has grown still holds the mail that was purged from it."""
    members = queries.members_of(connection, {parent.content for parent in revised})
    held = [
        ((ids.digest(parent.item, member.name), member.content), member)
        for parent in revised
        for member in members[parent.content]
    ]
    if found := tombstones.recognise(connection, [key for key, _ in held]):
        purged = {(member.container, member.position): found[key] for key, member in held if key in found}
        tombstones.replace_members(connection, purged)


def _member_filters(feed: FeedSettings) -> list[Filter]:
    """`include` chose the container, as `*.eml` does, and says nothing of what is inside."""
    return filters_for(FeedSettings(location="/", exclude=feed.exclude))


def _past_limit(limits: Limits, depth: int, count: int, size: int) -> tuple[str, str] | None:
    if depth > limits.nesting:
        return "nested_too_deep", f"It lies over {limits.nesting} mails or archives deep (limits.nesting)."
    if count > limits.members:
        return "too_many_members", f"The outermost file holds over {limits.members} members (limits.members)."
    if size > limits.unpacked_size:
        most = limits.unpacked_size.human_readable(True)
        return "unpacks_too_large", f"The outermost file unpacks to over {most} (limits.unpacked_size)."
    return None


def _part(parent: Any, member: Any, row_id: int, filters: list[Filter]) -> NewDelivery:
    reason, detail = member.reason, member.detail
    if reason is None:
        named = Item(source_id=member.name, location=f"/{member.name}")
        reason, detail = first_refusal(filters, named, date.fromisoformat(parent.day)) or (None, None)
    return part_of(parent, member.name, row_id, member.content)._replace(
        outcome=Outcome.SKIPPED if reason else Outcome.PENDING, reason=reason, detail=detail
    )


def part_of(parent: Any, name: str, row_id: int, content: int | None) -> NewDelivery:
    """A pending delivery of something inside `parent`, a row of `deliveries`."""
    item = ids.digest(parent.item, name)
    return NewDelivery(
        id=row_id,
        delivery_id=ids.delivery_id(item, parent.revision),
        item=item,
        revision=parent.revision,
        feed=parent.feed,
        origin=parent.origin,
        owner=parent.owner,
        source_id=f"{parent.source_id}!/{name}",
        location=f"{parent.location}!/{name}",
        day=parent.day,
        seen_at=parent.seen_at,
        metadata=parent.metadata,
        flags=" ".join(flag for flag in parent.flags.split() if flag in ("forced", "baseline", "date_out_of_range")),
        outcome=Outcome.PENDING,
        reason=None,
        detail=None,
        content=content,
        source_url=parent.source_url,
        parent=parent.id,
        root=parent.root or parent.id,
        depth=parent.depth + 1,
    )
