"""Chooses a field's value among its candidates, and says whether it is sure. Every field is decided here."""

from collections.abc import Callable, Hashable, Iterable, Mapping
from typing import Generic, NamedTuple, TypeVar

from dedup_assets.invoices.page.layout import TextLine

T = TypeVar("T")

LIKELY = 2
"""With fewer points a candidate is no reading of the field."""
SURE = 6
MARGIN = 2
"""A rival that is fewer points behind is near."""


class Candidate(NamedTuple, Generic[T]):
    """A value that a field may have, the line that it stands in, and the names of the clues that hold for it."""

    value: T
    line: TextLine
    clues: frozenset[str]


class FieldValue(NamedTuple, Generic[T]):
    """The candidate that was chosen."""

    value: T
    line: TextLine
    clues: frozenset[str]
    score: float
    sure: bool


class Weights(NamedTuple):
    """The points that each clue gives to a candidate for one field."""

    confirming: Mapping[str, float]
    """Clues that say what a value is, such as a caption or a sum that works out."""
    circumstantial: Mapping[str, float]
    """Clues that only make it more or less likely, such as its place and size."""
    doubting: tuple[str, ...] = ()
    """Clues that leave it as likely as it was, but never sure."""

    def score(self, clues: Iterable[str]) -> float:
        counted = (clue for clue in clues if clue not in self.doubting)
        return sum(self.confirming[clue] if clue in self.confirming else self.circumstantial[clue] for clue in counted)


def clues_that_hold(**tests: object) -> frozenset[str]:
    return frozenset(clue for clue, holds in tests.items() if holds)


def choose(
    candidates: Iterable[Candidate[T]], weights: Weights, key: Callable[[T], Hashable] = lambda value: value
) -> FieldValue[T] | None:
    """The candidate with most points, or the first of several. Those whose values have another `key` are its rivals.

    It is sure if it has enough points, a clue confirms it, none casts doubt on it, and no rival is near.
    """
    ranked = sorted(((weights.score(each.clues), each) for each in candidates), key=lambda pair: -pair[0])
    if not ranked or ranked[0][0] < LIKELY:
        return None
    score, best = ranked[0]
    confirmed = not best.clues.isdisjoint(weights.confirming) and best.clues.isdisjoint(weights.doubting)
    contested = any(key(each.value) != key(best.value) for points, each in ranked if points > score - MARGIN)
    return FieldValue(*best, score, score >= SURE and confirmed and not contested)
