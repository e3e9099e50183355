"""Makes a delivery of each member of a mail or an archive, within limits that hold for the outermost file."""

from collections.abc import Collection
from datetime import date

from msgspec.structs import replace
from sqlalchemy import Connection

from dedup_assets import ids
from dedup_assets.feeds.filters import Filter, filters_for, first_failed_filter
from dedup_assets.home import Home
from dedup_assets.records import Item, Outcome
from dedup_assets.settings import FeedSettings, Limits
from dedup_assets.stages.extracted_structure import queries
from dedup_assets.stages.extracted_structure.queries import MemberRecord
from dedup_assets.store import deliveries, tombstones
from dedup_assets.store.deliveries import DeliveryRecord

_INHERITED_FLAGS = ("forced", "baseline", "date_out_of_range")


def unpack(home: Home, connection: Connection, packed: Collection[int]) -> int:
    """Unpacks these deliveries by one level, in the caller's write transaction. Returns how many parts it made."""
    parents = queries.load_packed(connection, packed)
    _keep_purged_out(connection, [each for each in parents if each.revision > 1 and "forced" not in each.flags.split()])
    members = queries.members_of(connection, parents)
    totals = queries.totals(connection, {parent.root or parent.id for parent in parents})
    filters = {origin: _member_filters(home.feed_settings(origin)) for origin in {parent.origin for parent in parents}}
    unpacked, parts = [], []
    for parent in parents:
        held, root = members[parent.content], parent.root or parent.id
        count, size = totals.get(root, (0, 0))
        count, size = count + len(held), size + sum(member.size or 0 for member in held)
        if refusal := _past_limit(home.settings.limits, parent.depth + 1, count, size):
            cause, detail = refusal
            flags = deliveries.with_flags(parent.flags, "unreadable", cause)
            deliveries.assign(connection, [parent.id], unpacked=True, flags=flags, detail=detail)
            continue
        totals[root] = count, size
        parts += [_part(parent, member, filters[parent.origin]) for member in held]
        unpacked.append(parent)
    queries.mark_unpacked(connection, unpacked)
    return _save_parts(connection, parts)


def _save_parts(connection: Connection, parts: list[DeliveryRecord]) -> int:
    """Saves the parts that an earlier unpacking has not made, or made without bytes, as for want of a password."""
    histories = deliveries.histories(connection, {part.item for part in parts})
    made = {each.delivery_id: each for history in histories.values() for each in history}
    new = [part for part in parts if part.delivery_id not in made]
    filled = [
        replace(part, id=earlier.id, current=earlier.current, leaving=earlier.leaving)
        for part in parts
        if (earlier := made.get(part.delivery_id)) and part.content and not earlier.content
    ]
    deliveries.insert(connection, new)
    deliveries.save(connection, filled)
    return len(new) + len(filled)


def _keep_purged_out(connection: Connection, revised: list[DeliveryRecord]) -> None:
    """Puts tombstones in place of purged members: a mailbox that has grown still holds a mail that was purged."""
    members = queries.members_of(connection, revised)
    held = [
        ((ids.digest(parent.item, member.name), member.content), member)
        for parent in revised
        for member in members[parent.content]
    ]
    found = tombstones.recognise(connection, [key for key, _ in held])
    purged = {member: found[key] for key, member in held if key in found}
    tombstones.replace_members(connection, purged)
    tombstones.erase_container_bytes(connection, {member.container for member in purged})
    tombstones.erase_unused(connection, {content for _, content in found})


def _member_filters(feed: FeedSettings) -> list[Filter]:
    """Keeps only `exclude`: `include` chose the container, as `*.eml` does, and says nothing of what is inside."""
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


def _part(parent: DeliveryRecord, member: MemberRecord, filters: list[Filter]) -> DeliveryRecord:
    reason, detail = member.reason, member.detail
    if reason is None:
        named = Item(source_id=member.name, location=f"/{member.name}")
        reason, detail = first_failed_filter(filters, named, date.fromisoformat(parent.day)) or (None, None)
    item = ids.digest(parent.item, member.name)
    return DeliveryRecord(
        delivery_id=ids.delivery_id(item, parent.revision),
        item=item,
        revision=parent.revision,
        feed=parent.feed,
        origin=parent.origin,
        owner=parent.owner,
        source_id=f"{parent.source_id}!/{member.name}",
        location=f"{parent.location}!/{member.name}",
        day=parent.day,
        seen_at=parent.seen_at,
        metadata=parent.metadata,
        flags=" ".join(flag for flag in parent.flags.split() if flag in _INHERITED_FLAGS),
        outcome=Outcome.SKIPPED if reason else Outcome.PENDING,
        reason=reason,
        detail=detail,
        content=member.content,
        source_url=parent.source_url,
        parent=parent.id,
        root=parent.root or parent.id,
        depth=parent.depth + 1,
        current=parent.current,
        leaving=not parent.current,
    )
