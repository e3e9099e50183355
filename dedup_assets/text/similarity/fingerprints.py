"""What is kept of a document so that later ones can find it: band keys, and a sketch of its signature."""

import math
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from msgspec import Struct
from numpy.typing import NDArray
from xxhash import xxh3_64_intdigest, xxh32_intdigest

from dedup_assets.text.similarity import lsh
from dedup_assets.text.similarity.minhash import PERMUTATIONS, Hashes, MinHashes, minhash_texts
from dedup_assets.text.similarity.thresholds import GroupingInput

NAME_KEYS = 2
LENGTH_TOLERANCE = 0.05
PICTURE_DISTANCE = 8
"""The most bits, of 64, in which the perceptual hashes of near-duplicate pictures differ."""
SKETCH_MARGIN = 0.2
"""Over four standard errors of a similarity that is estimated from the signature."""


class Fingerprints(Struct, dict=True):
    """The signatures and keys of some subjects, in their order."""

    signed: MinHashes
    keys: Hashes
    """The band keys, then NAME_KEYS."""
    comparable: NDArray[np.bool_]
    """Which subjects have words or a picture. The others are like nothing."""

    def sketches(self, positions: lsh.Numbers) -> NDArray[np.uint8]:
        """Returns the lowest byte of each value of these subjects' signatures."""
        return self.signed.signatures.astype(np.uint8)[positions]

    @cached_property
    def buckets(self) -> lsh.Buckets:
        return lsh.buckets(self.keys[self.comparable], np.flatnonzero(self.comparable))


def key_count(rows: int) -> int:
    """Returns the number of keys in a fingerprint."""
    return PERMUTATIONS // rows + NAME_KEYS


def fingerprint(subjects: Sequence[GroupingInput], rows: int) -> Fingerprints:
    """Signs the subjects, and makes keys of bands of `rows`. Keys are salted by owner, so all can share one index."""
    signed = minhash_texts([subject.text for subject in subjects])
    salts = owner_salts(subjects)
    bands = lsh.band_keys(signed.signatures, rows, salts)
    # A subject without a name repeats two bands in their place, which nominates nobody new.
    keys = np.hstack((bands, bands[:, :NAME_KEYS]))
    comparable = np.diff(signed.offsets) > 0
    for at, subject in enumerate(subjects):
        if subject.picture_hash is not None:
            # With a few words it keeps every other band, by which the text that it is a scan of finds it.
            columns = slice(None, None, 1 + int(comparable[at]))
            keys[at, columns] = lsh.picture_keys(subject.picture_hash, keys.shape[1], salts[at])[columns]
            signed.signatures[at], comparable[at] = 2**32 - 1, True
        elif subject.name:
            keys[at, -NAME_KEYS:] = _name_keys(subject)
    return Fingerprints(signed, keys, comparable)


def owner_salts(subjects: Sequence[GroupingInput]) -> NDArray[np.uint64]:
    return np.array([xxh3_64_intdigest(subject.owner.encode()) for subject in subjects], np.uint64)


def concatenate(parts: Sequence[Fingerprints]) -> Fingerprints:
    """Concatenates the parts, as if their subjects had been fingerprinted together."""
    lengths = np.concatenate([[0], *(np.diff(part.signed.offsets) for part in parts)])
    shingles = np.concatenate([part.signed.shingles for part in parts])
    signed = MinHashes(shingles, np.cumsum(lengths), np.vstack([part.signed.signatures for part in parts]))
    return Fingerprints(signed, np.vstack([part.keys for part in parts]), np.hstack([p.comparable for p in parts]))


def could_reach_threshold(ones: NDArray[np.uint8], others: NDArray[np.uint8], threshold: float) -> NDArray[np.bool_]:
    """Tells which pairs of sketches could reach the threshold. The rest collided by chance.

    A picture's sketch is all ones, and rules nothing out.
    """
    alike = np.count_nonzero(ones == others, axis=1) >= (threshold - SKETCH_MARGIN) * PERMUTATIONS
    return np.asarray(alike | (ones.min(axis=1) == 0xFF) | (others.min(axis=1) == 0xFF))


def _name_keys(subject: GroupingInput) -> list[int]:
    """Returns keys of the name and of two staggered classes of length, so that lengths within tolerance share one."""
    step = math.log1p(len(subject.text)) / -math.log1p(-LENGTH_TOLERANCE)
    name = f"{subject.owner}\0{subject.name}".encode(errors="replace")
    return [xxh32_intdigest(name, int(step + shift) // NAME_KEYS) for shift in range(NAME_KEYS)]
