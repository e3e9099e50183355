"""Fingerprints, and the plan that divides them into the segments of the index."""

import secrets
from collections.abc import Collection, Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, func, select

from dedup_assets.store.schema.similarity import fingerprints, segments
from dedup_assets.store.sql import bulk

LONGEST_TAIL = 128
"""Fingerprints after the last segment are read from the ledger at every search."""
LARGEST_MERGE = 1 << 18
"""Bounds the time and memory that building one segment can take."""
_TIER = 4


class Segment(NamedTuple):
    first: int
    last: int
    token: str


_SEGMENTS = select(segments).order_by(segments.c.first)
_DELETE = delete(fingerprints).where(fingerprints.c.document.in_(bulk.KEYS))
_KEYS = select(fingerprints.c.document, fingerprints.c["keys"]).where(
    fingerprints.c.sequence.between(bindparam("first"), bindparam("last")),
    func.length(fingerprints.c["keys"]) == bindparam("size"),
)


def add(connection: Connection, rows: Sequence[tuple[int, bytes, bytes, int]], plan: Sequence[Segment]) -> None:
    """Stores (document, keys, sketch, digest), for documents that have none, and extends the plan if that is due."""
    numbers = bulk.allocate(connection, fingerprints, len(rows))
    numbered = [(number, *row) for number, row in zip(numbers, rows, strict=True)]
    bulk.insert(connection, fingerprints, ("sequence", "document", "keys", "sketch", "digest"), numbered)
    if numbers and numbers[-1] - tail_start(plan) >= LONGEST_TAIL:
        first = _merge_from(plan, numbers[-1])
        connection.execute(delete(segments).where(segments.c.first >= first))
        bulk.insert(connection, segments, Segment._fields, [(first, numbers[-1], secrets.token_hex(12))])


def remove(connection: Connection, ids: Collection[int]) -> None:
    """Built segments go on naming these documents until they are merged, so a search checks what it finds."""
    bulk.for_keys(connection, _DELETE, ids)


def load_plan(connection: Connection) -> list[Segment]:
    return list(map(Segment._make, connection.execute(_SEGMENTS)))


def tail_start(plan: Sequence[Segment]) -> int:
    return plan[-1].last + 1 if plan else 1


def keys_between(connection: Connection, first: int, last: int, size: int) -> Iterator[Sequence[Any]]:
    """Pages of (document, keys). Keys of another size were made under another threshold, and are left out."""
    return connection.execute(_KEYS, {"first": first, "last": last, "size": size}).partitions(20_000)


def rename_segments(connection: Connection) -> None:
    """Makes every copy of the index, on any machine, out of date."""
    renamed = [(secrets.token_hex(12), segment.first) for segment in load_plan(connection)]
    bulk.update(connection, segments, ("token",), renamed)


def _merge_from(plan: Sequence[Segment], last: int) -> int:
    """A segment is merged with all after it once they make it _TIER times as large, so each row is read few times."""
    for segment in plan:
        if _TIER * (segment.last - segment.first + 1) <= last - segment.first + 1 <= LARGEST_MERGE:
            return segment.first
    return tail_start(plan)
