"""Counts of deliveries that cost the same however many there are: full blocks are counted once, and kept."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import Connection, Select, bindparam, func, select

from dedup_assets.records import Outcome
from dedup_assets.store.ledger import Ledger
from dedup_assets.store.schema.documents import documents
from dedup_assets.store.schema.intake import contents, deliveries
from dedup_assets.store.schema.reporting import BLOCK, tallies
from dedup_assets.store.sql import bulk
from dedup_assets.store.views import Selection

_MOST_KEYS = 20
"""Of the metadata that two deliveries share, this many keys are compared."""


class Topic(StrEnum):
    OUTCOME = "outcome"
    """Subject and detail are an outcome and its reason; for `new`, the document's state. The amount is bytes."""
    MATCH = "match"
    """The subject is the feed that a duplicate's document first came by, and the detail a key of metadata, or empty
    for all matches. The amount is how many agreed."""
    BLOCK = "block"
    """Says that a block has been counted, even if it is empty."""


class Tally(NamedTuple):
    owner: str | None
    """None for all owners together."""
    topic: str
    day: str
    feed: str
    subject: str
    detail: str
    count: int  # type: ignore[assignment]
    amount: int


_IN_BLOCK = deliveries.c.id.between(bindparam("first"), bindparam("last"))
# Joining an empty string keeps the planner on the range of row ids.
_IS_DUPLICATE = deliveries.c.outcome.concat("") == Outcome.DUPLICATE.value
_WHERE = deliveries.c["owner", "day", "feed"]
_KIND = *_WHERE, deliveries.c.outcome, deliveries.c.reason, documents.c.state
_OUTCOMES: Select[*tuple[Any, ...]] = (
    select(*_KIND, func.count(), func.sum(contents.c.size))
    .outerjoin(documents, documents.c.id == deliveries.c.id)
    .outerjoin(contents, contents.c.id == deliveries.c.content)
    .where(_IN_BLOCK)
    .group_by(*_KIND)
)
_first = deliveries.alias()
_MATCHES: Select[*tuple[Any, ...]] = (
    select(*_WHERE, _first.c.feed, deliveries.c.metadata, _first.c.metadata)
    .join(_first, _first.c.id == deliveries.c.document)
    .where(_IN_BLOCK, _IS_DUPLICATE)
)
_COUNTED = select(tallies.c.block).where(tallies.c.owner.is_(None), tallies.c.topic == Topic.BLOCK.value)


def refresh(ledger: Ledger) -> None:
    """Counts and stores the full blocks that lack tallies. A single one is left: a reader counts it at once."""
    with ledger.read() as connection:
        due = _uncounted(connection)[:-1]
    for block in due if len(due) > 1 else ():
        with ledger.write() as connection:
            if connection.scalar(_COUNTED.where(tallies.c.block == block)) is None:
                counted = _summed(_count(connection, block))
                counted += _summed(tally._replace(owner=None) for tally in counted)
                counted.append(Tally(None, Topic.BLOCK, "", "", "", "", 0, 0))
                bulk.insert(connection, tallies, ("block", *Tally._fields), [(block, *tally) for tally in counted])


def read(ledger: Ledger, selection: Selection) -> list[Tally]:
    """Gives exact tallies of the selected deliveries. Those of one kind may come several times."""
    refresh(ledger)
    first, last = selection.days
    kind = tallies.c["owner", "topic", "day", "feed", "subject", "detail"]
    stored = (
        select(*kind, func.sum(tallies.c.count), func.sum(tallies.c.amount))
        .where(tallies.c.owner == selection.owner, tallies.c.topic != Topic.BLOCK.value)
        .where(tallies.c.day.between(first, last))
        .group_by(*kind)
    )
    with ledger.read() as connection:
        found = [Tally._make((*key, int(count), int(amount))) for *key, count, amount in connection.execute(stored)]
        for block in _uncounted(connection):
            counted = _summed(_count(connection, block))
            found += [each for each in counted if selection.owner in (None, each.owner) and first <= each.day <= last]
    return found


def _summed(parts: Iterable[Tally]) -> list[Tally]:
    sums: dict[tuple[object, ...], tuple[int, int]] = {}
    for tally in parts:
        count, amount = sums.get(kind := tally[:-2], (0, 0))
        sums[kind] = count + tally.count, amount + tally.amount
    return [Tally._make(kind + total) for kind, total in sums.items()]


def _uncounted(connection: Connection) -> list[int]:
    """Lists the blocks that lack tallies. The newest comes last, unless it was full once and has lost rows."""
    newest = (connection.scalar(select(func.max(deliveries.c.id))) or 0) // BLOCK
    counted = set(connection.scalars(_COUNTED))
    return [block for block in range(newest + 1) if block not in counted]


def _count(connection: Connection, block: int) -> Iterator[Tally]:
    span = {"first": block * BLOCK, "last": (block + 1) * BLOCK - 1}
    for owner, day, feed, outcome, reason, state, count, size in connection.execute(_OUTCOMES, span):
        detail = state if outcome == Outcome.NEW else reason
        yield Tally(owner, Topic.OUTCOME, day, feed, outcome, detail or "", count, int(size or 0))
    for owner, day, feed, other, own, others in connection.execute(_MATCHES, span):
        for key, agrees in (("", False), *_compared(own, others)):
            yield Tally(owner, Topic.MATCH, day, feed, other, key, 1, agrees)


def _compared(one: str, other: str) -> list[tuple[str, bool]]:
    """Compares the keys that both have a value for, as text and in any case: CSV makes text of numbers."""
    if "{}" in (one, other):
        return []
    a, b = msgspec.json.decode(one), msgspec.json.decode(other)
    shared = [key for key in a if key and a[key] not in (None, "") and b.get(key) not in (None, "")]
    return [(key, str(a[key]).strip().casefold() == str(b[key]).strip().casefold()) for key in shared[:_MOST_KEYS]]
