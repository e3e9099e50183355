"""Checks the compiled MinHash and LSH kernels against datasketch, fed by a tokeniser in plain Python."""

from collections.abc import Iterator, Sequence
from functools import cache

import numpy as np
from datasketch import MinHash, MinHashLSH

from dedup_assets.settings import GroupingSettings
from dedup_assets.text.similarity import lsh
from dedup_assets.text.similarity.fingerprints import fingerprint
from dedup_assets.text.similarity.minhash import LETTER, MULTIPLIER, PERMUTATIONS, SEED, SPACELESS, character_table
from dedup_assets.text.similarity.thresholds import GroupingInput, lowest_threshold


def disagreements(texts: Sequence[str]) -> list[int]:
    """Returns the positions of the texts whose signature, or whose candidates among the earlier texts, are wrong.

    Of crowded buckets, only the ends have to be offered. Give it a sample: band keys have 32 bits, so two are equal
    by accident in one of 20,000 samples of 100 texts, and in one of 200 samples of 1,000.
    """
    rows = lsh.rows_per_band(lowest_threshold(GroupingSettings()))
    prints = fingerprint([GroupingInput("", text) for text in texts], rows)
    later, earlier = lsh.candidates_within(prints.buckets)
    index = MinHashLSH(num_perm=PERMUTATIONS, params=(PERMUTATIONS // rows, rows))
    wrong = []
    for position, text in enumerate(texts):
        minhash = MinHash(PERMUTATIONS, SEED, hashfunc=int, scheme="affine32")
        expected: list[int] = []
        if shingles := _shingles(list(_tokens(text))):
            minhash.update_batch(shingles)
            expected = sorted(index.query(minhash))
            index.insert(position, minhash)
        required = {*expected[: lsh.BUCKET_ENDS], *expected[-lsh.BUCKET_ENDS :]}
        same_candidates = required <= set(earlier[later == position].tolist()) <= set(expected)
        if not (same_candidates and np.array_equal(minhash.hashvalues, prints.signed.signatures[position])):
            wrong.append(position)
    return wrong


def _shingles(tokens: list[int]) -> set[int]:
    padded = [0] * (3 - len(tokens)) + tokens if tokens else []
    triples = zip(padded, padded[1:], padded[2:], strict=False)
    return {(first * 0x2C1B3C6D + second * 0x297A2D39 + third) % 2**32 for first, second, third in triples}


def _tokens(text: str) -> Iterator[int]:
    """Yields the hash of each word; in a script without spaces, that of each character with the two before it."""
    word: int | None = None
    last = before_last = 0
    for role, factor, addend in map(_table_row, f"{text} "):
        if role == LETTER:
            word = ((word or 0) * factor + addend) % 2**32
        elif word is not None:
            yield word
            word, last, before_last = None, 0, 0
        if role == SPACELESS:
            yield (before_last * MULTIPLIER + last) * MULTIPLIER + addend
            before_last, last = last, addend


@cache
def _table_row(character: str) -> list[int]:
    point = ord(character)
    return [SPACELESS, 0, point] if point > 0xFFFF else character_table()[point].tolist()
