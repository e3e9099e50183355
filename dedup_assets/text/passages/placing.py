"""Finds the page and the headings of each passage of a body."""

from bisect import bisect_left, bisect_right
from itertools import accumulate
from typing import NamedTuple

from dedup_assets.records import Block, Kind, Structure
from dedup_assets.text.normalise import normalise_with_blocks
from dedup_assets.text.passages.cutting import cut

_UNPLACED = Block(Kind.PARAGRAPH, "")


class PlacedPassage(NamedTuple):
    text: str
    page: int
    """That on which its first paragraph begins; 0 in formats without pages."""
    headings: tuple[str, ...]
    """Those above its first paragraph that is no heading."""


def placed_passages(body: str, structure: Structure | None, limit: int) -> list[PlacedPassage]:
    if not body or not structure or not any(block.page or block.headings for block in structure.blocks):
        return [PlacedPassage(body[start:end], 0, ()) for start, end in cut(body, limit)]
    paragraphs = body.split("\n\n")
    blocks = _blocks_of(paragraphs, structure)
    starts = list(accumulate((len(each) + 2 for each in paragraphs[:-1]), initial=0))
    headings = {start for start, block in zip(starts, blocks, strict=True) if block.kind is Kind.HEADING}
    placed = []
    for start, end in cut(body, limit, headings):
        held = blocks[bisect_right(starts, start) - 1 : bisect_left(starts, end)]
        first_text = next((block for block in held if block.kind is not Kind.HEADING), held[-1])
        placed.append(PlacedPassage(body[start:end], held[0].page, first_text.headings))
    return placed


def _blocks_of(paragraphs: list[str], structure: Structure) -> list[Block]:
    """Returns the block in which each of a body's paragraphs begins.

    A body is the text's paragraphs with some left out. One that an older normaliser has spelt otherwise is not found,
    and is taken to go on from the one before.
    """
    text, blocks = normalise_with_blocks(structure)
    furniture, positions = set(text.furniture), dict[str, list[int]]()
    for at, paragraph in enumerate(text.paragraphs()):
        if at not in furniture or len(furniture) == len(blocks):
            positions.setdefault(paragraph, []).append(at)
    found, after, last = [], 0, _UNPLACED
    for paragraph in paragraphs:
        candidates = positions.get(paragraph, ())
        if (next_one := bisect_left(candidates, after)) < len(candidates):
            last, after = blocks[candidates[next_one]], candidates[next_one] + 1
        elif last.kind is Kind.HEADING:
            last = Block(Kind.PARAGRAPH, "", last.page, headings=last.headings)
        found.append(last)
    return found
