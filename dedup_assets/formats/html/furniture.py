"""Tells a web page's furniture from its content, on the page alone.

A page that calls itself an article, and has one, keeps only that. Any other may be a manual, a thread, a listing or a
receipt. It loses a part only where two signs agree, such as a name and many links.
"""

import re
from collections.abc import Iterable, Iterator
from itertools import accumulate

from dedup_assets.formats.base import Outline
from dedup_assets.formats.html.content import LABEL, MOSTLY, Content, repeats_title
from dedup_assets.formats.html.hints import Hint
from dedup_assets.formats.html.layout import Layout, Placement, Region
from dedup_assets.records import Block, Kind
from dedup_assets.text.furniture import LONGEST_PARAGRAPH, is_only_notices
from dedup_assets.text.normalise import is_furniture

SHORTEST_ARTICLE = 200
"""In weight. A page with less has no article, whatever it says of itself."""
SHORT_POST = 750
"""In weight, about 130 words. Few articles are shorter, and most posts that open a thread are."""
LONG_TEXT = 1_000
"""In weight. Beside so much text, a smaller list of links is not what the page is about."""
MINOR = 0.25
"""A share of a text. Links that make more of the content are a part of it, and an article that makes less is none."""
FEWEST_IN_A_MENU, FEWEST_IN_A_LISTING = 3, 6

_LEAD_WITHIN = 3
"""In blocks after the headline."""
_LEAD = re.compile(r"standfirst|subtitle|subhead|summary|abstract|(?<![a-z])(?:dec?k|lede|lead|intro)(?![a-z])", re.I)
_PRICE = re.compile(r"(?:[$€£¥₹] ?\d[\d.,]*|\d ?[$€£¥₹])$")
_DATA = frozenset({Kind.CELL, Kind.CODE})
_EMPTY_FIELD = re.compile(r"\[ \](?: \[[^\W\d]{2,10}\])?")
"""Alone or with its button, as in a search box."""
_ADVERT = re.compile(r"\W*(?:advert(?:isement)?|sponsored|anzeige|werbung|publicité|publicidad|pubblicità)\W*", re.I)


def mark_furniture(layout: Layout, title: str, *, is_article: bool) -> None:
    """Sets `furniture` on the page's blocks, and takes the headings among them out of the others' `headings`."""
    if not layout.blocks:
        return
    content = Content(layout, title)
    stands_out = content.weights[content.region] >= SHORTEST_ARTICLE and content.share > MINOR
    is_article = is_article and stands_out and not _is_thread(layout, content) and not _is_listing(layout, content)
    for position in _around_article(layout, content, title) if is_article else _Frame(layout, content).blocks():
        layout.blocks[position].furniture = True
    outline = Outline()
    for position, (block, placement) in enumerate(zip(layout.blocks, layout.placements, strict=True)):
        if block.text[0] == "[" and block.kind is Kind.PARAGRAPH and _EMPTY_FIELD.fullmatch(block.text):
            block.furniture = True
        if placement.level and (not block.furniture or position == content.headline):
            outline.enter(placement.level, block.text)
        block.headings = outline.path


def _is_thread(layout: Layout, content: Content) -> bool:
    """Whether the comments are content: they hold the densest prose, or answer a question or a short post at length."""
    if any(content.hints[at] is Hint.COMMENTS for at in layout.path(content.core)):
        return True
    post = content.weights[content.region]
    hinted = zip(content.weights, content.hints, strict=True)
    replies = sum(weight for weight, hint in hinted if hint is Hint.COMMENTS and weight > 0)
    asks = content.headline is not None and layout.blocks[content.headline].text.endswith(("?", "？"))
    return replies > MINOR * post and (asks or post < SHORT_POST)


def _is_listing(layout: Layout, content: Content) -> bool:
    """Whether the headline leads to items, with linked names or prices, and the prose only follows them."""
    if content.headline is None:
        return False
    between = slice(content.headline + 1, layout.regions[content.core].start)
    items = sum(
        bool((placement.level and placement.linked > MOSTLY) or _PRICE.search(block.text[-LABEL:]))
        for block, placement in zip(layout.blocks[between], layout.placements[between], strict=True)
        if not content.is_hinted[placement.region] and not is_furniture(block)
    )
    return items >= FEWEST_IN_A_LISTING


def _lead(layout: Layout, content: Content) -> list[int]:
    """The positions of the summary under the headline, which themes set apart from the article's text."""
    if content.headline is None:
        return []
    return [
        at
        for at in range(content.headline + 1, min(content.headline + 1 + _LEAD_WITHIN, len(layout.blocks)))
        if _LEAD.search(layout.regions[layout.placements[at].region].classes)
        and layout.placements[at].linked < MINOR
        and len(layout.blocks[at].text) > 2 * LABEL
    ][:1]


def _around_article(layout: Layout, content: Content, title: str) -> set[int]:
    """The positions of all blocks but the article's. Its headline is among them, if the title says the same."""
    blocks, placements, headline = layout.blocks, layout.placements, content.headline
    article, hints = layout.regions[content.region], _hints_within_article(layout, content)
    is_above_core = headline is not None and headline < layout.regions[content.core].start
    start = max(article.start, headline or 0) if is_above_core else article.start
    hinted = {at: _hint_on(blocks[at], placements[at], hints) for at in range(start, article.end)}
    hinted |= dict.fromkeys(_lead(layout, content), Hint.NONE)
    if headline is not None:
        hinted[headline] = Hint.FRAME if repeats_title(blocks[headline].text, title) else Hint.NONE
    kept = sorted(at for at, hint in hinted.items() if not hint)
    with_asides = sorted(at for at, hint in hinted.items() if hint <= Hint.ASIDE)
    if _length(layout, kept) < MINOR * _length(layout, with_asides):  # It is a gallery, and its captions are its text.
        kept = with_asides
    links = {at for at in kept if placements[at].linked > MOSTLY and blocks[at].kind not in _DATA}
    text = {at for at in kept if at not in links and not placements[at].level}
    links -= {at for at in links if placements[at].level and at + 1 in text}
    if _length(layout, links) < MINOR * _length(layout, kept):
        kept = [at for at in kept if at not in links]
    while kept and placements[kept[-1]].level:  # It headed what has been taken out.
        kept.pop()
    return set(range(len(blocks))).difference(kept)


def _length(layout: Layout, positions: Iterable[int]) -> int:
    return sum(len(layout.blocks[at].text) for at in positions)


def _hint_on(block: Block, placement: Placement, hints: list[Hint]) -> Hint:
    hint = hints[placement.region]
    if block.kind is Kind.CODE and hint <= Hint.FRAME:  # Highlighters wrap it in toolbars and hidden tabs.
        return Hint.NONE
    if block.kind is Kind.CELL:
        return hint
    if _ADVERT.fullmatch(block.text):
        return Hint.FRAME
    return max(hint, Hint.ASIDE) if placement.aside > MOSTLY else hint


def _hints_within_article(layout: Layout, content: Content) -> list[Hint]:
    """For each region, the highest hint between it and the article."""
    found = [Hint.NONE] * len(layout.regions)
    above_core = set(layout.path(content.core))
    for at, region in enumerate(layout.regions):
        if at in above_core:
            continue
        own, outer = content.hints[at], found[region.parent]
        is_subheading = own is Hint.ASIDE and region.end - region.start == 1 and layout.placements[region.start].level
        is_bulk = own <= Hint.FRAME and content.weights[at] > MOSTLY * content.weights[content.region]
        is_quoted_post = region.tag == "blockquote" and "tweet" in region.classes and outer <= Hint.FRAME
        if not is_quoted_post:
            found[at] = outer if is_subheading or is_bulk else max(own, outer)
    return found


class _Frame:
    """The furniture of a page that is no article."""

    def __init__(self, layout: Layout, content: Content) -> None:
        self._layout, self._content = layout, content
        regions = layout.regions
        mains = (at for at in layout.path(content.region) if regions[at].is_main)
        self._scope = regions[min([content.with_headline(), *mains])]
        """The content with its headline, or all that the page calls its main part."""
        self._lengths = [0, *accumulate(len(block.text) for block in layout.blocks)]
        linked = (len(block.text) * at.linked for block, at in zip(layout.blocks, layout.placements, strict=True))
        self._linked = [0, *accumulate(linked)]

    def blocks(self) -> Iterator[int]:
        outside: list[Region] = []
        inside: list[Region] = []
        above_core, done = set(self._layout.path(self._content.core)), 0
        for at, region in enumerate(self._layout.regions):
            if done <= region.start < region.end and at not in above_core and self._is_frame(region, at):
                (inside if self._scope.holds(region.start) else outside).append(region)
                done = region.end
        is_minor = sum(map(self._length, inside)) < MINOR * self._length(self._scope)
        for region in outside + inside * is_minor:
            yield from range(region.start, region.end)
        for at, block in enumerate(self._layout.blocks):
            if not self._scope.holds(at) and not is_furniture(block) and is_only_notices(block.text):
                yield at

    def _is_frame(self, region: Region, at: int) -> bool:
        scope, hint, headline = self._scope, self._content.hints[at], self._content.headline
        length = self._length(region)
        links = (self._linked[region.end] - self._linked[region.start]) / length
        if region.holds(headline):
            return False
        if hint is Hint.OVERLAY and self._has_notice(region):
            return True
        if scope.holds(region.start):
            return hint is Hint.FRAME and links > MOSTLY
        weight = self._content.weights[self._content.region]
        is_beside = scope.is_main or weight > max(LONG_TEXT, 2 * length)
        if hint in (Hint.FRAME, Hint.OVERLAY) or region.tag == "aside":
            return links > MINOR or (is_beside and hint > Hint.ASIDE)
        if links <= MOSTLY or region.end - region.start < FEWEST_IN_A_MENU:
            return False
        is_menu_above = headline is not None and region.end <= headline and length < LABEL * (region.end - region.start)
        return is_beside or is_menu_above

    def _has_notice(self, region: Region) -> bool:
        first = self._layout.blocks[region.start : min(region.end, region.start + 5)]
        return any(is_only_notices(block.text[:LONGEST_PARAGRAPH].partition(". ")[0]) for block in first)

    def _length(self, region: Region) -> int:
        return self._lengths[region.end] - self._lengths[region.start]
