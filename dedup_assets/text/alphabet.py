"""What each character is to the shingling kernel, as a table that it can index by code point."""

import unicodedata
from functools import cache

import numpy as np
from numpy.typing import NDArray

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


def fold(character: str) -> str:
    """Strips case, width and accents, which OCR and old exports lose: `É` gives `e`, and `ß` gives `ss`."""
    return unicodedata.normalize("NFKD", character).casefold().translate(_ACCENTS)


@cache
def table() -> NDArray[np.uint32]:
    """Returns (role, factor, addend) for each code point below 2**16. Reading one takes h to h * factor + addend."""
    rows = np.zeros((0x10000, 3), np.uint32)
    for block, role in ((_IDEOGRAPHS, SPACELESS), (_HANGUL, LETTER)):
        rows[block.start : block.stop] = role, MULTIPLIER, 0
        rows[block.start : block.stop, 2] = np.arange(block.start, block.stop)
    others = (*range(_IDEOGRAPHS.start), *range(_IDEOGRAPHS.stop, _HANGUL.start), *range(_PRIVATE.stop, 0x10000))
    letters = [point for point in others if unicodedata.category(chr(point))[0] in "LNM"]
    rows[letters] = np.array([_step(fold(chr(point))) for point in letters], np.uint32)
    for block in _SPACELESS:
        roles = rows[block.start : block.stop, 0]
        roles[roles == LETTER] = SPACELESS
    return rows


def _step(folded: str) -> tuple[int, int, int]:
    factor, addend = 1, 0
    for character in folded:
        factor, addend = factor * MULTIPLIER, addend * MULTIPLIER + ord(character)
    return LETTER, factor & 0xFFFFFFFF, addend & 0xFFFFFFFF
