"""Gives deliveries their bytes. An item's revision rises only if they differ from those before."""

from collections.abc import Sequence

from sqlalchemy import Connection

from dedup_assets.records import Outcome
from dedup_assets.stages.fetched_files import queries
from dedup_assets.store import deliveries, tombstones
from dedup_assets.store.deliveries import CONFIRMED, WITHHELD, DeliveryRecord, Revision


def save_revisions(connection: Connection, arrivals: Sequence[DeliveryRecord], *, mirror: bool) -> int:
    """Saves deliveries, earliest first, whose `content` has just been set on their records.

    One that only repeats its item's previous delivery is merged into that. Returns how many were.
    """
    revised = [row for row in arrivals if row.revision > 1]
    histories = deliveries.histories(connection, {row.item for row in revised})
    unforced = [(row.item, row.content) for row in revised if "forced" not in row.flags.split()]
    purged = tombstones.recognise(connection, unforced)
    kept: dict[int, Revision] = {}
    repeats, replaced, returned = [], [], []
    for row in arrivals:
        # An earlier revision of the same item may be in this batch too.
        earlier = [kept.get(each.id, each) for each in histories.get(row.item, ()) if each.revision < row.revision]
        tombstone = purged.get((row.item, row.content))
        previous = _repeated(earlier, (row.content, tombstone.content if tombstone else None))
        if previous:
            repeats.append((row, previous.id))
            returned += [] if previous.current else [previous.id]
        else:
            row.outcome, row.detail, row.retry_at = Outcome.PENDING, None, None
            row.reason = CONFIRMED if row.reason == CONFIRMED else None
            kept[row.id] = row
        if mirror:
            replaced += _replaced(earlier, previous)

    deliveries.save(connection, list(kept.values()), "outcome", "reason", "detail", "retry_at", "content", "validator")
    queries.merge_into_previous(connection, repeats)
    deliveries.update_metadata(
        connection, {into: (row.location, row.source_url, row.metadata) for row, into in repeats}
    )
    deliveries.force(connection, [into for row, into in repeats if "forced" in row.flags.split()])
    tombstones.erase_unused(connection, {content for _, content in purged})
    deliveries.mark_current(connection, returned)
    deliveries.mark_leaving(connection, replaced)
    return len(repeats)


def _repeated(earlier: list[Revision], contents: tuple[int | None, ...]) -> Revision | None:
    """Finds the previous delivery, if it has these bytes. A withheld one does not hide the one before it."""
    for each in reversed(earlier):
        withheld = each.reason in WITHHELD
        if each.content is None or (withheld and not each.current):
            continue
        if each.content in contents:
            return each
        if not withheld:
            break
    return None


def _replaced(earlier: list[Revision], repeated: Revision | None) -> list[int]:
    """Chooses the deliveries that leave a mirror for an arrival."""
    if repeated and repeated.current:
        # What stands in for a withheld delivery is older than it, and stays.
        return [each.id for each in earlier if each.current and (each.id > repeated.id or each.content is None)]
    # A member of a revision that has left may still stand in for a broken one.
    return [each.id for each in earlier if (each.current or each.content is not None) and each != repeated]
