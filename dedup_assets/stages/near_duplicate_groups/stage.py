"""The `near_duplicate_groups` stage: fingerprints documents, and groups each with its owner's whole history.

A batch is signed outside the ledger's write lock, and matched and stored inside it, so it sees all before it.
"""

from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from sqlalchemy import Connection

from dedup_assets.home import Home
from dedup_assets.records import NO_OWNER, Report, Scope, State
from dedup_assets.stages.near_duplicate_groups import fingerprints, queries
from dedup_assets.stages.near_duplicate_groups.queries import Document
from dedup_assets.stages.near_duplicate_groups.subjects import load_subjects, version
from dedup_assets.store.sql import bulk
from dedup_assets.text.subject import Subject

if TYPE_CHECKING:
    from dedup_assets.stages.near_duplicate_groups.nearby import Search
    from dedup_assets.text.fingerprints import Fingerprints
    from dedup_assets.text.groups import Membership

BATCH, BATCH_CHARACTERS = 4_096, 16_000_000


class _Signed(NamedTuple):
    search: "Search"
    ids: list[int]
    subjects: list[Subject]
    prints: "Fingerprints"


def group_near_duplicates(home: Home, scope: Scope) -> Report:
    report = Report()
    current = version(home.settings)
    with home.ledger.read() as connection:
        waiting = queries.waiting(connection, current, scope)
    # The members of a principal that has changed or gone make another round.
    while waiting:
        sent_back: set[int] = set()
        for done, ids in enumerate(bulk.batched(waiting, BATCH)):
            home.progress("near_duplicate_groups", done * BATCH, len(waiting))
            with home.ledger.read() as connection:
                documents = _ready(connection, ids, current)
            for batch in bulk.weighed(documents, attrgetter("length"), BATCH, BATCH_CHARACTERS):
                sent_back.difference_update(each.id for each in batch)
                sent_back.update(_group(home, batch, current, report))
        waiting = sorted(sent_back)
    return report


def warm_up() -> None:
    """Loads numba and the kernels, which takes half a second."""
    from dedup_assets.text import groups

    groups.warm_up()


def _ready(connection: Connection, ids: list[int], current: str) -> list[Document]:
    """Not those that another run has grouped meanwhile, nor those that `boilerplate` has yet to see."""
    found = queries.load(connection, ids)
    return [each for each in found if each.grouped != current and (each.source is not None or not _matchable(each))]


def _matchable(document: Document) -> bool:
    return document.state == State.LIVE and document.owner != NO_OWNER


def _group(home: Home, batch: list[Document], current: str, report: Report) -> list[int]:
    """Settles a batch, and returns the members that it has sent back."""
    with home.ledger.read() as connection:
        signed = _sign(home, connection, batch)
        if signed and len(batch) > 1:
            signed.search.index.segments(connection, fingerprints.load_plan(connection))
    with home.ledger.write() as connection:
        if (now := _ready(connection, [each.id for each in batch], current)) != batch:
            batch, signed = now, _sign(home, connection, now)
        fingerprints.remove(connection, [each.id for each in batch])
        joined = _match(connection, signed) if signed else {}
        queries.mark(connection, [each.id for each in batch], current)
        report.update(documents=len(batch), fingerprinted=len(signed.ids) if signed else 0, grouped=len(joined))
        return _store(connection, batch, joined)


def _sign(home: Home, connection: Connection, batch: list[Document]) -> _Signed | None:
    documents = [each for each in batch if _matchable(each)]
    if not documents or not home.settings.grouping.enabled:
        return None
    from dedup_assets.stages.near_duplicate_groups.nearby import Search

    search, subjects = Search(home), load_subjects(connection, documents)
    return _Signed(search, [each.id for each in documents], subjects, search.fingerprint(subjects))


def _match(connection: Connection, signed: _Signed) -> dict[int, "Membership"]:
    from dedup_assets.stages.near_duplicate_groups.nearby import rows_of
    from dedup_assets.text.groups import group

    search, ids, subjects, prints = signed
    plan = fingerprints.load_plan(connection)
    joined = group(ids, subjects, prints, search.leaders(connection, plan, prints), search.grouping)
    fingerprints.add(connection, rows_of(ids, subjects, prints), plan)
    return joined


def _store(connection: Connection, batch: list[Document], joined: dict[int, "Membership"]) -> list[int]:
    """Writes only what has changed, so that a document grouped again as it was is not published again."""
    before = {each.id: each for each in batch}
    # A principal that is still one keeps its members until they have been verified again.
    principals = {each.id for each in batch if each.principal == each.id}
    staying = {key for key in principals if key not in joined and _matchable(before[key])}
    after: dict[int, tuple[int | None, float | None]] = dict.fromkeys(before.keys() - staying, (None, None))
    after |= {key: (each.principal, each.similarity) for key, each in joined.items()}
    left_behind = [(key, principal) for key, principal in queries.members(connection, principals) if key not in before]
    after |= {key: (None, None) for key, principal in left_behind if principal not in staying}
    moved = {key: new for key, new in after.items() if key not in before or new != _membership(before[key])}
    queries.move(connection, [(*new, key) for key, new in moved.items()])
    touched = {principal for principal, _ in moved.values()} | {each.principal for each in batch}
    queries.settle_principals(connection, {key for key in touched if key is not None})
    sent_back = [key for key, _ in left_behind]
    queries.send_back(connection, sent_back)
    return sent_back


def _membership(document: Document) -> tuple[int | None, float | None]:
    return document.principal, document.similarity
