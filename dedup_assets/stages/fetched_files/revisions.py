"""Gives deliveries their bytes. An item's revision rises only if they differ from those before."""

from collections.abc import Sequence
from typing import NamedTuple

from sqlalchemy import Connection

from dedup_assets.stages.fetched_files import queries
from dedup_assets.stages.fetched_files.queries import Revision, Unfetched
from dedup_assets.store import deliveries, tombstones
from dedup_assets.store.deliveries import WITHHELD


class Arrival(NamedTuple):
    delivery: Unfetched
    content: int
    validator: str | None = None


def settle(connection: Connection, arrivals: Sequence[Arrival], *, mirror: bool) -> int:
    """Returns how many arrivals were dropped, since they only repeat their item's previous delivery."""
    history = queries.revisions(connection, {each.delivery.item for each in arrivals if each.delivery.revision > 1})
    again = [each for each in arrivals if each.delivery.revision > 1 and "forced" not in each.delivery.flags.split()]
    purged = tombstones.recognise(connection, [(each.delivery.item, each.content) for each in again])
    fetched, folds, replaced, returned = [], [], [], []
    for row, content, validator in arrivals:
        earlier = [each for each in history.get(row.item, ()) if each.revision < row.revision]
        tombstone = purged.get((row.item, content))
        previous = _repeated(earlier, (content, tombstone and tombstone.id))
        if previous:
            folds.append((row, validator, previous.id))
            returned += [] if previous.current else [previous.id]
        else:
            fetched.append((content, validator, row))
            _note(history, Revision(row.id, row.item, row.revision, content, current=True))
        if mirror:
            replaced += _replaced(earlier, previous)

    queries.save_fetched(connection, fetched)
    queries.fold(connection, folds)
    deliveries.describe(connection, {into: (row.location, row.source_url, row.metadata) for row, _, into in folds})
    if forced := [into for row, _, into in folds if "forced" in row.flags.split()]:
        deliveries.force(connection, forced)
    tombstones.erase_unused(connection, {content for _, content in purged})
    deliveries.take_back(connection, returned)
    deliveries.let_go(connection, replaced)
    return len(folds)


def _repeated(earlier: list[Revision], contents: tuple[int, int | None]) -> Revision | None:
    """The previous delivery, if it has these bytes. A withheld one does not hide the one that it failed to replace."""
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
    """The deliveries that a mirror lets go of for an arrival."""
    if repeated and repeated.current:
        # What stands in for a withheld delivery is older than it, and stays.
        return [each.id for each in earlier if each.current and (each.id > repeated.id or each.content is None)]
    # A member of a revision that was let go may still stand in for a broken one.
    return [each.id for each in earlier if (each.current or each.content is not None) and each != repeated]


def _note(history: dict[str, list[Revision]], fetched: Revision) -> None:
    """A later revision of the same item may be in this batch too."""
    if fetched.item in history:
        history[fetched.item] = [fetched if each.id == fetched.id else each for each in history[fetched.item]]
