"""Counts of deliveries that cost the same however many there are: full blocks are counted once, and kept."""

import re
import struct
from collections.abc import Collection, Iterable, Iterator
from enum import StrEnum
from functools import cache
from typing import Any, NamedTuple

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, Select, Text, bindparam, func, literal_column, select

from dedup_assets.records import Outcome
from dedup_assets.store.ledger import Ledger
from dedup_assets.store.schema.documents import documents
from dedup_assets.store.schema.intake import contents, deliveries
from dedup_assets.store.schema.reporting import BLOCK, HOLDS, tallies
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
    COHORT = "cohort"
    """The subject is `Traits` as JSON. These tallies name their deliveries, and so are the index of every list."""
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
    block: int = 0
    places: bytes = b""


class Traits(Struct, frozen=True, array_like=True):
    """What lists filter a delivery by. The last four are those of the document that it became, if it became one."""

    outcome: str
    reason: str | None
    media_type: str | None
    state: str | None
    is_invoice: bool
    flags: tuple[str, ...]
    holds: tuple[str, ...]


_KEY = Tally._fields.index("count")

_IN_BLOCK = deliveries.c.id.between(bindparam("first"), bindparam("last"))
# Joining an empty string keeps the planner on the range of row ids.
_IS_DUPLICATE = deliveries.c.outcome.concat("") == Outcome.DUPLICATE.value
_WHERE = deliveries.c["owner", "day", "feed"]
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
                counted.append(Tally(None, Topic.BLOCK, "", "", "", "", 0, 0, block))
                bulk.insert(connection, tallies, Tally._fields, counted)


def read(ledger: Ledger, selection: Selection, topics: Collection[Topic] = (Topic.OUTCOME, Topic.MATCH)) -> list[Tally]:
    """Gives exact tallies of the selected deliveries. Those of one kind may come several times."""
    refresh(ledger)
    first, last = selection.days
    kind = tallies.c["owner", "topic", "day", "feed", "subject", "detail"]
    stored = (
        select(*kind, func.sum(tallies.c.count), func.sum(tallies.c.amount))
        .where(tallies.c.owner == selection.owner, tallies.c.topic.in_([topic.value for topic in topics]))
        .where(tallies.c.day.between(first, last))
        .group_by(*kind)
    )
    with ledger.read() as connection:
        rows = connection.execute(stored)
        found = [Tally._make((*key, int(count), int(amount), 0, b"")) for *key, count, amount in rows]
        return found + [each for each in not_stored(connection, selection.owner, topics) if first <= each.day <= last]


def not_stored(connection: Connection, owner: str | None, topics: Collection[Topic]) -> list[Tally]:
    """Counts the blocks that have no stored tallies. After a `refresh` these are one or two."""
    counted = (tally for block in _uncounted(connection) for tally in _count(connection, block, topics))
    return _summed(tally for tally in counted if owner in (None, tally.owner) and tally.topic in topics)


def row_ids(block: int, places: bytes) -> list[int]:
    """Unpacks the deliveries of a cohort."""
    return [block * BLOCK + place for place in struct.unpack(f"<{len(places) // 2}H", places)]


def _summed(parts: Iterable[Tally]) -> list[Tally]:
    """Adds up those of one kind in one block."""
    sums: dict[tuple[object, ...], tuple[int, int, int, bytes]] = {}
    for tally in parts:
        count, amount, _, places = sums.get(kind := (*tally[:_KEY], tally.block), (0, 0, 0, b""))
        sums[kind] = count + tally.count, amount + tally.amount, tally.block, places + tally.places
    return [Tally._make(kind[:_KEY] + total) for kind, total in sums.items()]


def _uncounted(connection: Connection) -> list[int]:
    """Lists the blocks that lack tallies. The newest comes last, unless it was full once and has lost rows."""
    newest = (connection.scalar(select(func.max(deliveries.c.id))) or 0) // BLOCK
    counted = set(connection.scalars(_COUNTED))
    return [block for block in range(newest + 1) if block not in counted]


@cache
def _cohorts(dialect: str) -> Select[*tuple[Any, ...]]:
    traits: tuple[Any, ...] = (
        *_WHERE,
        *deliveries.c["outcome", "reason"],
        contents.c.media_type,
        documents.c.state,
        documents.c.invoices.is_not(None),
        func.coalesce(documents.c.flags, deliveries.c.flags),
        literal_column(HOLDS[dialect].format(row="documents")),
    )
    places = func.aggregate_strings((deliveries.c.id % BLOCK).cast(Text), " ")
    return (
        select(*traits, func.sum(contents.c.size), places)
        .select_from(deliveries)
        .outerjoin(documents, documents.c.id == deliveries.c.id)
        .outerjoin(contents, contents.c.id == deliveries.c.content)
        .where(_IN_BLOCK)
        .group_by(*traits)
    )


def _count(connection: Connection, block: int, topics: Collection[Topic] = tuple(Topic)) -> Iterator[Tally]:
    span = {"first": block * BLOCK, "last": (block + 1) * BLOCK - 1}
    for owner, day, feed, *stored, size, listed in connection.execute(_cohorts(connection.dialect.name), span):
        traits, places = _traits(*stored), listed.split()
        detail = traits.state if traits.outcome == Outcome.NEW else traits.reason
        yield Tally(owner, Topic.OUTCOME, day, feed, traits.outcome, detail or "", len(places), int(size or 0), block)
        subject = msgspec.json.encode(traits).decode()
        packed = struct.pack(f"<{len(places)}H", *map(int, places))
        yield Tally(owner, Topic.COHORT, day, feed, subject, "", len(places), 0, block, packed)
    for owner, day, feed, other, own, others in connection.execute(_MATCHES, span) if Topic.MATCH in topics else ():
        for key, agrees in (("", False), *_compared(own, others)):
            yield Tally(owner, Topic.MATCH, day, feed, other, key, 1, agrees, block)


def _traits(
    outcome: str,
    reason: str | None,
    media_type: str | None,
    state: str | None,
    is_invoice: bool,
    flags: str,
    holds: str,
) -> Traits:
    known_type = None if outcome == Outcome.PENDING else media_type
    held = tuple(re.findall('"([^"]*)"', holds))
    return Traits(outcome, reason, known_type, state, bool(is_invoice), tuple(flags.split()), held)


def _compared(one: str, other: str) -> list[tuple[str, bool]]:
    """Compares the keys that both have a value for, as text and in any case: CSV makes text of numbers."""
    if "{}" in (one, other):
        return []
    a, b = msgspec.json.decode(one), msgspec.json.decode(other)
    shared = [key for key in a if key and a[key] not in (None, "") and b.get(key) not in (None, "")]
    return [(key, str(a[key]).strip().casefold() == str(b[key]).strip().casefold()) for key in shared[:_MOST_KEYS]]
