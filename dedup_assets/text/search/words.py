"""Splits text into the words that are indexed and searched for, without case or accents.

A word is a run of letters or a run of digits, so `INV2041` and `INV-2041` are the same two. In scripts that put no
space between words each character is a word, and what is typed in them is looked for as a phrase.
"""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

VERSION = 1
"""When it is raised, the index is built again."""

# A longer run counts as several words: PostgreSQL refuses one of over 2 KB.
_WORD = re.compile(r"[0-9]{1,64}|[^ 0-9]{1,64}")
_UNSPACED = re.compile(
    "[\u0e00-\u0fff\u1000-\u109f\u1780-\u17ff"  # Thai, Lao, Tibetan, Myanmar, Khmer
    "\u3005-\u31ff\u3400-\u9fff\uac00-\ud7a3\U00020000-\U0003ffff]"  # kana, Han, Hangul
)
_IGNORED = re.compile(
    "[\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff"  # accents
    "\u0591-\u05bd\u05bf\u05c1\u05c2\u05c4\u05c5\u05c7\u0640\u064b-\u065f\u0670"  # Hebrew and Arabic vowel points
    "\xad\u200c-\u200f\u2060\ufe00-\ufe0f\U000e0100-\U000e01ef]"  # soft hyphen, joiners, variation selectors
)
_PLAIN = {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ħ": "h", "\u0131": "i", "æ": "ae", "œ": "oe", "þ": "th"}


class _Spellings(dict[int, str]):
    """A table for `str.translate` that works each character out when it first meets it."""

    def __missing__(self, code: int) -> str:
        given = chr(code)
        if given in "™℠\u02bc":
            self[code] = " "
        elif "\uac00" <= given <= "\ud7a3":  # A syllable of Hangul would fall into letters.
            self[code] = f" {given} "
        else:
            parts = unicodedata.normalize("NFKD", unicodedata.normalize("NFKD", given).casefold())
            self[code] = "".join(map(_spelling, parts))
        return self[code]


def _spelling(character: str) -> str:
    if _IGNORED.match(character):
        return ""
    if character.isdecimal():
        return str(int(character))
    if unicodedata.category(character)[0] not in "LMN":
        return " "
    return f" {character} " if _UNSPACED.match(character) else _PLAIN.get(character, character)


_SPELLINGS = _Spellings()


class PlacedWord(NamedTuple):
    word: str
    start: int
    end: int


def words(text: str) -> list[str]:
    return _WORD.findall(unicodedata.normalize("NFC", text).translate(_SPELLINGS))


def spaced(text: str) -> str:
    """Gives the words with a space on either side of each, so that a word or a phrase is a substring."""
    return f" {' '.join(words(text))} "


def placed_words(text: str) -> Iterator[PlacedWord]:
    """Yields the same words as `words` does, each with its span in a text that is in NFC."""
    spellings = [_SPELLINGS[ord(character)] for character in text]
    origins = [at for at, spelling in enumerate(spellings) for _ in spelling]
    for found in _WORD.finditer("".join(spellings)):
        end = origins[found.end() - 1] + 1
        while end < len(text) and not spellings[end]:
            end += 1
        yield PlacedWord(found[0], origins[found.start()], end)
