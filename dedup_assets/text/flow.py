"""Joins the paragraphs that the end of a page or of a column has cut.

A stored block lies on one page, so that each of its lines has a box there. Running heads and footnotes may stand
between the pieces of a paragraph.
"""

from collections.abc import Iterable, Iterator, Sequence

from msgspec.structs import replace

from dedup_assets.records import Block, Kind
from dedup_assets.text.spelling import dehyphenate, normalise_spelling

FLOWING = frozenset({Kind.PARAGRAPH, Kind.LIST_ITEM, Kind.CODE, Kind.CELL})
"""A block that `continues` belongs to the last block of one of these kinds."""
_WRAPPED = FLOWING - {Kind.CODE} | {Kind.HEADING, Kind.NOTE}


def pieces_of_paragraphs(blocks: Iterable[Block]) -> Iterator[list[Block]]:
    """Groups the blocks, most of them alone. What stood between the pieces of a paragraph comes after it."""
    groups: list[list[Block]] = []
    last: list[Block] = []
    for block in blocks:
        if block.continues and last:
            last.append(block)
        elif block.kind in FLOWING:
            yield from groups
            groups = [last := [block]]
        else:
            groups.append([block])
    yield from groups


def join_pieces(pieces: Sequence[Block]) -> Block:
    """Returns one block with all their lines, on the page of the first."""
    if len(pieces) == 1:
        return pieces[0]
    text = "\n".join([piece.text for piece in pieces])
    return replace(pieces[0], text=text, boxes=tuple(box for piece in pieces for box in piece.boxes))


def unwrapped_texts(blocks: Sequence[Block]) -> Iterator[str]:
    """Each block's text. Where a page's width broke its lines, they are joined, and so are hyphenated words."""
    wrapped = [block.text for block in blocks if block.boxes and block.kind in _WRAPPED]
    # Readers give no NUL. All go together, since any of them may show that a hyphen belongs to its word.
    mended = iter(dehyphenate(normalise_spelling("\0".join(wrapped))).split("\0"))
    for block in blocks:
        yield " ".join(next(mended).split()) if block.boxes and block.kind in _WRAPPED else block.text


def whole_blocks(blocks: Sequence[Block]) -> Sequence[Block]:
    """The blocks, with the pieces of each paragraph joined."""
    if not any(block.continues for block in blocks):
        return blocks
    return [join_pieces(pieces) for pieces in pieces_of_paragraphs(blocks)]
