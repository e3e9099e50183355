"""Locality-sensitive hashing: signatures to band keys, and band keys to the pairs worth verifying.

Buckets are not hash tables but runs in a sorted array, which can be written to a file and mapped back.
"""

from collections.abc import Iterable

import numpy as np
from numba import njit
from numpy import uint32, uint64
from numpy.typing import NDArray

from dedup_assets.text.minhash import PERMUTATIONS, Hashes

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
_PICTURE_BITS = 18


def rows_per_band(threshold: float) -> int:
    """The longest bands, and so the fewest chance meetings, that still reach RECALL."""
    lengths = range(1, MOST_ROWS + 1)
    return max(rows for rows in lengths if 1 - (1 - threshold**rows) ** (PERMUTATIONS // rows) >= RECALL)


def band_keys(signatures: Hashes, rows: int, salts: NDArray[uint64]) -> Hashes:
    """A key for each signature and band. Signatures with different salts meet only by a 32-bit accident."""
    used = PERMUTATIONS // rows * rows
    keys = salts[:, None]
    for row in range(rows):
        keys = (keys + signatures[:, row:used:rows]) * _MIXER
    return (keys >> uint64(32)).astype(uint32)


def picture_keys(picture_hash: int, bands: int, salt: uint64) -> Hashes:
    """Each band samples some bits of a perceptual hash, so hashes that differ in few bits share a band."""
    # RandomState's stream is frozen across numpy's releases.
    chosen = np.random.RandomState(0).rand(bands, 64).argsort(axis=1)[:, :_PICTURE_BITS].astype(uint64)
    bits = uint64(picture_hash % 2**64) >> chosen & uint64(1)
    sampled = (bits << np.arange(_PICTURE_BITS, dtype=uint64)).sum(axis=1)
    return ((sampled + salt) * _MIXER >> uint64(32)).astype(uint32)


def buckets(keys: Hashes, numbers: Numbers) -> Buckets:
    """Files each row of keys under its number, which must be below 2**32."""
    entries = keys.T.astype(uint64, order="C")
    entries <<= uint64(32)
    entries |= numbers.astype(uint64)
    entries.sort(axis=1)
    return entries


def candidates_within(batch: Buckets) -> tuple[Numbers, Numbers]:
    """Pairs (later, earlier) of the batch that share a bucket. Its numbers must be below 2**24."""
    return _ranked([_votes(batch, batch, True)])


def candidates_among(batch: Buckets, stored: Iterable[Buckets]) -> tuple[Numbers, Numbers]:
    """Pairs (of the batch, of the stored) that share a bucket."""
    return _ranked([_votes(batch, each, False) for each in stored])


def likeliest(seekers: Numbers, candidates: Numbers) -> tuple[Numbers, Numbers]:
    """The first MOST_CANDIDATES of each seeker, from pairs in the order in which the two functions above give them."""
    kept = np.arange(len(seekers)) - np.searchsorted(seekers, seekers) < MOST_CANDIDATES
    return seekers[kept], candidates[kept]


def _votes(batch: Buckets, stored: Buckets, earlier_only: bool) -> NDArray[uint64]:
    votes = np.empty(batch.size * 2 * BUCKET_ENDS, uint64)
    # Mapped files are read-only. Making every argument so keeps numba to one compilation.
    stored = np.asarray(stored).view()
    stored.flags.writeable = False
    return votes[: _probe(batch, stored, earlier_only, votes)].copy()


def _ranked(cast: list[NDArray[uint64]]) -> tuple[Numbers, Numbers]:
    """Each pair once: by seeker, and then by falling sum of votes."""
    votes = np.concatenate([np.empty(0, uint64), *cast])
    if not len(votes):
        return np.empty(0, np.int64), np.empty(0, np.int64)
    votes.sort()
    pairs = (votes >> uint64(8)).astype(np.int64)
    firsts = np.flatnonzero(np.concatenate(([True], pairs[1:] != pairs[:-1])))
    weights = np.add.reduceat(votes & uint64(0xFF), firsts).astype(np.int64)
    pairs = pairs[firsts]
    pairs = pairs[np.argsort((pairs >> 32 << 32) - weights, kind="stable")]
    return pairs >> 32, pairs & 0xFFFFFFFF


@njit(cache=True, nogil=True)
def _probe(batch: Buckets, stored: Buckets, earlier_only: bool, votes: NDArray[uint64]) -> int:
    """Writes a vote (24 bits of seeker, 32 of candidate, 8 of weight) for each meeting, and returns how many.

    A meeting in a crowded bucket says little, so it weighs little.
    """
    count = 0
    number = uint64(0xFFFFFFFF)
    for band in range(len(batch)):
        row = stored[band]
        start = stop = 0
        for entry in batch[band]:
            start = _seek(row, start, entry & ~number)
            stop = _seek(row, stop if stop > start else start, entry if earlier_only else entry | number)
            at = start
            while at < stop:
                weight = uint64(1 + 254 // (stop - start))
                votes[count] = (entry & number) << uint64(40) | (row[at] & number) << uint64(8) | weight
                count += 1
                at += 1
                if at == start + BUCKET_ENDS and at < stop - BUCKET_ENDS:
                    at = stop - BUCKET_ENDS
    return count


@njit(nogil=True, inline="always")
def _seek(row: NDArray[uint64], low: int, value: uint64) -> int:
    """The first position from `low` that holds `value` or more. It gallops, so a near one is found at once."""
    high, step = low, 1
    while high < len(row) and row[high] < value:
        low, high, step = high + 1, high + step, step * 2
    if high > len(row):
        high = len(row)
    while low < high:
        middle = (low + high) >> 1
        if row[middle] < value:
            low = middle + 1
        else:
            high = middle
    return low
