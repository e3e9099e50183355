"""Finds the element that holds a web page's content.

Every block gets a weight, which is high for prose and negative for links. The core is the element in which weight is
densest. It is widened to take in its twins, such as the other posts of a thread, and surroundings that add much.
"""

import re
from itertools import accumulate, pairwise

from dedup_assets.formats.html.hints import Hint
from dedup_assets.formats.html.layout import Layout, Placement
from dedup_assets.records import Block, Kind
from dedup_assets.text.normalise import is_furniture

LABEL = 25
"""In characters. A paragraph weighs by how much longer it is than this."""
DECAY = 0.6
"""What is left of a block's weight, in a density, with each level that it lies deeper."""
DOUBT = 0.25
"""What is left of an element's density for each hint that it is furniture."""
GAIN = 0.2
"""The share by which surroundings must add to the content's weight."""
MOSTLY = 0.7

_STRUCTURED = frozenset({Kind.CELL, Kind.CODE, Kind.LIST_ITEM})
_DIVISIONS = frozenset({"section", "article", "li", "tr", "dl"})
_PARTS_OF_A_TEXT = frozenset({"p", "pre", "ul", "ol", "dl", "table", "blockquote", "figure", "section"})
_CUT_SHORT = ("…", "...", "…]", "...]")
"""The end of a teaser."""
_WORD = re.compile(r"\w+")
_FIRST_CLASS = re.compile(r"\s*([^\s\d]*)")


class Content:
    """Where a page's content is. Regions and blocks are known by their positions in the layout."""

    def __init__(self, layout: Layout, title: str) -> None:
        self._layout, self._regions = layout, layout.regions
        self.headline = _headline(layout, title)
        weights = list(map(_weight, layout.blocks, layout.placements))
        self.hints = self._credible_hints(weights)
        self.weights, densities = self._weigh(weights)
        """By region, without its hinted parts."""
        self.core = self._densest(densities)
        self._path = list(layout.path(self.core))
        self._forks, self.is_hinted = self._branches()
        self.region = self._widened()
        placed = zip(weights, layout.placements, strict=True)
        prose = [0 if weight < 0 or self.is_hinted[placement.region] else weight for weight, placement in placed]
        self.share = sum(prose[self._regions[self.region].start : self._regions[self.region].end]) / (sum(prose) or 1)
        """Of the page's prose, without its hinted parts."""

    def with_headline(self) -> int:
        """The smallest region that holds the content and its headline."""
        path = self._layout.path(self.region)
        return next((at for at in path if self.headline is None or self._regions[at].holds(self.headline)), 0)

    def _credible_hints(self, weights: list[float]) -> list[Hint]:
        """A wrapper is often named after one thing in it. It is known by holding the main part, or most prose."""
        prose = [0, *accumulate(max(weight, 0) for weight in weights)]
        hints = [region.hint for region in self._regions]
        holds_main = [region.is_main for region in self._regions]
        for at in range(len(hints) - 1, -1, -1):
            region = self._regions[at]
            holds_main[region.parent] |= holds_main[at]
            if hints[at]:
                holds_most = prose[region.end] - prose[region.start] > MOSTLY * prose[-1]
                may_wrap = hints[at] <= Hint.FRAME or region.holds(self.headline)
                if not at or holds_main[at] or (holds_most and may_wrap):
                    hints[at] = Hint.NONE
        return hints

    def _weigh(self, of_blocks: list[float]) -> tuple[list[float], list[float]]:
        """Sums the weights for each region: plainly, and as a density. A mere wrapper is no level."""
        weights = [0.0] * len(self._regions)
        for placement, weight in zip(self._layout.placements, of_blocks, strict=True):
            weights[placement.region] += weight
        densities = weights.copy()
        for at in range(len(weights) - 1, 0, -1):
            if weights[at] and not self.hints[at]:
                region = self._regions[at]
                outer = self._regions[region.parent]
                is_level = 1 < region.end - region.start < outer.end - outer.start
                weights[region.parent] += weights[at]
                densities[region.parent] += densities[at] * (DECAY if is_level else 1)
        return weights, densities

    def _densest(self, densities: list[float]) -> int:
        trust, best, highest = [1.0] * len(densities), 0, 0.0
        for at, region in enumerate(self._regions):
            trust[at] = 1 / DECAY if region.is_main else trust[region.parent] * (DOUBT if self.hints[at] else 1)
            is_above = self.headline is not None and region.end <= self.headline
            if (score := densities[at] * trust[at] * (DECAY if is_above else 1)) >= highest and score:
                best, highest = at, score
        return best

    def _branches(self) -> tuple[list[int], list[bool]]:
        """For each region: where its branch leaves the core's path, and whether there is a hint on that branch."""
        on_path = set(self._path)
        forks, is_hinted = list(range(len(self._regions))), [False] * len(self._regions)
        for at, region in enumerate(self._regions):
            if at not in on_path:
                forks[at], is_hinted[at] = forks[region.parent], is_hinted[region.parent] or bool(self.hints[at])
        return forks, is_hinted

    def _widened(self) -> int:
        continuing = self._forks_of_twins() | self._forks_of_text()
        best, gained = self.core, 0.0
        for inner, outer in pairwise(self._path):
            gained += self.weights[outer] - (0 if self.hints[inner] else self.weights[inner])
            if gained > GAIN * self.weights[best] or outer in continuing:
                best, gained = outer, 0
        return best

    def _forks_of_twins(self) -> set[int]:
        """The core's ancestors that hold more content which is marked up as the core is, or a division around it."""
        regions = self._regions
        first_of_shape: dict[tuple[int, str, str], int] = {}
        shapes = [0] * len(regions)
        for at, region in enumerate(regions[1:], 1):
            name = "" if region.tag in _DIVISIONS else _first_class(region.classes)
            shapes[at] = first_of_shape.setdefault((shapes[region.parent], region.tag, name), at)
        divisions = [at for at in self._path if regions[at].tag in _DIVISIONS]
        named = max([*divisions, *(at for at in self._path if regions[at].classes)], default=0)
        wanted = {shapes[at]: self.hints[at] for at in (named, *divisions)}
        return {
            self._forks[at]
            for at, shape in enumerate(shapes)
            if wanted.get(shape) is self.hints[at] and self._forks[at] != at and self.weights[at] > 0
        }

    def _forks_of_text(self) -> set[int]:
        """The core's ancestors in which its text goes on: with an introduction, or under its headline with data."""
        regions = self._regions
        beside = {regions[at].parent for at in self._path if regions[at].tag in _PARTS_OF_A_TEXT}
        titled = next((at for at in self._path if regions[at].holds(self.headline)), self.core)
        is_own = regions[titled].tag == "article" or regions[titled].is_main
        # Elsewhere a list or a table without a head may as well be the site's.
        data = ("th", "pre", "li", "td") if is_own else ("th", "pre")
        found = set()
        for at, region in enumerate(regions):
            if self.weights[at] > 0 and not self.is_hinted[at]:
                introduces = region.tag == "p" and region.parent in beside
                if introduces or (region.tag in data and self._forks[at] >= titled):
                    found.add(self._forks[at])
        return found


def _first_class(classes: str) -> str:
    return found[1] if classes and (found := _FIRST_CLASS.match(classes)) else ""


def _weight(block: Block, placement: Placement) -> float:
    if is_furniture(block) or placement.aside > MOSTLY:
        return 0
    length = len(block.text)
    if placement.linked > MOSTLY:
        return -min(length, 2 * LABEL)
    if placement.linked and block.text.endswith(_CUT_SHORT):
        return 0
    own = length * (1 - placement.linked)
    return max(own - LABEL, own / 2 if block.kind in _STRUCTURED else 0)


def repeats_title(heading: str, title: str) -> bool:
    words = _words(heading)
    return 2 * len(words & _words(title)) > len(words)


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def _headline(layout: Layout, title: str) -> int | None:
    """The heading that shares the most words with the title. It is an `h1`, or has hardly any other words."""
    words = _words(title)
    best, found = (0, -2), None
    for position, (block, placement) in enumerate(zip(layout.blocks, layout.placements, strict=True)):
        if placement.level:
            own = _words(block.text)
            shared = len(own & words)
            if (shared > MOSTLY * len(own) or placement.level == 1) and (rank := (shared, -placement.level)) > best:
                best, found = rank, position
    return found
