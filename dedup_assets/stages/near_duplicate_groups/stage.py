"""Fingerprints documents, groups each with its owner's whole history, and finds its parts and containers there.

A batch is fingerprinted outside the ledger's write lock, and matched and stored inside it, so it sees all before it.
"""

from operator import attrgetter
from typing import TYPE_CHECKING

from sqlalchemy import Connection

from dedup_assets.home import Home
from dedup_assets.records import NO_OWNER, DocumentState, Report, Scope
from dedup_assets.stages.boilerplate import mail_queries
from dedup_assets.stages.near_duplicate_groups import queries
from dedup_assets.stages.near_duplicate_groups.inputs import grouping_version, load_grouping_inputs
from dedup_assets.stages.near_duplicate_groups.queries import DocumentToGroup
from dedup_assets.store import relations
from dedup_assets.store.sql import bulk

if TYPE_CHECKING:
    from dedup_assets.stages.near_duplicate_groups.search import NeighbourSearch

BATCH, BATCH_CHARACTERS = 4_096, 16_000_000


def group_near_duplicates(home: Home, scope: Scope) -> Report:
    report = Report()
    current = grouping_version(home.settings)
    with home.ledger.read() as connection:
        waiting = queries.awaiting_grouping(connection, current, scope)
    # The members of a principal that has changed or gone make another round.
    while waiting:
        next_round: set[int] = set()
        for done, ids in enumerate(bulk.batched(waiting, BATCH)):
            home.progress("near_duplicate_groups", done * BATCH, len(waiting))
            with home.ledger.read() as connection:
                documents = _load_ready(connection, ids, current)
            for batch in bulk.batched_by_weight(documents, attrgetter("length"), BATCH, BATCH_CHARACTERS):
                next_round.difference_update(each.id for each in batch)
                next_round.update(_group(home, batch, current, report))
        waiting = sorted(next_round)
    return report


def warm_up() -> None:
    """Loads numba and the kernels, which takes half a second."""
    from dedup_assets.text.similarity import groups

    groups.warm_up()


def _load_ready(connection: Connection, ids: list[int], current: str) -> list[DocumentToGroup]:
    """Leaves out those that another run has grouped meanwhile, and those that `boilerplate` has yet to see."""
    found = queries.load(connection, set(ids) - {each.id for each in mail_queries.outdated(connection, ids)})
    return [each for each in found if each.grouped != current and (each.source is not None or not _matchable(each))]


def _matchable(document: DocumentToGroup) -> bool:
    return document.state == DocumentState.LIVE and document.owner != NO_OWNER


def _group(home: Home, batch: list[DocumentToGroup], current: str, report: Report) -> list[int]:
    """Groups a batch, and returns the members of its principals, which have to be grouped again."""
    with home.ledger.read() as connection:
        search = _fingerprint(home, connection, batch)
        if search and len(batch) > 1:
            search.prepare(connection)
    with home.ledger.write(each.owner for each in batch) as connection:
        if (now := _load_ready(connection, [each.id for each in batch], current)) != batch:
            batch, search = now, _fingerprint(home, connection, now)
        ids, matchable = [each.id for each in batch], [each.id for each in batch if _matchable(each)]
        queries.remove_fingerprints(connection, ids)
        joined = _match(connection, search, matchable) if search else {}
        if not home.settings.grouping.enabled:
            relations.forget(connection, ids, [relations.CONTAINS])
        queries.mark_grouped(connection, ids, current)
        report.update(documents=len(batch), fingerprinted=len(matchable) if search else 0, grouped=len(joined))
        return queries.save_groups(connection, batch, joined, keep=matchable)


def _fingerprint(home: Home, connection: Connection, batch: list[DocumentToGroup]) -> "NeighbourSearch | None":
    documents = [each for each in batch if _matchable(each)]
    if not documents or not home.settings.grouping.enabled:
        return None
    from dedup_assets.stages.near_duplicate_groups.search import NeighbourSearch

    return NeighbourSearch(home, load_grouping_inputs(connection, documents))


def _match(connection: Connection, search: "NeighbourSearch", ids: list[int]) -> dict[int, tuple[int, float]]:
    """Returns the principal and similarity of each document that joins a group. Relates and indexes the batch."""
    memberships = search.group(connection, ids)
    search.relate(connection, ids)
    search.add_to_index(connection, ids)
    return {key: (each.principal, each.similarity) for key, each in memberships.items()}
