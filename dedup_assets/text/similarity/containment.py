"""Finds texts that contain others, by a sample of their shingles.

The sample is every shingle whose hash is below a bound, so a part's sample is a subset of its container's, whatever
their lengths. MinHash lacks that: a chapter has few of its book's minima.
"""

from collections import Counter
from collections.abc import Iterable

import numpy as np
from msgspec import Struct
from numpy import uint32, uint64
from numpy.typing import NDArray

from dedup_assets.text.similarity import lsh
from dedup_assets.text.similarity.lsh import Numbers
from dedup_assets.text.similarity.minhash import Hashes, MinHashes

LEAST_SHARE = 0.65
SHORTEST_PART = 50
LEAST_EXTRA = 30
"""Both in shingles. A container is at least this much longer than its part."""
EXTRA_FOR_EACH_MISSING = 5
"""And it is longer by this many shingles for each of the part's that it lacks. Revisions differ both ways."""
MOST_CONTAINERS = 8
PARTS_BUDGET = 8
"""A text is verified against parts of up to this many times its own length in all."""

SAMPLE_RATE = 16
_BOUND = 2**32 // SAMPLE_RATE
_KEY_SHIFT = uint64(36)
_BELOW_KEY = uint64(2**36 - 1)
_NUMBER = 2**32 - 1

Entries = NDArray[uint64]
"""A sorted index. An entry is a sampled shingle (28 bits), its sample's size class (4) and a document's number (32).

So the ends of a crowded bucket are its shortest and longest texts: the likeliest parts and containers.
"""


class Samples(Struct):
    """The samples of some texts, in their order."""

    hashes: Hashes
    """Text after text, each sorted and without repeats."""
    sizes: Numbers
    lengths: Numbers
    """How many shingles each text has, with repeats."""

    def __add__(self, other: "Samples") -> "Samples":
        return Samples(
            np.append(self.hashes, other.hashes),
            np.append(self.sizes, other.sizes),
            np.append(self.lengths, other.lengths),
        )


def sample(signed: MinHashes, salts: NDArray[uint64]) -> Samples:
    """Samples each text's shingles. Samples with different salts meet only by accident."""
    chosen = np.flatnonzero(signed.shingles < _BOUND)
    texts = np.repeat(np.arange(len(salts)), np.diff(chosen.searchsorted(signed.offsets)))
    salted = np.sort(texts << 32 | signed.shingles[chosen] ^ (salts % uint64(_BOUND)).astype(uint32)[texts])
    distinct = salted[np.diff(salted, prepend=-1) != 0]
    return Samples(distinct.astype(uint32), np.bincount(distinct >> 32, minlength=len(salts)), np.diff(signed.offsets))


def entries(hashes: Hashes, sizes: Numbers, numbers: Numbers) -> Entries:
    """Indexes each sample under its number, which must be below 2**32."""
    size_classes = np.minimum(np.frexp(sizes)[1], 15).astype(np.int64)
    index = hashes.astype(uint64)
    index <<= _KEY_SHIFT
    index |= np.repeat(size_classes << 32 | numbers, sizes).astype(uint64)
    index.sort()
    return index


def candidates(batch: Entries, segments: Iterable[Entries]) -> tuple[Numbers, Numbers]:
    """Returns the pairs (of the batch, of the segments) that share a good deal of the smaller sample, each once."""
    found = [np.empty(0, uint64)]
    for segment in segments:
        pairs, votes, size_classes = _votes(batch, segment)
        # A class holds sizes from half of 2**class, and crowded buckets withhold votes.
        size_class = size_classes.min(axis=0)
        found.append(pairs[votes >= np.maximum((1 << size_class) // 8, np.minimum(size_class, 2))])
    pairs = np.unique(np.concatenate(found))
    one, other = (pairs >> uint64(32)).astype(np.int64), (pairs & uint64(_NUMBER)).astype(np.int64)
    return one[one != other], other[one != other]


def most_shared(text: Entries, segments: Iterable[Entries], most: int) -> list[int]:
    """Returns the numbers of the documents whose samples are most like one text's, the likest first."""
    pairs, votes, size_classes = map(np.hstack, zip(*(_votes(text, segment) for segment in segments), strict=True))
    likeness = votes / (len(text) + (1 << size_classes[1]))
    return [pair & _NUMBER for pair in pairs[np.argsort(-likeness, kind="stable")[:most]].tolist()]


def _votes(batch: Entries, segment: Entries) -> tuple[NDArray[uint64], Numbers, Numbers]:
    """Returns the pairs that collide, as two numbers of 32 bits; how often they do; and a row of classes a side."""
    starts, sizes = lsh.find_buckets(segment, batch, _BELOW_KEY)
    # In the batch's own index, every entry meets itself.
    met = np.flatnonzero(sizes > (segment is batch))
    hit, places = lsh.bucket_ends(starts[met], sizes[met])
    sides = np.array([batch[met[hit]], segment[places]]) & _BELOW_KEY
    collisions = sides[0] << uint64(32) | sides[1] & uint64(_NUMBER)
    order = collisions.argsort()  # `np.unique` would sort stably, which takes several times as long.
    firsts = np.flatnonzero(np.diff(collisions[order], prepend=~uint64(0)))
    votes = np.diff(firsts, append=len(order))
    return collisions[order[firsts]], votes, (sides[:, order[firsts]] >> uint64(32)).astype(np.int64)


def _shared_samples(samples: Samples, ones: Numbers, others: Numbers) -> Numbers:
    """Counts the sampled shingles of each pair of positions. The work is that of the samples of `ones`."""
    held = np.repeat(np.arange(len(samples.sizes)), samples.sizes) << 32 | samples.hashes
    sizes = samples.sizes[ones]
    pairs = np.repeat(np.arange(len(ones)), sizes)
    places = np.arange(len(pairs)) + (np.cumsum(samples.sizes)[ones] - np.cumsum(sizes))[pairs]
    return np.bincount(pairs[_is_in(others[pairs] << 32 | samples.hashes[places], held)], minlength=len(ones))


def likeliest(samples: Samples, newcomers: Numbers, others: Numbers) -> set[tuple[int, int]]:
    """Returns the pairs of positions that are worth verifying, as (container, part), within each newcomer's budget."""
    holds = samples.lengths[newcomers] > samples.lengths[others]
    wholes, parts = np.where(holds, newcomers, others), np.where(holds, others, newcomers)
    extra = samples.lengths[wholes] - samples.lengths[parts]
    sized = (extra >= LEAST_EXTRA) & (samples.lengths[parts] >= SHORTEST_PART)
    holds, wholes, parts, extra = holds[sized], wholes[sized], parts[sized], extra[sized]
    size, shared = samples.sizes[parts], _shared_samples(samples, parts, wholes)
    # Each count gets the benefit of two or three standard errors.
    missing = SAMPLE_RATE * (size - shared - 2 * np.sqrt(size - shared))
    likely = (shared >= LEAST_SHARE * size - 1.3 * np.sqrt(size)) & (extra >= EXTRA_FOR_EACH_MISSING * missing)
    order = np.lexsort((extra, -shared / np.maximum(size, 1)))
    lengths, chosen = samples.lengths.tolist(), set()
    containers: Counter[int] = Counter()
    spent: Counter[int] = Counter()
    for newcomer_holds, whole, part in np.column_stack((holds, wholes, parts))[order[likely[order]]].tolist():
        containers[part] += not newcomer_holds
        spent[whole] += newcomer_holds * lengths[part]
        if spent[whole] <= PARTS_BUDGET * lengths[whole] if newcomer_holds else containers[part] <= MOST_CONTAINERS:
            chosen.add((whole, part))
    return chosen


class ShingleSet(Struct, gc=False):
    shingles: Hashes
    """Sorted, and each once."""
    length: int
    """With repeats."""

    @classmethod
    def of(cls, signed: MinHashes, position: int) -> "ShingleSet":
        return cls(signed.shingle_set(position), len(signed.in_reading_order(position)))


def share_contained(whole: ShingleSet, part: ShingleSet) -> float | None:
    """Returns how much of the part's shingles the whole has; None if it does not contain the part."""
    extra = whole.length - part.length
    if part.length < SHORTEST_PART or extra < LEAST_EXTRA:
        return None
    missing = len(part.shingles) - int(np.count_nonzero(_is_in(part.shingles, whole.shingles)))
    share = 1 - missing / len(part.shingles)
    return round(share, 3) if share >= LEAST_SHARE and extra >= EXTRA_FOR_EACH_MISSING * missing else None


def _is_in(values: Hashes | Numbers, ordered: Hashes | Numbers) -> NDArray[np.bool_]:
    """Unlike `np.isin` this does not read all of `ordered`, which for a book is long."""
    return np.asarray(ordered.take(ordered.searchsorted(values), mode="clip") == values)
