"""Compares short texts letter by letter.

A word that is spelled otherwise costs three shingles, and a lost ending costs all of its own. In a short text that
soon takes a copy under the threshold, although few of its letters differ.
"""

import re
from collections import Counter

from rapidfuzz.distance import Levenshtein

from dedup_assets.text.folding import fold

LONGEST = 5_000
"""In characters, for the longer of two texts."""
EDITS_FOR_DISTANCE = 0.3
"""The share of letters that may differ, for each unit by which the threshold is below 1."""
SWAPS_FOR_DISTANCE = 0.15
"""Likewise the share of words that may be swapped for unlike ones. That alone would not cross the threshold."""
STRAY = 4
"""Fewer letters than this, read in a picture, may be shapes that OCR took for text."""

_SHORTEST_TERM = 4
"""In letters. A shorter word may be a symbol, such as a Greek letter, or markup."""
_ENDS = (1.0, 1.03, 0.97, 1.06)
"""Where the shorter text may end in the longer, as a multiple of its own length."""
_NO_LETTER, _NO_DIGIT = re.compile(r"[\W_]+"), re.compile(r"\D+")


def letters(text: str) -> str:
    """Returns a text's letters and digits, without case and accents."""
    return _NO_LETTER.sub("", fold(text))


def begins_alike(one: str, other: str, threshold: float) -> bool:
    """Tells whether the shorter letters are the start of the longer but for a few edits, and likewise their digits.

    Digits are weighed apart, since they are often all that tells two short texts on one template from each other.
    """
    allowed = EDITS_FOR_DISTANCE * (1 - threshold)
    shorter, longer = sorted((one, other), key=len)
    return _starts(longer, shorter, allowed) and _starts(_digits(longer), _digits(shorter), 2 * allowed)


def swaps_terms(one: str, other: str, threshold: float) -> bool:
    """Tells whether one text has unlike words in place of the other's: many, or the same one more than once.

    That is how texts on one template differ, such as the pages on `commit` and on `rollback`. Two exports do not.
    """
    first, second = (_NO_LETTER.split(fold(text)) for text in (one, other))
    edits = Levenshtein.editops(first, second)
    replaced = ((first[each.src_pos], second[each.dest_pos]) for each in edits if each.tag == "replace")
    swaps = Counter(
        words
        for words in replaced
        if min(map(len, words)) >= _SHORTEST_TERM and Levenshtein.normalized_similarity(*words) < 0.5
    )
    allowed = SWAPS_FOR_DISTANCE * (1 - threshold) * min(len(first), len(second))
    return swaps.total() > allowed or swaps.total() > len(swaps)


def captions_agree(one: str, other: str) -> bool:
    """Tells whether the letters read in two pictures allow that they are one picture."""
    if min(len(one), len(other)) < STRAY:
        return True
    return _digits(one) == _digits(other) and Levenshtein.normalized_similarity(one, other) >= 0.75


def _starts(longer: str, shorter: str, allowed: float) -> bool:
    edits = int(allowed * len(shorter))
    starts = (longer[: round(end * len(shorter))] for end in _ENDS)
    return any(Levenshtein.distance(shorter, start, score_cutoff=edits) <= edits for start in starts)


def _digits(letters: str) -> str:
    return _NO_DIGIT.sub("", letters)
