"""Which hyphens are part of a word, and which may only break a line.

At a line's end nothing tells `well-/known` from `inter-/national`, so the text hash leaves out every hyphen
between letters. The look then holds where they stood, and keeps `re-sign` apart from `resign`.
"""

import re
import unicodedata

from msgspec import Struct

_HYPHENS = "\u2010\u2011\u2212"
_AFTER_A_WORD = re.compile(r"-(?<=[^\s\d-]-)")
_NO_LETTER = re.compile(r"[\W\d_]+")
_LINE_END = re.compile(r"[^\S\r\n]*+[\r\n]")


class Hyphens(Struct, frozen=True, array_like=True):
    """Each hyphen is given as the number of letters before it, which no layout changes."""

    certain: frozenset[int] = frozenset()
    at_line_ends: frozenset[int] = frozenset()

    def agree(self, other: "Hyphens") -> bool:
        return self.certain - other.certain <= other.at_line_ends and other.certain - self.certain <= self.at_line_ends


def occur_in(text: str) -> bool:
    return bool(_AFTER_A_WORD.search(text)) or any(hyphen in text for hyphen in _HYPHENS)


def find(text: str) -> Hyphens:
    text = unicodedata.normalize("NFKC", text)
    for hyphen in _HYPHENS:
        text = text.replace(hyphen, "-")
    certain: set[int] = set()
    at_line_ends: set[int] = set()
    letters = start = 0
    for found in _AFTER_A_WORD.finditer(text):
        letters += len(_NO_LETTER.sub("", text[start : found.start()]))
        start = found.end()
        (at_line_ends if _LINE_END.match(text, start) else certain).add(letters)
    return Hyphens(frozenset(certain), frozenset(at_line_ends))
