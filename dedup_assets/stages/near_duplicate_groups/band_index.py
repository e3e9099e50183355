"""The indexes of all fingerprints, by band and by sampled shingle: sorted segments, mapped from the cache folder.

The ledger holds the fingerprints and lists the segments. A segment's file that is missing or damaged is built again.
"""

import secrets
from abc import ABC, abstractmethod
from contextlib import suppress
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sqlalchemy import Connection, bindparam, delete, func, select

from dedup_assets.stages.near_duplicate_groups.erasure import INDEX_FOLDER, SAMPLES_FOLDER
from dedup_assets.store.files import LocalStorage
from dedup_assets.store.schema.similarity import fingerprints, segments
from dedup_assets.store.sql import bulk
from dedup_assets.text.similarity import containment, lsh

KEY = np.dtype("<u4")
LONGEST_TAIL = 128
"""Fingerprints after the last segment are read from the ledger at every search."""
LARGEST_MERGE, LARGEST_MERGE_SAMPLED = 1 << 18, 32 << 20
"""In fingerprints, and in bytes of their samples. They bound the time and memory that building one segment can take."""
_TIER = 4
"""A segment is merged with all after it once they make it this many times as large, so each row is read few times."""

_SEGMENTS = select(segments).order_by(segments.c.first)
# Keys of another size were made under another threshold.
_KEYS = select(fingerprints.c.document, fingerprints.c["keys"]).where(
    fingerprints.c.sequence.between(bindparam("first"), bindparam("last")),
    func.length(fingerprints.c["keys"]) == bindparam("size"),
)
_SAMPLES = select(fingerprints.c.document, fingerprints.c.sample).where(
    fingerprints.c.sequence.between(bindparam("first"), bindparam("last")), fingerprints.c.sample.is_not(None)
)
_SAMPLED = select(func.sum(func.length(fingerprints.c.sample))).where(fingerprints.c.sequence >= bindparam("first"))
_COLUMNS = "sequence", "document", "keys", "sketch", "digest", "shingles", "sample"


class IndexSegment(NamedTuple):
    first: int
    last: int
    token: str
    sampled: int


def add_fingerprints(connection: Connection, rows: list[tuple[int, bytes, bytes, int, int, bytes]]) -> None:
    """Stores each (document, keys, sketch, digest, shingles, sample), and lists a new segment if the tail is long."""
    numbers = bulk.allocate_ids(connection, fingerprints, len(rows))
    bulk.insert(connection, fingerprints, _COLUMNS, [(number, *row) for number, row in zip(numbers, rows, strict=True)])
    listed, first = _segments(connection)
    if not numbers or (last := numbers[-1]) - first < LONGEST_TAIL:
        return
    sampled = total = connection.scalar(_SAMPLED, {"first": first}) or 0
    for each in reversed(listed):
        total, merged = total + each.sampled, last - each.first + 1
        if _TIER * (each.last - each.first + 1) <= merged <= LARGEST_MERGE and total <= LARGEST_MERGE_SAMPLED:
            first, sampled = each.first, total
    connection.execute(delete(segments).where(segments.c.first >= first))
    bulk.insert(connection, segments, IndexSegment._fields, [(first, last, secrets.token_hex(12), sampled)])


def _segments(connection: Connection) -> tuple[list[IndexSegment], int]:
    """Returns the segments, and the number of the first fingerprint after them."""
    listed = list(map(IndexSegment._make, connection.execute(_SEGMENTS)))
    return listed, listed[-1].last + 1 if listed else 1


class _SegmentedIndex(ABC):
    """A segment goes on naming removed documents until it is merged, so a search has to check what it finds."""

    def __init__(self, cache: Path, folder: str, layout: int) -> None:
        self._cache, self._folder, self._layout = cache, folder, layout
        self._open: dict[str, lsh.Buckets] = {}

    def buckets(self, connection: Connection) -> list[lsh.Buckets]:
        """Returns the buckets of each segment and of the tail, and deletes the files of segments that have gone."""
        listed, tail = _segments(connection)
        held, named = self._open, {f"{self._folder}/{each.token}-{self._layout}.npy": each for each in listed}
        # Replaced whole, so that another thread sees the old segments or the new.
        self._open = now = {n: held[n] if n in held else self._load(connection, n, each) for n, each in named.items()}
        if now.keys() != held.keys():
            for path in set((self._cache / self._folder).glob("*")) - {self._cache / name for name in now}:
                with suppress(OSError):
                    path.unlink()
        return [*now.values(), self._build(connection, tail, 1 << 62)]

    def _load(self, connection: Connection, name: str, segment: IndexSegment) -> lsh.Buckets:
        with suppress(OSError, ValueError, EOFError):
            return np.asarray(np.load(self._cache / name, mmap_mode="c"))
        built = self._build(connection, segment.first, segment.last)
        # A cache that cannot be written costs time, not the run.
        with suppress(OSError):
            with LocalStorage(str(self._cache)).create(name) as file:
                np.save(file, built)
            return np.asarray(np.load(self._cache / name, mmap_mode="c"))
        return built

    @abstractmethod
    def _build(self, connection: Connection, first: int, last: int) -> lsh.Buckets:
        """Indexes the fingerprints with these numbers."""


class BandIndex(_SegmentedIndex):
    def __init__(self, cache: Path, width: int) -> None:
        super().__init__(cache, INDEX_FOLDER, width)
        self._width = width

    def _build(self, connection: Connection, first: int, last: int) -> lsh.Buckets:
        ids, keys = [], bytearray()
        rows = connection.execute(_KEYS, {"first": first, "last": last, "size": self._width * KEY.itemsize})
        for document, own in rows.yield_per(20_000):
            ids.append(document)
            keys += own
        return lsh.buckets(np.frombuffer(keys, KEY).reshape(-1, self._width), np.array(ids, np.int64))


class SampleIndex(_SegmentedIndex):
    def __init__(self, cache: Path) -> None:
        super().__init__(cache, SAMPLES_FOLDER, containment.SAMPLE_RATE)

    def _build(self, connection: Connection, first: int, last: int) -> containment.Entries:
        ids, sizes, hashes = [], [], bytearray()
        for document, sample in connection.execute(_SAMPLES, {"first": first, "last": last}).yield_per(5_000):
            ids.append(document)
            sizes.append(len(sample) // KEY.itemsize)
            hashes += sample
        return containment.entries(np.frombuffer(hashes, KEY), np.array(sizes, np.int64), np.array(ids, np.int64))


open_index, open_sample_index = lru_cache(maxsize=4)(BandIndex), lru_cache(maxsize=4)(SampleIndex)
"""They return the indexes of a cache folder, which stay mapped between calls."""
