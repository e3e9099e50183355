"""Aligns two long sequences of words in close to linear time.

Phrases that occur once in each text are anchors. What lies between two anchors is aligned exactly if it is short,
and else through a sliding window, which is always right but may mark more than it has to.
"""

from bisect import bisect_left
from collections.abc import Iterator, Sequence
from difflib import Match

from rapidfuzz.distance import LCSseq

WINDOW = 4_000
"""In words. Exact alignment takes the square of this, in bits."""

_PHRASE = 4
_SWEEPS = 3
_CHANCE = 2
"""So few words in common, amid larger changes, are an accident."""


def matches(left: Sequence[str], right: Sequence[str]) -> list[Match]:
    """Returns the runs of words that the two have in common, in order. No two runs touch on both sides."""
    codes: dict[str, int] = {}
    a, b = ([codes.setdefault(word, len(codes)) for word in words] for words in (left, right))
    anchors = _anchors(a, b) if max(len(a), len(b)) > WINDOW else []
    found: list[Match] = []
    i = j = 0
    for x, y in [*anchors, (len(a), len(b))]:
        if x > i and y > j:
            for match in _align_gap(a, b, i, x, j, y):
                _append(found, match)
        if x < len(a):
            _append(found, Match(x, y, 1))
        i, j = x + 1, y + 1
    # Dropping one accident widens the changes beside the next.
    for _ in range(_SWEEPS):
        found = _drop_chance_matches(found, len(a), len(b))
    return found


def _append(found: list[Match], match: Match) -> None:
    if found and found[-1].a + found[-1].size == match.a and found[-1].b + found[-1].size == match.b:
        found[-1] = Match(found[-1].a, found[-1].b, found[-1].size + match.size)
    else:
        found.append(match)


def _unique_phrases(words: list[int]) -> dict[tuple[int, ...], int]:
    places: dict[tuple[int, ...], int] = {}
    for at, phrase in enumerate(zip(*(words[skip:] for skip in range(_PHRASE)), strict=False)):
        places[phrase] = -1 if phrase in places else at
    return {phrase: at for phrase, at in places.items() if at >= 0}


def _anchors(a: list[int], b: list[int]) -> list[tuple[int, int]]:
    """Returns the longest chain of shared unique phrases that keeps its order in both texts."""
    in_b = _unique_phrases(b)
    pairs = [(at, in_b[phrase]) for phrase, at in _unique_phrases(a).items() if phrase in in_b]
    ends: list[int] = []
    ranks = []
    for _, y in pairs:
        rank = bisect_left(ends, y)
        ends[rank : rank + 1] = [y]
        ranks.append(rank)
    chain: list[tuple[int, int]] = []
    for pair, rank in zip(reversed(pairs), reversed(ranks), strict=True):
        if rank == len(ends) - 1 - len(chain):
            chain.append(pair)
    return chain[::-1]


def _align_gap(a: list[int], b: list[int], i: int, a_end: int, j: int, b_end: int) -> Iterator[Match]:
    while i < a_end and j < b_end:
        x, y = min(i + WINDOW, a_end), min(j + WINDOW, b_end)
        blocks = LCSseq.editops(a[i:x], b[j:y]).as_matching_blocks()
        # A window's far half is aligned blind to what follows, so it is left to the next window.
        reach = WINDOW if (x, y) == (a_end, b_end) else WINDOW // 2
        passed = min(reach, x - i), min(reach, y - j)
        for block in blocks:
            length = min(block.size, reach - max(block.a, block.b))
            if length <= 0:
                break
            yield Match(i + block.a, j + block.b, length)
            if reach < WINDOW and max(block.a, block.b) + length > reach // 2:
                passed = block.a + length, block.b + length
        i, j = i + passed[0], j + passed[1]


def _drop_chance_matches(found: list[Match], a_end: int, b_end: int) -> list[Match]:
    def gap(before: Match, after: Match) -> int:
        return max(after.a - before.a, after.b - before.b) - before.size

    def lost_between(length: int, one: int, other: int) -> bool:
        return one > length < other and one + other > 6 * length

    edged = [Match(0, 0, 0), *found, Match(a_end, b_end, 0)]
    return [
        match
        for before, match, after in zip(edged, found, edged[2:], strict=False)
        if match.size > _CHANCE or not lost_between(match.size, gap(before, match), gap(match, after))
    ]
