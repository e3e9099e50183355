"""Fingerprints documents, groups each with its owner's whole history, and finds its parts and containers there.

A batch is fingerprinted while the one before is being written. It is matched in its own turn, so it sees all before it.
"""

from collections.abc import Iterator
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from sqlalchemy import Connection

from dedup_assets.home import Home
from dedup_assets.records import NO_OWNER, DocumentState, Report, Scope
from dedup_assets.stages.boilerplate import mail_queries
from dedup_assets.stages.near_duplicate_groups import queries
from dedup_assets.stages.near_duplicate_groups.inputs import grouping_version, load_grouping_inputs
from dedup_assets.stages.near_duplicate_groups.queries import DocumentToGroup
from dedup_assets.stages.threads import write_behind
from dedup_assets.stages.writers import count_writers, spread
from dedup_assets.store import relations, schema
from dedup_assets.store.sql import bulk

if TYPE_CHECKING:
    from dedup_assets.stages.near_duplicate_groups.search import NeighbourSearch

BATCH, BATCH_CHARACTERS = 4_096, 16_000_000


class _Prepared(NamedTuple):
    batch: list[DocumentToGroup]
    search: "NeighbourSearch | None"


def group_near_duplicates(home: Home, scope: Scope) -> Report:
    def waiting() -> list[int]:
        with home.ledger.read() as connection:
            return queries.awaiting_grouping(connection, grouping_version(home.settings), scope)

    report = spread(home, _group_in_rounds, schema.documents.documents, waiting())
    # A writer that is killed takes with it the list of its next round.
    return report + _group_in_rounds(home, waiting()) if count_writers(home) > 1 else report


def _group_in_rounds(home: Home, waiting: list[int]) -> Report:
    report = Report()
    current = grouping_version(home.settings)
    # The members of a principal that has changed or gone make another round.
    next_round: set[int] = set()

    def save(prepared: _Prepared) -> None:
        next_round.difference_update(each.id for each in prepared.batch)
        next_round.update(_group(home, *prepared, current, report))

    while waiting:
        write_behind(save, _prepare(home, waiting, current), several=len(waiting) > 1)
        waiting = sorted(next_round)
        next_round.clear()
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


def _prepare(home: Home, waiting: list[int], current: str) -> Iterator[_Prepared]:
    for done, ids in enumerate(bulk.batched(waiting, BATCH)):
        home.progress("near_duplicate_groups", done * BATCH, len(waiting))
        with home.ledger.read() as connection:
            documents = _load_ready(connection, ids, current)
        for batch in bulk.batched_by_weight(documents, attrgetter("length"), BATCH, BATCH_CHARACTERS):
            with home.ledger.read() as connection:
                search = _fingerprint(home, connection, batch)
            yield _Prepared(batch, search)


def _group(
    home: Home, prepared: list[DocumentToGroup], search: "NeighbourSearch | None", current: str, report: Report
) -> list[int]:
    """Groups a batch, and returns the members of its principals, which have to be grouped again."""
    if search and len(prepared) > 1:
        with home.ledger.read() as connection:
            search.prepare(connection)
    with home.ledger.write(each.owner for each in prepared) as connection:
        batch = _load_ready(connection, [each.id for each in prepared], current)
        if batch != prepared and list(map(_signed_on, batch)) != list(map(_signed_on, prepared)):
            search = _fingerprint(home, connection, batch)
        ids, matchable = [each.id for each in batch], [each.id for each in batch if _matchable(each)]
        queries.remove_fingerprints(connection, ids)
        joined = _match(connection, search, matchable) if search else {}
        if not home.settings.grouping.enabled:
            relations.forget(connection, ids, [relations.CONTAINS])
        queries.mark_grouped(connection, ids, current)
        report.update(documents=len(batch), fingerprinted=len(matchable) if search else 0, grouped=len(joined))
        return queries.save_groups(connection, batch, joined, keep=matchable)


def _signed_on(document: DocumentToGroup) -> DocumentToGroup:
    """Leaves out what the batch before may have changed, on which no fingerprint depends."""
    return document._replace(grouped=None, principal=None, similarity=None)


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
