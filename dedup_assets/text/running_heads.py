"""Running heads and page numbers: what stands at the edge of page after page, and repeats or counts the pages."""

import re
from collections import defaultdict
from collections.abc import Hashable, Iterator, Sequence
from itertools import islice
from statistics import median
from typing import NamedTuple

from dedup_assets.records import Block, Kind

MARGIN = 0.2
"""The share of a page's height, at its top and at its bottom, in which they are looked for."""
NARROW_MARGIN = 72
"""Points. On a single page nothing repeats, so only this much is taken for its margin."""
MIN_PAGES = 3
"""Or both pages, in a document of two. They follow each other, or every second does."""
LARGE = 1.3
"""A line that is this much higher than most is a title, unless most pages have it."""

_MAX_CHARACTERS = 200
_BLOCKS_AT_EACH_END = 4
_MAX_PARTS = 3
"""On the left, in the middle and on the right."""
_LONG_HEAD = 20
"""Characters. Shorter words may well repeat by chance."""
_HEIGHT_STEP = 8
_SAMPLE = 200
_NUMBER = re.compile(r"\d+")
_MAX_NUMBERS = 8
_ROMAN = {
    tens + ones: 10 * ten + one
    for ten, tens in enumerate(("", "x", "xx", "xxx", "xl"))
    for one, ones in enumerate(("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"))
    if ten or one
}
_READ = (Kind.PARAGRAPH, Kind.TABLE_ROW, Kind.HEADING)


class _Edge(NamedTuple):
    """The top or the foot of one page."""

    kind: Kind
    page: int
    positions: list[int]
    """Of the short blocks there, from the edge inwards."""
    apart: bool
    """There is space between the outermost and the next."""


def running_heads(blocks: Sequence[Block], page_sizes: Sequence[tuple[int, int]]) -> dict[int, Kind]:
    """Returns the running heads and page numbers by position, each as a header or a footer."""
    sample = blocks[:: len(blocks) // _SAMPLE + 1] if len(page_sizes) > 1 else ()
    if not (heights := [box[3] - box[1] for each in sample for box in each.boxes]):
        return {}
    edges = list(_edges(blocks, page_sizes))
    large = LARGE * median(heights)
    alike: defaultdict[Hashable, dict[int, int]] = defaultdict(dict)
    for edge in edges:
        for position in edge.positions:
            for key in _keys(blocks[position], edge, position == edge.positions[0], page_sizes[edge.page - 1][1]):
                alike[key][edge.page] = position
    repeated: set[int] = set()
    for found in alike.values():
        if len(found) >= (needed := min(MIN_PAGES, len(page_sizes))):
            box = blocks[next(iter(found.values()))].boxes[0]
            if (box[3] - box[1] <= large and _has_run(list(found), needed)) or 2 * len(found) > len(page_sizes):
                repeated.update(found.values())
    repeated.update(_in_running_lines(blocks, edges, repeated, large))
    return {position: edge.kind for edge in edges for position in _from_the_edge(blocks, edge, repeated)}


def _edges(blocks: Sequence[Block], page_sizes: Sequence[tuple[int, int]]) -> Iterator[_Edge]:
    by_page = defaultdict(list)
    for position, block in enumerate(blocks):
        if block.boxes and block.kind in _READ:
            by_page[block.page].append((block.boxes[0][1], position))
    for page, (_, height) in enumerate(page_sizes, start=1):
        downwards = sorted(by_page[page])
        ends = {Kind.HEADER: downwards[:_BLOCKS_AT_EACH_END], Kind.FOOTER: downwards[::-1][:_BLOCKS_AT_EACH_END]}
        for kind, inwards in ends.items():
            positions: list[int] = []
            for top, position in inwards:
                if kind is Kind.HEADER:
                    at_edge = top <= MARGIN * height
                else:  # A printed web page may have its number under its text, wherever that ends.
                    at_edge = top >= (1 - MARGIN) * height or (top > MARGIN * height and not positions)
                if not at_edge or len(blocks[position].text) > _MAX_CHARACTERS:
                    break
                positions.append(position)
            if positions:
                yield _Edge(kind, page, positions, _stands_apart([blocks[position] for _, position in inwards]))


def _stands_apart(inwards: list[Block]) -> bool:
    _, top, _, bottom = inwards[0].boxes[0]
    last = inwards[0].boxes[-1][3]
    for other in inwards[1:]:
        if abs(other.boxes[0][1] - top) > 3:
            return max(other.boxes[0][1] - last, top - other.boxes[-1][3]) > 0.7 * (bottom - top)
    return True


def _keys(block: Block, edge: _Edge, outermost: bool, page_height: int) -> Iterator[Hashable]:
    """Yields what a running head has in common with those of other pages. Only a page's number may change in it."""
    text, top = block.text.strip(), block.boxes[0][1]
    in_margin, height = not MARGIN * page_height < top < (1 - MARGIN) * page_height, top // _HEIGHT_STEP
    alone = outermost and edge.apart and len(block.boxes) <= _MAX_PARTS
    if in_margin:
        yield text, height
    if not (in_margin or alone):
        return
    # The whole counts too, since a head that stands apart on one page may be close to the text on the next.
    for part in {text, *text.split("\n")} if alone else [text]:
        part, beside = part.strip(), alone and len(block.boxes) > 1
        if alone and in_margin and len(part) >= _LONG_HEAD:
            yield edge.kind, part
        for number, rest in _numbers(part):
            if in_margin:
                yield edge.kind, number - edge.page, rest, height
            # Its height may change too, unless it is a bare number beside other text.
            if alone and (rest or not beside) and (in_margin or number <= edge.page):
                yield edge.kind, number - edge.page, rest


def _numbers(text: str) -> Iterator[tuple[int, str]]:
    """Yields each number that may be the page's, with the text around it."""
    if text in _ROMAN:
        yield _ROMAN[text], ""
    for found in islice(_NUMBER.finditer(text), _MAX_NUMBERS):
        yield int(found[0]), text[: found.start()] + text[found.end() :]


def _has_run(pages: list[int], length: int) -> bool:
    return any(last - first <= 2 * (length - 1) for first, last in zip(pages, pages[length - 1 :], strict=False))


def _in_running_lines(blocks: Sequence[Block], edges: list[_Edge], repeated: set[int], large: float) -> Iterator[int]:
    """Yields the heads that name a section, and so change from page to page.

    They stand at a height where no page has its text, and where many have a head that repeats.
    """
    by_height = defaultdict(list)
    for edge in edges:
        by_height[edge.kind, blocks[edge.positions[0]].boxes[0][1] // _HEIGHT_STEP].append(edge)
    for alike in by_height.values():
        if 4 * len(alike) < edges[-1].page:
            continue
        known = sum(edge.positions[0] in repeated for edge in alike)
        if known >= max(MIN_PAGES, len(alike) / 3) and sum(edge.apart for edge in alike) >= 0.9 * len(alike):
            for edge in alike:
                boxes = blocks[edge.positions[0]].boxes
                top, bottom = boxes[0][1], boxes[-1][3]
                if edge.apart and bottom - top <= large:
                    yield from (each for each in edge.positions if abs(blocks[each].boxes[0][1] - top) <= 3)


def _from_the_edge(blocks: Sequence[Block], edge: _Edge, repeated: set[int]) -> Iterator[int]:
    """Yields the repeated blocks that have no content between them and the edge. The head of a table is content."""
    content = None
    for position in edge.positions:
        block = blocks[position]
        if position in repeated and not (edge.kind is Kind.HEADER and _heads_a_table(blocks, position)):
            if content is None or abs(block.boxes[0][1] - content) <= _HEIGHT_STEP:
                yield position
        elif content is None:
            content = block.boxes[0][1]


def _heads_a_table(blocks: Sequence[Block], position: int) -> bool:
    rows = blocks[position : position + 3]
    return len(rows) == 3 and all(row.kind is Kind.TABLE_ROW and len(row.boxes) >= 3 for row in rows)
