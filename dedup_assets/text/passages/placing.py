"""Finds the page and the headings of each passage of a body."""

from bisect import bisect_left, bisect_right
from itertools import accumulate
from typing import NamedTuple

from msgspec.structs import replace

from dedup_assets.records import Block, Kind, Structure
from dedup_assets.text.flow import join_pieces, pieces_of_paragraphs
from dedup_assets.text.normalise import normalise_with_blocks
from dedup_assets.text.passages.cutting import cut


class PlacedPassage(NamedTuple):
    text: str
    page: int
    """That on which it begins; 0 in formats without pages."""
    headings: tuple[str, ...]
    """Those above its first paragraph that is no heading."""


def placed_passages(body: str, structure: Structure | None, limit: int) -> list[PlacedPassage]:
    if not body or not structure or not any(block.page or block.headings for block in structure.blocks):
        return [PlacedPassage(body[start:end], 0, ()) for start, end in cut(body, limit)]
    starts, blocks = _blocks_in(body, structure)
    headings = {start for start, block in zip(starts, blocks, strict=True) if block.kind is Kind.HEADING}
    placed = []
    for start, end in cut(body, limit, headings):
        held = blocks[bisect_right(starts, start) - 1 : bisect_left(starts, end)]
        first_text = next((block for block in held if block.kind is not Kind.HEADING), held[-1])
        placed.append(PlacedPassage(body[start:end], held[0].page, first_text.headings))
    return placed


def _blocks_in(body: str, structure: Structure) -> tuple[list[int], list[Block]]:
    """Returns the offsets at which blocks begin in a body, and those blocks. Each lies on one page."""
    groups = pieces_of_paragraphs(structure.blocks)
    wholes = list(map(join_pieces, groups))
    pieces_of = {id(whole): pieces for whole, pieces in zip(wholes, groups, strict=True)}
    paragraphs = body.split("\n\n")
    spans: list[tuple[int, Block]] = []
    at = 0
    for paragraph, whole in zip(paragraphs, _blocks_of(paragraphs, replace(structure, blocks=wholes)), strict=True):
        if not spans or spans[-1][1] is not whole:
            spans.append((at, whole))
        at += len(paragraph) + 2
    starts, blocks = [], []
    for (start, whole), (end, _) in zip(spans, [*spans[1:], (len(body), None)], strict=True):
        if len(pieces := pieces_of.get(id(whole), [whole])) == 1:
            starts.append(start)
        else:
            # Respelling changes lengths a little, so the pages get their shares of the paragraph.
            *before, total = accumulate((len(piece.text) + 1 for piece in pieces), initial=0)
            starts += [start + (end - start) * each // (total + 1) for each in before]
        blocks += pieces
    return starts, blocks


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
    found, after, last = [], 0, Block(Kind.PARAGRAPH, "")
    for paragraph in paragraphs:
        candidates = positions.get(paragraph, ())
        if (next_one := bisect_left(candidates, after)) < len(candidates):
            last, after = blocks[candidates[next_one]], candidates[next_one] + 1
        elif last.kind is Kind.HEADING:
            last = Block(Kind.PARAGRAPH, "", last.page, headings=last.headings)
        found.append(last)
    return found
