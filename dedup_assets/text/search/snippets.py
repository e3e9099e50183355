"""Cuts the place out of a text at which a search has found it."""

import re
import unicodedata
from collections.abc import Sequence

from msgspec import Struct

from dedup_assets.store.search.terms import SearchTerm
from dedup_assets.text.search.words import placed_words, spaced

_LENGTH, _LEAD = 240, 60
"""In characters: of a snippet, and of what comes before its first match."""
_STEP, _OVERLAP = 3_000, 600
_FURTHER_STEPS = 10
"""How far to go on after the first match, for a place that has more of the terms."""
_SPACE = re.compile(r"\s")

Span = tuple[int, int]


class Snippet(Struct, frozen=True):
    text: str
    """Plain text, never markup. An ellipsis stands where it was cut."""
    marks: list[Span]
    """Start and end of each match in `text`, in order and apart."""

    def pieces(self) -> list[tuple[str, bool]]:
        """Splits the text into runs, and says of each whether it is a match."""
        cuts = [0, *(at for mark in self.marks for at in mark), len(self.text)]
        return [(self.text[cuts[n] : cuts[n + 1]], n % 2 == 1) for n in range(len(cuts) - 1) if cuts[n] < cuts[n + 1]]


def snippet(text: str, terms: Sequence[SearchTerm]) -> Snippet:
    """Takes an early place that shows as many of the terms as it can, or the beginning if there is no match."""
    start, end = _richest_stretch(text, terms)
    stretch = unicodedata.normalize("NFC", " ".join(text[start:end].split()))
    matches = _matches(stretch, terms)

    def terms_shown(first: Span) -> int:
        return len({term for (at, _), term in matches if first[0] <= at < first[0] + _LENGTH - _LEAD})

    best = max((span for span, _ in matches), key=terms_shown, default=(0, 0))
    left = _word_start(stretch, max(0, best[0] - _LEAD), best[0])
    right = _word_start(stretch, max(left + _LENGTH, best[1]), len(stretch))
    opening, shown = "… " * bool(start or left), stretch[left:right].rstrip()
    marks: list[Span] = []
    for (first, last), _ in matches:
        if left <= first < left + len(shown):
            first, last = first - left + len(opening), min(last - left, len(shown)) + len(opening)
            if marks and first <= marks[-1][1]:
                first, last = marks[-1][0], max(marks.pop()[1], last)
            marks.append((first, last))
    return Snippet(opening + shown + " …" * (right < len(stretch) or end < len(text)), marks)


def _richest_stretch(text: str, terms: Sequence[SearchTerm]) -> Span:
    """Goes through overlapping stretches, so that only one of a long text needs the places of its words."""
    best, most, patience = (0, _STEP), 0, _FURTHER_STEPS
    needles = [term.needle for term in terms]
    for at in range(0, len(text), _STEP):
        start, end = _word_start(text, max(0, at - _OVERLAP), at), _word_start(text, at + _STEP, len(text))
        held = spaced(text[start:end])
        if (count := sum(needle in held for needle in needles)) > most:
            best, most = (start, end), count
        patience -= most > 0
        if most == len(needles) or not patience:
            break
    return best


def _matches(text: str, terms: Sequence[SearchTerm]) -> list[tuple[Span, SearchTerm]]:
    placed, found = list(placed_words(text)), []
    for at, first in enumerate(placed):
        for term in terms:
            if first.word.startswith(term.words[0]):
                run = placed[at : at + len(term.words)]
                if f" {' '.join(each.word for each in run)} ".startswith(term.needle):
                    found.append(((first.start, run[-1].end), term))
    return found


def _word_start(text: str, at: int, limit: int) -> int:
    """Moves on to just after a space, if one comes soon, and never past the limit."""
    space = _SPACE.search(text, at, min(at + _LEAD, limit)) if at else None
    return space.end() if space else min(at, limit)
