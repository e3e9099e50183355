"""Locality-sensitive hashing: signatures to band keys, and band keys to the pairs worth verifying.

Buckets are not hash tables but runs in a sorted array, which can be written to a file and mapped back.
"""

from collections.abc import Iterable

import numpy as np
from numba import njit
from numpy import uint32, uint64
from numpy.typing import NDArray

from dedup_assets.text.similarity.minhash import PERMUTATIONS, Hashes

RECALL = 0.985
"""The least chance that a pair exactly at the threshold shares a bucket."""
MOST_ROWS = 8
BUCKET_ENDS = 4
"""A crowded bucket offers only this many of its earliest entries, and as many of its latest."""
MOST_CANDIDATES = 8

Buckets = NDArray[uint64]
"""A sorted row for each band. An entry is a key in the upper 32 bits and a document's number in the lower."""
Numbers = NDArray[np.int64]

_MIXER = uint64(0x9E3779B97F4A7C15)
_NUMBER = uint64(0xFFFFFFFF)
_PICTURE_BITS = 18


def rows_per_band(threshold: float) -> int:
    """Returns the longest bands, and so the fewest chance collisions, that still reach RECALL."""
    lengths = range(1, MOST_ROWS + 1)
    return max(rows for rows in lengths if 1 - (1 - threshold**rows) ** (PERMUTATIONS // rows) >= RECALL)


def band_keys(signatures: Hashes, rows: int, salts: NDArray[uint64]) -> Hashes:
    """Returns a key for each signature and band. Signatures with different salts collide only by a 32-bit accident."""
    used = PERMUTATIONS // rows * rows
    keys = salts[:, None]
    for row in range(rows):
        keys = (keys + signatures[:, row:used:rows]) * _MIXER
    return (keys >> uint64(32)).astype(uint32)


def picture_keys(picture_hash: int, bands: int, salt: uint64) -> Hashes:
    """Returns band keys that each sample some bits of a perceptual hash, so that similar hashes share a key."""
    # RandomState's stream is frozen across numpy's releases.
    chosen = np.random.RandomState(0).rand(bands, 64).argsort(axis=1)[:, :_PICTURE_BITS].astype(uint64)
    bits = uint64(picture_hash % 2**64) >> chosen & uint64(1)
    sampled = (bits << np.arange(_PICTURE_BITS, dtype=uint64)).sum(axis=1)
    return ((sampled + salt) * _MIXER >> uint64(32)).astype(uint32)


def buckets(keys: Hashes, numbers: Numbers) -> Buckets:
    """Indexes each row of keys under its number, which must be below 2**32."""
    entries = keys.T.astype(uint64, order="C")
    entries <<= uint64(32)
    entries |= numbers.astype(uint64)
    entries.sort(axis=1)
    return entries


def candidates_within(batch: Buckets) -> tuple[Numbers, Numbers]:
    """Returns the pairs (later, earlier) of the batch that share a bucket. Its numbers must be below 2**24."""
    positions = np.arange(batch.shape[1])
    opens_bucket = np.diff(batch >> uint64(32), prepend=uint64(0)) != 0
    starts = np.maximum.accumulate(positions * opens_bucket, axis=1)
    return _ranked([_votes(batch, batch, starts, positions - starts)])


def candidates_among(batch: Buckets, stored: Iterable[Buckets]) -> tuple[Numbers, Numbers]:
    """Returns the pairs (of the batch, of the stored) that share a bucket."""
    votes = []
    for segment in map(np.asarray, stored):
        starts, sizes = np.stack([find_buckets(*band, _NUMBER) for band in zip(segment, batch, strict=True)], axis=1)
        votes.append(_votes(batch, segment, starts, sizes))
    return _ranked(votes)


@njit(cache=True, nogil=True)
def find_buckets(index: NDArray[uint64], entries: NDArray[uint64], below_key: uint64) -> Numbers:
    """Returns a row with the start of each entry's bucket in the index, and a row with its size. Both are sorted.

    Each search gallops on from the last, and so stays in the processor's cache, where a binary search would not.
    """
    found, start = np.empty((2, len(entries)), np.int64), 0
    for at, entry in enumerate(entries):
        start = found[0, at] = _gallop(index, start, entry & ~below_key)
        found[1, at] = _gallop(index, start, entry | below_key) - start
    return found


@njit(nogil=True)
def _gallop(ordered: NDArray[uint64], start: int, value: uint64) -> int:
    """Returns the first place from `start` on that holds no less than the value."""
    step = 1
    while start + step <= len(ordered) and ordered[uint64(start + step - 1)] < value:
        start += step
        step *= 2
    while step > 1:
        step //= 2
        if start + step <= len(ordered) and ordered[uint64(start + step - 1)] < value:
            start += step
    return start


def top_candidates(queries: Numbers, candidates: Numbers) -> tuple[Numbers, Numbers]:
    """Keeps each query's first MOST_CANDIDATES, of pairs in the order in which the two functions above give them."""
    kept = np.arange(len(queries)) - np.searchsorted(queries, queries) < MOST_CANDIDATES
    return queries[kept], candidates[kept]


def bucket_ends(starts: Numbers, sizes: Numbers) -> tuple[Numbers, Numbers]:
    """Returns, for each entry that these buckets offer, the bucket's position and the entry's place in the index."""
    hit, nth = np.nonzero(np.arange(2 * BUCKET_ENDS) < sizes[:, None])
    passed_over = (nth >= BUCKET_ENDS) * np.maximum(sizes[hit] - 2 * BUCKET_ENDS, 0)
    return hit, starts[hit] + nth + passed_over


def _votes(batch: Buckets, stored: Buckets, starts: Numbers, sizes: Numbers) -> NDArray[uint64]:
    """Returns a vote (24 bits of query, 32 of candidate, 8 of weight) for each collision.

    `starts` and `sizes` locate, in `stored`, the bucket of each entry of the batch. Crowded buckets weigh little.
    """
    bands, _ = found = np.nonzero(sizes)
    queries, starts, sizes = batch[found] & _NUMBER, starts[found], sizes[found]
    hit, places = bucket_ends(starts, sizes)
    candidates = stored[bands[hit], places] & _NUMBER
    weights = (1 + 254 // sizes[hit]).astype(uint64)
    return np.asarray(queries[hit] << uint64(40) | candidates << uint64(8) | weights, uint64)


def _ranked(parts: list[NDArray[uint64]]) -> tuple[Numbers, Numbers]:
    """Returns each pair once: by query, and then by falling sum of votes."""
    votes = np.sort(np.concatenate([np.empty(0, uint64), *parts]))
    pairs = (votes >> uint64(8)).astype(np.int64)
    firsts = np.flatnonzero(np.diff(pairs, prepend=-1))
    weights = np.add.reduceat(votes & uint64(0xFF), firsts).astype(np.int64)
    pairs = pairs[firsts]
    pairs = pairs[np.argsort((pairs >> 32 << 32) - weights, kind="stable")]
    return pairs >> 32, pairs & 0xFFFFFFFF
