"""The levels of a PDF's headings: from its outline, which may also name more, and else from type and numbering."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict, deque
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

from dedup_assets.formats.pdf.fragments import Fragment
from dedup_assets.formats.pdf.headings import LABEL, NUMBER, Headings

_UNNUMBERED = 9


class Bookmark(NamedTuple):
    level: int
    title: str
    page: int


class _Rank(NamedTuple):
    """How a heading is set. The lesser of two is the more important."""

    smallness: float
    depth: int
    """Of its number."""
    plainness: tuple[bool, ...]


def heading_levels(fragments: Sequence[Fragment], headings: Headings, bookmarks: list[Bookmark]) -> dict[int, int]:
    """Returns the level of each heading by its position. A lower level is a more important heading."""
    # What is set as a heading comes first, since a table of contents on its page has the same words.
    listed, missing = _in_outline(fragments, sorted(headings.found), bookmarks)
    if missing:
        listed |= _in_outline(fragments, (at for at in headings.short if at not in headings.found), missing)[0]
    ranks = _ranks(fragments, sorted({*headings.found, *listed}), headings.kickers)
    # A heading that the outline leaves out is on the level of those that are set like it, or else below them all.
    deepest = max(listed.values(), default=0)
    level_of = {rank: deepest + 1 + order for order, rank in enumerate(sorted(set(ranks.values())))}
    for (rank, level), _ in reversed(Counter((ranks[at], level) for at, level in listed.items()).most_common()):
        level_of[rank] = level
    return {at: level_of[rank] for at, rank in ranks.items()} | listed


def _in_outline(
    fragments: Sequence[Fragment], positions: Iterable[int], bookmarks: list[Bookmark]
) -> tuple[dict[int, int], list[Bookmark]]:
    """Looks for each bookmark's title on its page. Returns the levels by position, and the bookmarks not found."""
    pages = {bookmark.page for bookmark in bookmarks}
    by_title: defaultdict[tuple[int, str], deque[int]] = defaultdict(deque)
    for at in positions:
        if fragments[at].page in pages:
            for key in _keys(fragments[at].text):
                by_title[fragments[at].page, key].append(at)
    levels: dict[int, int] = {}
    missing = []
    for bookmark in bookmarks:
        for key in _keys(bookmark.title):
            places = by_title.get((bookmark.page, key))
            while places and places[0] in levels:
                places.popleft()
            if places:
                levels[places[0]] = bookmark.level
                break
        else:
            missing.append(bookmark)
    return levels, missing


def _keys(title: str) -> list[str]:
    """A title's letters and digits, and the same without its number."""
    forms = (title, title[label.end() :]) if (label := LABEL.match(title)) else (title,)
    return [key for form in forms if (key := "".join(filter(str.isalnum, form)).casefold())]


def _ranks(fragments: Sequence[Fragment], positions: list[int], kickers: set[int]) -> dict[int, _Rank]:
    """A heading without a number is as deep as the least deep that are set like it and have one."""
    numbers = {at: number[1].split(".") for at in positions if (number := NUMBER.match(fragments[at].text))}
    least = {fragments[at].style: len(parts) for at, parts in sorted(numbers.items(), key=lambda each: -len(each[1]))}
    ranks = {}
    for at in positions:
        style, text = fragments[at].style, fragments[at].text
        depth = len(numbers[at]) if at in numbers else 1 if at - 1 in kickers else least.get(style, _UNNUMBERED)
        plainness = () if style in least else (not LABEL.match(text), not text.isupper(), not style.bold, style.italic)
        ranks[at] = _Rank(-style.size, depth, plainness)
    # Whatever stands between 3.1 and 3.2 is part of 3.1, even if it is larger.
    for before, after in pairwise(numbers):
        if len(numbers[after]) > 1 and numbers[before][0] == numbers[after][0]:
            for at in positions[bisect_right(positions, before) : bisect_left(positions, after)]:
                ranks[at] = max(ranks[at], ranks[before]._replace(depth=_UNNUMBERED))
    return ranks
