"""Digests of documents' texts and bodies. They are the costly part of a load, so they are made ahead of its write."""

from collections.abc import Iterable, Iterator, Mapping
from operator import attrgetter

from sqlalchemy import Connection

from dedup_assets.home import Home
from dedup_assets.records import DocumentState
from dedup_assets.stages.boilerplate.bodies import PackedTexts
from dedup_assets.stages.jobs import map_texts
from dedup_assets.stages.near_duplicate_groups.inputs import text_digest
from dedup_assets.store.publishing import outbox
from dedup_assets.store.publishing.outbox import Loadable
from dedup_assets.store.sql.bulk import batched_by_weight
from dedup_assets.text.boilerplate import body

Digests = dict[tuple[object, ...], tuple[int, int]]
"""Of text and body, by all that they depend on. So those that another writer has outdated are not found."""

_inputs = attrgetter("content", "reader", "normaliser", "length", "source", "revision", "omitted")
_Task = tuple[list[tuple[object, ...]], PackedTexts]
_TEXTS_A_TASK, _CHARACTERS_A_TASK = 2_048, 2_000_000


def make_ahead(home: Home, ids: list[int]) -> Digests:
    """Makes those of these documents in the workers, from a snapshot."""
    with home.ledger.read() as connection:
        live = _live(outbox.loadable(connection, ids))
        made = map_texts(home, _digest, _tasks(connection, live), sum(row.length for row in live))
        return {inputs: digests for some in made for inputs, digests in some.items()}


def of_documents(connection: Connection, rows: Iterable[Loadable], ahead: Digests) -> Mapping[int, tuple[int, int]]:
    """Returns those of each live document. Any that were not made `ahead` are made now."""
    live, known = _live(rows), dict(ahead)
    for task in _tasks(connection, [row for row in live if _inputs(row) not in ahead]):
        known |= _digest(task)
    return {row.id: known[_inputs(row)] for row in live}


def _live(rows: Iterable[Loadable]) -> list[Loadable]:
    return [row for row in rows if row.state == DocumentState.LIVE]


def _tasks(connection: Connection, rows: list[Loadable]) -> Iterator[_Task]:
    for some in batched_by_weight(rows, attrgetter("length"), _TEXTS_A_TASK, _CHARACTERS_A_TASK):
        yield list(map(_inputs, some)), PackedTexts.load(connection, [(row.content, row.source) for row in some])


def _digest(task: _Task) -> Digests:
    found = {}
    for inputs, (normalised, model) in zip(*task, strict=True):
        digest, own = text_digest(normalised.text), body(normalised, model)
        found[inputs] = digest, digest if own == normalised.text else text_digest(own)
    return found
