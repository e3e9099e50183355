"""Finds the page and the headings of each passage of a body."""

from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Container, Iterator
from itertools import accumulate
from typing import NamedTuple

from msgspec.structs import replace

from dedup_assets.records import Block, Kind, Structure
from dedup_assets.text.flow import join_pieces, pieces_of_paragraphs
from dedup_assets.text.long_texts import paragraphs_of
from dedup_assets.text.normalise import normalise
from dedup_assets.text.passages.cutting import cut

_HEADING = Kind.HEADING

_NO_HASH = -1
"""What `hash` never gives."""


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
    headings = {start for start, block in zip(starts, blocks, strict=True) if block.kind is _HEADING}
    placed = []
    for start, end in cut(body, limit, headings):
        held = blocks[bisect_right(starts, start) - 1 : bisect_left(starts, end)]
        first_text = next((block for block in held if block.kind is not _HEADING), held[-1])
        placed.append(PlacedPassage(body[start:end], held[0].page, first_text.headings))
    return placed


def _blocks_in(body: str, structure: Structure) -> tuple[list[int], list[Block]]:
    """Returns the offsets at which blocks begin in a body, and those blocks. Each lies on one page."""
    pieces_of: dict[int, list[Block]] = {}
    if any(block.continues for block in structure.blocks):
        groups = list(pieces_of_paragraphs(structure.blocks))
        wholes = list(map(join_pieces, groups))
        pieces_of = {id(whole): pieces for whole, pieces in zip(wholes, groups, strict=True) if len(pieces) > 1}
        structure = replace(structure, blocks=wholes)
    spans: list[tuple[int, Block]] = []
    at = 0
    for paragraph, whole in _blocks_of(body, structure, pieces_of):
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


def _blocks_of(body: str, structure: Structure, in_pieces: Container[int]) -> Iterator[tuple[str, Block]]:
    """Yields each paragraph of a body, and the block in which it begins or an earlier one that is placed alike.

    A body is the text's paragraphs with some left out. One that an older normaliser has spelt otherwise is not found,
    and is taken to go on from the one before.
    """
    blocks: list[Block] = []

    def note(block: Block) -> None:
        last = blocks[-1] if blocks else block
        alike = last.page == block.page and last.headings == block.headings and last.kind is block.kind
        shared = alike and block.kind is not _HEADING and id(block) not in in_pieces and id(last) not in in_pieces
        blocks.append(last if shared else block)

    text = normalise(structure, note)
    hashes = array("q", map(hash, paragraphs_of(text.text) if text.text else ()))
    for at in text.furniture if len(text.furniture) < len(blocks) else ():
        hashes[at] = _NO_HASH
    del text
    after, last = 0, Block(Kind.PARAGRAPH, "")
    latest: dict[int, int] = {}
    for paragraph in paragraphs_of(body):
        try:
            at = hashes.index(key := hash(paragraph), after, latest.get(key, -1) + 1 if latest else len(hashes))
            last, after = blocks[at], at + 1
        except ValueError:
            # Each further search that fails would go through all the rest.
            latest = latest or {key: at for at, key in enumerate(hashes)}
            if last.kind is _HEADING:
                last = Block(Kind.PARAGRAPH, "", last.page, headings=last.headings)
        yield paragraph, last
