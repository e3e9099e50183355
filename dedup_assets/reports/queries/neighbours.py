"""Which documents are most like this one, and how alike are these two? Nothing is stored."""

from pathlib import Path

from msgspec import Struct

from dedup_assets.errors import UsageError
from dedup_assets.home import Home
from dedup_assets.records import NO_OWNER
from dedup_assets.reports.explain_pair import Subject, find_subject
from dedup_assets.reports.lookup import read_file, unstored_file
from dedup_assets.stages.near_duplicate_groups import queries
from dedup_assets.stages.near_duplicate_groups.inputs import load_grouping_inputs, unstored_input
from dedup_assets.store import blobs
from dedup_assets.store.views import document_rows
from dedup_assets.text.similarity.thresholds import GroupingInput
from dedup_assets.workers import Failure


class Neighbour(Struct, frozen=True):
    document_id: str
    similarity: float
    source_id: str
    """That of its first delivery."""


def neighbours(home: Home, subject: Subject, owner: str | None, limit: int, feed: str = "") -> list[Neighbour]:
    """Returns the live documents of the subject's owner that are most like it, the nearest first."""
    from dedup_assets.stages.near_duplicate_groups.search import NeighbourSearch

    if limit < 1:
        raise UsageError("the limit must be 1 or more")
    if not home.settings.grouping.enabled:
        raise UsageError("neighbours are found by fingerprints, and none are made with grouping.enabled = false")
    document, compared = _compared(home, subject, owner, feed)
    if compared.owner == NO_OWNER:
        return []
    with home.ledger.read() as connection:
        nearest = NeighbourSearch(home, [compared]).neighbours(connection, limit, document)
        rows = document_rows(connection, dict(nearest))
    return [Neighbour(rows[key].document_id, alike, rows[key].source_id) for key, alike in nearest]


def similarity(home: Home, first: Subject, second: Subject, owner: str | None, feed: str = "") -> float:
    """Returns how alike any two documents or files are, from 0 to 1, by the measure that groups use."""
    from dedup_assets.text.similarity import groups

    compared = [_compared(home, each, owner, feed)[1] for each in (first, second)]
    return groups.similarity(*groups.shingle_documents(range(2), compared))


def _compared(home: Home, subject: Subject, owner: str | None, feed: str) -> tuple[int | None, GroupingInput]:
    """Returns the row id of the subject's document, if it has one, and what it is compared on."""
    with home.ledger.read() as connection:
        found = find_subject(home, connection, subject, owner)
        if not isinstance(found, bytes):
            if not (rows := queries.load(connection, [found.document])):
                raise UsageError(f"{found.location} is no document, since it is {found.outcome}")
            return found.document, load_grouping_inputs(connection, rows)[0]
    owner = "default" if owner is None else owner
    result = read_file(home, unstored_file(home, found, owner))
    if isinstance(result, Failure):
        raise UsageError(f"{subject if isinstance(subject, Path) else 'the file'} cannot be read: {result.detail}")
    structure, text = result
    with home.ledger.read() as connection:
        return None, unstored_input(connection, owner, structure, blobs.unpack_text(text.packed), feed)
