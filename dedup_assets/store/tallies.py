"""Counts of deliveries that cost the same however many there are: full blocks are counted once, and kept."""

from collections.abc import Iterable, Iterator
from enum import StrEnum
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import Connection, Select, bindparam, func, select, text

from dedup_assets.records import Outcome
from dedup_assets.store.ledger import Ledger
from dedup_assets.store.schema.documents import documents, reviews
from dedup_assets.store.schema.intake import contents, deliveries
from dedup_assets.store.schema.reporting import BLOCK, SLOW, tallies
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


def keep_up(ledger: Ledger) -> None:
    """Counts and keeps the full blocks that lack tallies. A single one is left: a reader counts it at once."""
    with ledger.read() as connection:
        due = _uncounted(connection)[:-1]
    for block in due if len(due) > 1 else ():
        with ledger.write() as connection:
            if connection.scalar(_COUNTED.where(tallies.c.block == block)) is None:
                counted = list(_count(connection, block))
                rows: list[tuple[Any, ...]] = [(block, owner, *tally) for owner, tally in counted]
                rows += [(block, None, *tally) for tally in summed(tally for _, tally in counted)]
                rows.append((block, None, Topic.BLOCK, "", "", "", "", 0, 0))
                bulk.insert(connection, tallies, tallies.c.keys(), rows)


def of(connection: Connection, selection: Selection) -> list[Tally]:
    """Exact as of this snapshot. Tallies of one kind may come several times."""
    days = Selection(None, selection.first_day, selection.last_day)
    kind = tallies.c[Tally._fields[:5]]
    kept = (
        select(*kind, func.sum(tallies.c.count), func.sum(tallies.c.amount))
        .where(tallies.c.owner == selection.owner, tallies.c.topic != Topic.BLOCK.value, *days.of(tallies))
        .group_by(*kind)
    )
    found = [Tally(*row[:5], int(row[5]), int(row[6])) for row in connection.execute(kept)]
    first, last = str(selection.first_day or ""), str(selection.last_day or "9")
    for block in _uncounted(connection):
        found += [
            tally
            for owner, tally in _count(connection, block)
            if selection.owner in (None, owner) and first <= tally.day <= last
        ]
    return found


def summed(parts: Iterable[Tally]) -> list[Tally]:
    sums: dict[tuple[str, str, str, str, str], tuple[int, int]] = {}
    for tally in parts:
        count, amount = sums.get(tally[:5], (0, 0))
        sums[tally[:5]] = count + tally.count, amount + tally.amount
    return [Tally(*kind, *total) for kind, total in sums.items()]


def _uncounted(connection: Connection) -> list[int]:
    """The newest block comes last, unless it was full once and has lost its newest rows."""
    newest = (connection.scalar(select(func.max(deliveries.c.id))) or 0) // BLOCK
    counted = set(connection.scalars(_COUNTED))
    return [block for block in range(newest + 1) if block not in counted]


def _count(connection: Connection, block: int) -> Iterator[tuple[str, Tally]]:
    """Each tally with its owner."""
    span = {"first": block * BLOCK, "last": (block + 1) * BLOCK - 1}
    for owner, day, feed, outcome, reason, state, count, size in connection.execute(_OUTCOMES, span):
        detail = state if outcome == Outcome.NEW else reason
        yield owner, Tally(Topic.OUTCOME, day, feed, outcome, detail or "", count, int(size or 0))
    matches: dict[tuple[str, ...], list[int]] = {}
    for owner, day, feed, other, own, others in connection.execute(_MATCHES, span):
        for key, agrees in (("", False), *_compared(own, others)):
            total = matches.setdefault((owner, day, feed, other, key), [0, 0])
            total[0] += 1
            total[1] += agrees
    for (owner, day, feed, other, key), (count, agreed) in matches.items():
        yield owner, Tally(Topic.MATCH, day, feed, other, key, count, agreed)


def _compared(one: str, other: str) -> list[tuple[str, bool]]:
    """The keys that both have a value for. CSV makes text of numbers, and feeds differ in case: neither counts."""
    if "{}" in (one, other):
        return []
    a, b = msgspec.json.decode(one), msgspec.json.decode(other)
    shared = [key for key in a if key and a[key] not in (None, "") and b.get(key) not in (None, "")]
    return [(key, str(a[key]).strip().casefold() == str(b[key]).strip().casefold()) for key in shared[:_MOST_KEYS]]


def open_reviews(connection: Connection, selection: Selection) -> int:
    statement = select(func.count()).select_from(reviews).where(reviews.c.decision.is_(None))
    if selection != Selection():
        later = documents.c.id == func.coalesce(reviews.c.second, reviews.c.first)
        statement = statement.where(select(documents.c.id).where(later, *selection.of(documents)).exists())
    return connection.execute(statement).scalar_one()


def slowest(connection: Connection, selection: Selection, count: int) -> list[Any]:
    """The contents that took longest to read, with the first of their deliveries in the selection."""
    # Asked by content alone, so that no other index tempts the planner.
    own = deliveries.alias()
    day = own.c.day.concat("").between(str(selection.first_day or ""), str(selection.last_day or "9"))
    first = select(own.c.id).where(own.c.content == contents.c.id, day).order_by(own.c.id).limit(1).scalar_subquery()
    slow = select(first.label("delivery"), *contents.c["seconds", "pages"]).where(text(SLOW), first.is_not(None))
    if selection.owner is not None:
        slow = slow.where(contents.c.owner == selection.owner)
    return list(connection.execute(slow.order_by(contents.c.seconds.desc()).limit(count)))
