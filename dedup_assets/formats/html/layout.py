"""A page's blocks together with the elements that hold them, and how much of each block is links."""

from collections.abc import Iterator

from msgspec import Struct
from selectolax.lexbor import LexborHTMLParser, LexborNode

from dedup_assets.formats.html.blocks import FURNITURE_KINDS, BlockWalker, HtmlContext
from dedup_assets.formats.html.hints import INLINE_ASIDES, Hint, hint_of
from dedup_assets.records import Block, Kind

_LINKS = 'a[href]:not([href^="#"]), a[href="#"]'
"""A link to a place on the same page is a part of the text: a footnote's number, or an entry of its contents."""
_LONGEST_MOTTO = 100
"""In characters. A site's name may have so much under it."""


def _opens_the_text(header: LexborNode) -> bool:
    """Whether a `header` is the page's headline with an introduction, and not the site's name."""
    children = list(header.iter())
    parts = [*children, *(part for child in children for part in child.iter())]
    return any(part.tag == "h1" for part in parts) and any(
        part.tag == "p" and len(" ".join(part.text(deep=False).split())) > _LONGEST_MOTTO for part in parts
    )


class Region(Struct, gc=False):
    """An element that holds text: the blocks from `start` up to `end`."""

    parent: int
    start: int
    end: int = 0
    tag: str = ""
    classes: str = ""
    hint: Hint = Hint.NONE
    is_main: bool = False

    def holds(self, block: int | None) -> bool:
        return block is not None and self.start <= block < self.end


class Placement(Struct, gc=False):
    """Where a block stands, and what is in it."""

    region: int
    level: int
    """Of a heading, as its tag says."""
    linked: float
    """The share of its text that is in links."""
    aside: float
    """The share that is in a caption, a date or the like."""


class Layout(Struct):
    blocks: list[Block] = []
    placements: list[Placement] = []
    """One for each block."""
    regions: list[Region] = []
    """In the order of their start tags. The first is the body, and is its own parent."""

    def path(self, region: int) -> Iterator[int]:
        """Yields a region and its ancestors."""
        while region:
            yield region
            region = self.regions[region].parent
        yield 0


class LayoutWalker(BlockWalker):
    """The same walk, which also notes the layout. What markup states to be furniture gets no regions of its own."""

    def __init__(self, page: LexborHTMLParser) -> None:
        self.layout = Layout()
        self._link_nodes, self._aside_nodes = page.css(_LINKS), page.css(INLINE_ASIDES)
        self._open = 0
        self._unnoted = self._open_links = 0
        """How many of the open elements have no region, and how many are links."""
        self._collected: list[LexborNode] = []
        super().__init__(page)
        self.layout.blocks = self.blocks

    def walk(self, body: LexborNode) -> None:
        self._links = self.holders.intersection([node.mem_id for node in self._link_nodes])
        self._link_lengths, self._aside_lengths = self._lengths(self._link_nodes), self._lengths(self._aside_nodes)
        for header in filter(_opens_the_text, body.css("header")):
            self._furniture.pop(header.mem_id, None)
        super().walk(body)

    def _lengths(self, nodes: list[LexborNode]) -> dict[int, int]:
        """Sums the nodes' characters by the ancestor that the walk collects whole. No path is climbed twice."""
        lengths: dict[int, int] = {}
        tops: dict[int, int | None] = {}
        holders = self.holders
        for node in nodes:
            if (identity := node.mem_id) in holders:
                continue
            path, top, parent = [], identity, node.parent
            while top not in tops and parent and (above := parent.mem_id) not in holders:
                path.append(top)
                top, parent = above, parent.parent
            if (found := tops.get(top, top)) is not None:
                lengths[found] = lengths.get(found, 0) + len(" ".join(node.text().split()))
            for each in path:
                tops[each] = found
            tops[identity] = None  # What is inside it has been counted.
        return lengths

    def enter(self, node: LexborNode, context: HtmlContext) -> HtmlContext:
        if context.kind in FURNITURE_KINDS:
            self._unnoted += 1
        else:
            regions = self.layout.regions
            regions.append(Region(self._open, len(self.blocks)))
            self._open = len(regions) - 1
            self._open_links += node.mem_id in self._links
        return BlockWalker.enter(self, node, context)

    def leave(self, node: LexborNode) -> None:
        BlockWalker.leave(self, node)
        if self._unnoted:
            self._unnoted -= 1
            return
        self._open_links -= node.mem_id in self._links
        region = self.layout.regions[self._open]
        region.end, self._open = len(self.blocks), region.parent
        if region.end == region.start:
            self.layout.regions.pop()
            return
        region.tag = tag = node.tag or ""
        region.hint = hint_of(tag, attributes := node.attributes)
        region.classes = attributes.get("class") or ""
        region.is_main = tag == "main" or attributes.get("role") == "main"

    def collect(self, node: LexborNode, context: HtmlContext, *, entered: bool = False) -> None:
        if (text := node.text()) and (self.pieces or not text.isspace() or context.kind is Kind.CODE):
            if not self.pieces:
                self._collected = []
            self.pieces.append(text)
            self._collected.append(node)

    def new_block(self, text: str, context: HtmlContext) -> Block:
        linked = aside = 0
        for node in self._collected:
            linked += self._link_lengths.get(identity := node.mem_id, 0)
            aside += self._aside_lengths.get(identity, 0)
        length = len(text) or 1
        share = 1.0 if self._open_links else min(linked / length, 1.0)
        self.layout.placements.append(Placement(self._open, context.level, share, aside / length))
        return BlockWalker.new_block(self, text, context)
