"""Text to shingles and MinHash signatures, in one compiled pass, and the exact Jaccard similarity of shingles.

A shingle is three words, or five characters of a script without spaces. Punctuation and layout do not count;
digits do. A text of one or two words is one shingle. Signatures equal those of datasketch's `affine32` scheme
over the same shingle hashes. Those have 32 bits, so similarities read high beyond some ten million words.
"""

import unicodedata
from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

import numpy as np
from msgspec import Struct
from numba import njit
from numpy import uint32, uint64
from numpy.typing import NDArray

if TYPE_CHECKING:
    from datasketch import LeanMinHash

PERMUTATIONS = 128
SEED = 1
SEPARATOR, LETTER, SPACELESS = 0, 1, 2
MULTIPLIER = 0x9E3779B1
"""A word's hash is the polynomial, in this number and modulo 2**32, of its folded code points."""

_IDEOGRAPHS = range(0x3400, 0xA000)
_HANGUL = range(0xAC00, 0xD7A4)
_PRIVATE = range(0xD7A4, 0xF900)
_SPACELESS = (
    range(0x0E00, 0x10A0),  # Thai, Lao, Tibetan, Myanmar
    range(0x1780, 0x1800),  # Khmer
    range(0x2E80, 0x3200),  # radicals, kana, bopomofo
    range(0xF900, 0xFB00),  # compatibility ideographs
    range(0xFF66, 0xFFA0),  # half-width kana
)
_ACCENTS = dict.fromkeys(range(0x0300, 0x0370))

Hashes = NDArray[uint32]


class MinHashes(Struct):
    """The shingles and signatures of some texts, in their order."""

    shingles: Hashes
    """Text after text, in reading order and with repeats."""
    offsets: NDArray[np.int64]
    signatures: Hashes

    def in_reading_order(self, position: int) -> Hashes:
        return self.shingles[self.offsets[position] : self.offsets[position + 1]]

    def shingle_set(self, position: int) -> Hashes:
        """Returns one text's shingles, sorted and each once. `np.unique` takes four times as long."""
        ordered = np.sort(self.in_reading_order(position))
        return np.concatenate((ordered[:1], ordered[1:][ordered[1:] != ordered[:-1]]))


def minhash_texts(texts: Sequence[str], *, shingles_only: bool = False) -> MinHashes:
    """Returns the texts' shingles and, unless `shingles_only`, their MinHash signatures."""
    encoded = [text.encode("utf-8", "replace") for text in texts]
    ends = np.cumsum([len(each) for each in encoded], dtype=np.int64)
    data = np.frombuffer(b"".join(encoded), np.uint8)
    # A token takes two bytes or more, but for a text's last. Pages that are never written cost no memory.
    shingles = np.empty(len(data) // 2 + len(texts) + 1, uint32)
    offsets = np.zeros(len(texts) + 1, np.int64)
    signatures = np.empty((len(texts), 0 if shingles_only else PERMUTATIONS), uint32)
    _sign(data, ends, character_table(), permutations(), shingles, offsets, signatures)
    return MinHashes(shingles[: offsets[-1]], offsets, signatures)


def lean_minhash(text: str) -> "LeanMinHash":
    """Returns the text's signature, for use with datasketch. It is comparable only with others made here."""
    from datasketch import LeanMinHash

    return LeanMinHash(seed=SEED, hashvalues=minhash_texts([text]).signatures[0], scheme="affine32")


@cache
def permutations() -> Hashes:
    """Returns the odd factors and the addends that datasketch draws. Importing it would take a second."""
    random = np.random.RandomState(SEED)
    factors = 2 * random.randint(0, 2**31, PERMUTATIONS, uint32) + 1
    return np.array([factors, random.randint(0, 2**32, PERMUTATIONS, uint32)])


@cache
def character_table() -> NDArray[np.uint32]:
    """Returns (role, factor, addend) for each code point below 2**16. Reading one takes h to h * factor + addend."""
    rows = np.zeros((0x10000, 3), np.uint32)
    for block, role in ((_IDEOGRAPHS, SPACELESS), (_HANGUL, LETTER)):
        rows[block.start : block.stop] = role, MULTIPLIER, 0
        rows[block.start : block.stop, 2] = np.arange(block.start, block.stop)
    others = (*range(_IDEOGRAPHS.start), *range(_IDEOGRAPHS.stop, _HANGUL.start), *range(_PRIVATE.stop, 0x10000))
    letters = [point for point in others if unicodedata.category(chr(point))[0] in "LNM"]
    rows[letters] = np.array([_step(chr(point)) for point in letters], np.uint32)
    for block in _SPACELESS:
        roles = rows[block.start : block.stop, 0]
        roles[roles == LETTER] = SPACELESS
    return rows


def _step(letter: str) -> tuple[int, int, int]:
    """Returns a letter's row, without the case, width and accents that OCR and old exports lose: `ß` is `ss`."""
    factor, addend = 1, 0
    for character in unicodedata.normalize("NFKD", letter).casefold().translate(_ACCENTS):
        factor, addend = factor * MULTIPLIER, addend * MULTIPLIER + ord(character)
    return LETTER, factor & 0xFFFFFFFF, addend & 0xFFFFFFFF


@njit(cache=True, nogil=True)
def jaccard(one: Hashes, other: Hashes) -> float:
    """Returns the Jaccard similarity of two shingle sets; 0 if they are empty."""
    i = j = shared = 0
    while i < len(one) and j < len(other):
        left, right = one[uint64(i)], other[uint64(j)]
        shared += left == right
        i += left <= right
        j += left >= right
    return shared / (len(one) + len(other) - shared) if shared else 0.0


@njit(cache=True, nogil=True)
def _sign(
    data: NDArray[np.uint8],
    ends: NDArray[np.int64],
    characters: Hashes,
    affine: Hashes,
    shingles: Hashes,
    offsets: NDArray[np.int64],
    signatures: Hashes,
) -> None:
    start = 0
    for text in range(len(ends)):
        free = shingles[offsets[text] :]
        count = _shingle(free, _tokenise(data[start : ends[text]], characters, free))
        _minimise(free[:count], affine, signatures[text])
        offsets[text + 1] = offsets[text] + count
        start = ends[text]


# The casts below keep numba from widening to 64 bits or checking for negative indices, which would halve the speed.


@njit(nogil=True)
def _tokenise(data: NDArray[np.uint8], characters: Hashes, tokens: Hashes) -> int:
    """Hashes each word of valid UTF-8; in a script without spaces, each character with the two before it."""
    at = count = run_end = 0
    word = inside = last = before_last = uint32(0)
    while at < len(data):
        point = uint32(data[uint64(at)])
        at += 1
        if point >= 0x80:
            more = 1 + (point >= 0xE0) + (point >= 0xF0)
            point = uint32(point & (0x3F >> more))
            for _ in range(more):
                point = uint32(point << 6 | data[at] & 0x3F)
                at += 1
            if point > 0xFFFF or characters[point, 0] == SPACELESS:
                tokens[count] = word
                count += int(inside)
                if count != run_end:
                    last = before_last = uint32(0)
                point = point if point > 0xFFFF else characters[point, 2]
                tokens[count] = uint32(uint32(before_last * MULTIPLIER + last) * MULTIPLIER + point)
                before_last, last = last, point
                run_end = count = count + 1
                word = inside = uint32(0)
                continue
        # No branch at the end of a word: the processor could not predict it.
        letter = uint32(characters[point, 0] == LETTER)
        tokens[uint64(count)] = word
        count += int(inside > letter)
        word = uint32(word * characters[point, 1] + characters[point, 2])
        inside = letter
    tokens[count] = word
    return count + int(inside)


@njit(nogil=True)
def _shingle(tokens: Hashes, count: int) -> int:
    """Replaces tokens by the hashes of their 3-grams, mixed as datasketch mixes its input."""
    first = second = uint32(0)
    made = 0
    for at in range(count):
        third = tokens[uint64(at)]
        if at >= 2 or at == count - 1:
            mixed = uint32(first * uint32(0x2C1B3C6D) + second * uint32(0x297A2D39) + third)
            mixed = uint32(uint32(mixed ^ mixed >> uint32(16)) * uint32(0x85EBCA6B))
            mixed = uint32(uint32(mixed ^ mixed >> uint32(13)) * uint32(0xC2B2AE35))
            tokens[uint64(made)] = mixed ^ mixed >> uint32(16)
            made += 1
        first, second = second, third
    return made


@njit(nogil=True)
def _minimise(shingles: Hashes, affine: Hashes, signature: Hashes) -> None:
    """Writes the least shingle under each permutation into the signature."""
    for k in range(len(signature)):
        factor, addend, least = affine[0, k], affine[1, k], uint32(0xFFFFFFFF)
        for at in range(len(shingles)):
            least = min(least, uint32(factor * shingles[at] + addend))
        signature[k] = least
