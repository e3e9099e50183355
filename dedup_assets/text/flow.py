"""Joins the paragraphs that the end of a page or of a column has cut.

A stored block lies on one page, so that each of its lines has a box there. Running heads and footnotes may stand
between the pieces of a paragraph.
"""

from collections.abc import Sequence

from msgspec.structs import replace

from dedup_assets.records import Block, Kind

FLOWING = frozenset({Kind.PARAGRAPH, Kind.LIST_ITEM, Kind.CODE})
"""A block that `continues` belongs to the last block of one of these kinds."""


def pieces_of_paragraphs(blocks: Sequence[Block]) -> list[list[Block]]:
    """Groups the blocks, most of them alone. What stood between the pieces of a paragraph comes after it."""
    groups: list[list[Block]] = []
    last: list[Block] = []
    for block in blocks:
        if block.continues and last:
            last.append(block)
        else:
            groups.append([block])
            if block.kind in FLOWING:
                last = groups[-1]
    return groups


def join_pieces(pieces: Sequence[Block]) -> Block:
    """Returns one block with all their lines, on the page of the first."""
    if len(pieces) == 1:
        return pieces[0]
    text = "\n".join([piece.text for piece in pieces])
    return replace(pieces[0], text=text, boxes=tuple(box for piece in pieces for box in piece.boxes))


def whole_blocks(blocks: Sequence[Block]) -> list[Block]:
    """The blocks, with the pieces of each paragraph joined."""
    return [join_pieces(pieces) for pieces in pieces_of_paragraphs(blocks)]
