"""The LSH index of all fingerprints: sorted segments in the cache folder, mapped into memory.

The ledger holds the fingerprints and lists the segments. A segment's file that is missing or damaged is built again.
"""

import secrets
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, bindparam, delete, func, select

from dedup_assets.stages.near_duplicate_groups.erasure import INDEX_FOLDER
from dedup_assets.store.files import LocalStorage
from dedup_assets.store.schema.similarity import fingerprints, segments
from dedup_assets.store.sql import bulk
from dedup_assets.text.similarity import lsh

KEY = np.dtype("<u4")
LONGEST_TAIL = 128
"""Fingerprints after the last segment are read from the ledger at every search."""
LARGEST_MERGE = 1 << 18
"""Bounds the time and memory that building one segment can take."""
_TIER = 4
"""A segment is merged with all after it once they make it this many times as large, so each row is read few times."""

_SEGMENTS = select(*segments.c["first", "last", "token"]).order_by(segments.c.first)
# Keys of another size were made under another threshold.
_KEYS = select(fingerprints.c.document, fingerprints.c["keys"]).where(
    fingerprints.c.sequence.between(bindparam("first"), bindparam("last")),
    func.length(fingerprints.c["keys"]) == bindparam("size"),
)


class IndexSegment(NamedTuple):
    first: int
    last: int
    token: str


def add_fingerprints(connection: Connection, rows: list[tuple[int, bytes, bytes, int]]) -> None:
    """Stores each (document, keys, sketch, digest), and lists a new segment if the tail has grown long."""
    numbers = bulk.allocate_ids(connection, fingerprints, len(rows))
    numbered = [(number, *row) for number, row in zip(numbers, rows, strict=True)]
    bulk.insert(connection, fingerprints, ("sequence", "document", "keys", "sketch", "digest"), numbered)
    listed, tail = _segments(connection)
    if numbers and (last := numbers[-1]) - tail >= LONGEST_TAIL:
        merged = (s.first for s in listed if _TIER * (s.last - s.first + 1) <= last - s.first + 1 <= LARGEST_MERGE)
        first = next(merged, tail)
        connection.execute(delete(segments).where(segments.c.first >= first))
        bulk.insert(connection, segments, IndexSegment._fields, [(first, last, secrets.token_hex(12))])


def _segments(connection: Connection) -> tuple[list[IndexSegment], int]:
    """Returns the segments, and the number of the first fingerprint after them."""
    listed = list(map(IndexSegment._make, connection.execute(_SEGMENTS)))
    return listed, listed[-1].last + 1 if listed else 1


class BandIndex:
    """A segment goes on naming removed documents until it is merged, so a search has to check what it finds."""

    def __init__(self, cache: Path, width: int) -> None:
        self._cache, self._width = cache, width
        self._open: dict[str, lsh.Buckets] = {}

    def buckets(self, connection: Connection) -> list[lsh.Buckets]:
        """Returns the buckets of each segment and of the tail, and deletes the files of segments that have gone."""
        listed, tail = _segments(connection)
        held, named = self._open, {f"{INDEX_FOLDER}/{each.token}-{self._width}.npy": each for each in listed}
        # Replaced whole, so that another thread sees the old segments or the new.
        self._open = now = {n: held[n] if n in held else self._load(connection, n, each) for n, each in named.items()}
        if now.keys() != held.keys():
            for path in set((self._cache / INDEX_FOLDER).glob("*")) - {self._cache / name for name in now}:
                with suppress(OSError):
                    path.unlink()
        return [*now.values(), self._build(connection, tail, 1 << 62)]

    def _load(self, connection: Connection, name: str, segment: IndexSegment) -> lsh.Buckets:
        with suppress(OSError, ValueError, EOFError):
            return np.asarray(np.load(self._cache / name, mmap_mode="r"))
        built = self._build(connection, segment.first, segment.last)
        # A cache that cannot be written costs time, not the run.
        with suppress(OSError):
            with LocalStorage(str(self._cache)).create(name) as file:
                np.save(file, built)
            return np.asarray(np.load(self._cache / name, mmap_mode="r"))
        return built

    def _build(self, connection: Connection, first: int, last: int) -> lsh.Buckets:
        ids, keys = [], bytearray()
        rows = connection.execute(_KEYS, {"first": first, "last": last, "size": self._width * KEY.itemsize})
        for document, own in rows.yield_per(20_000):
            ids.append(document)
            keys += own
        return lsh.buckets(np.frombuffer(keys, KEY).reshape(-1, self._width), np.array(ids, np.int64))


open_index = lru_cache(maxsize=4)(BandIndex)
"""Returns the index of a cache folder, which stays mapped between calls."""
