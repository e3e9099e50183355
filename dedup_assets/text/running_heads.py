"""Running heads and page numbers: what stands at the same height, near the edge, on page after page."""

import re
from collections import defaultdict

from dedup_assets.records import Structure

MARGIN = 0.2
"""The share of a page's height, at its top and at its bottom, in which they are looked for."""
NARROW_MARGIN = 72
"""Points. On a single page nothing repeats, so only this much is taken for its margin."""
MIN_PAGES = 3
"""Or both pages, in a document of two."""

_MAX_CHARACTERS = 200
_BLOCKS_AT_EACH_END = 3
_NUMBER = re.compile(r"\d+")
_MAX_CHANGING_NUMBERS = 2


def running_heads(structure: Structure) -> set[int]:
    """Returns the positions of the blocks that are running heads or page numbers."""
    if len(structure.page_sizes) < 2:
        return set()
    blocks = structure.blocks
    by_page: defaultdict[int, list[int]] = defaultdict(list)
    for position, block in enumerate(blocks):
        by_page[block.page].append(position)
    repeats: defaultdict[tuple[str, int], dict[int, int]] = defaultdict(dict)
    for page, (_, height) in enumerate(structure.page_sizes, start=1):
        positions = by_page[page]
        for position in {*positions[:_BLOCKS_AT_EACH_END], *positions[-_BLOCKS_AT_EACH_END:]}:
            block = blocks[position]
            if not block.boxes or len(block.text) > _MAX_CHARACTERS:
                continue
            top = block.boxes[0][1]
            if not MARGIN * height < top < (1 - MARGIN) * height:
                # A row of figures is content, even if the next page has other figures in its place.
                masked, numbers = _NUMBER.subn("0", block.text)
                wordy = sum(map(str.isalpha, masked)) > 4 * numbers if numbers > _MAX_CHANGING_NUMBERS else True
                repeats[masked if wordy else block.text, top // 8][page] = position
    needed = min(MIN_PAGES, len(structure.page_sizes))
    return {position for found in repeats.values() if len(found) >= needed for position in found.values()}
