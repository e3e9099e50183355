"""Blocks to one text in one spelling."""

import re
from collections.abc import Callable, Sequence
from hashlib import sha256
from itertools import groupby

from dedup_assets.records import Block, Kind, NormalisedText, Structure
from dedup_assets.text.columns import ColumnDetector
from dedup_assets.text.flow import whole_blocks
from dedup_assets.text.long_texts import is_long, join_lazily, lines_of, single_spaced, split_lazily
from dedup_assets.text.running_heads import running_heads
from dedup_assets.text.spelling import dehyphenate, normalise_spelling

VERSION = "4"
"""Raise it when `normalise` gives another result for the same structure."""

_FURNITURE = frozenset({Kind.HEADER, Kind.FOOTER, Kind.NAVIGATION})
_CODE, _TABLE_ROW = Kind.CODE, Kind.TABLE_ROW
LABELLED = frozenset({Kind.COMMENT, Kind.INSERTED, Kind.DELETED})
_MAX_TABS = 32
_MOST_PIECES = 4_096
_WORD = re.compile(r"[^\W_]")
_LEADER = re.compile(r"(?:\. *+){5,}+\t?")
"""The dots that lead to a page number."""
BEFORE_BULLET = re.compile(r"\n(?=[^\S\n]*+•\s)")


def normalise(structure: Structure, on_paragraph: Callable[[Block], object] | None = None) -> NormalisedText:
    """Joins the blocks into paragraphs. Only code keeps its line breaks. A table row has tabs between its cells.

    `on_paragraph` is told of the block in which each paragraph begins.
    """
    blocks, paged = whole_blocks(structure.blocks), len(structure.page_sizes) > 1
    # Readers give no NUL, so it can part the blocks while all are dehyphenated in one go.
    texts = split_lazily(dehyphenate(join_lazily("\0", map(_respelt, blocks))), "\0")
    writer = _ParagraphWriter(blocks, on_paragraph)
    # The PDF reader marks them itself. Those of pictures, and of PDFs that it read before it did, are found here.
    heads = {} if not paged or any(map(is_furniture, blocks)) else running_heads(blocks, structure.page_sizes)
    for position, (block, text) in enumerate(zip(blocks, texts if blocks else (), strict=True)):
        writer.add(block, text, position in heads or is_furniture(block))
    text = writer.finish()
    proves = not (structure.partial or structure.ocr_pages) and _WORD.search(text)
    return NormalisedText(text, writer.furniture, sha256(text.encode()).digest() if proves else None)


def is_furniture(block: Block) -> bool:
    """Whether the block's reader has found that it frames the content."""
    return block.furniture or block.kind in _FURNITURE


def _respelt(block: Block) -> str:
    """Code is left out, since a hyphen at the end of its line breaks no word."""
    if block.kind is _TABLE_ROW:
        return normalise_spelling(with_tabs(block.text))
    return "" if block.kind is _CODE else normalise_spelling(block.text)


class _ParagraphWriter:
    def __init__(self, blocks: Sequence[Block], on_paragraph: Callable[[Block], object] | None) -> None:
        self.furniture: list[int] = []
        self._paragraphs = 0
        self._pieces: list[str] = []
        """The text since `_joined`, which takes them over from time to time."""
        self._joined: list[str] = []
        self._on_paragraph = on_paragraph
        self._columns = ColumnDetector()
        # A table of one column only frames its text.
        self._tables = {block.cell[0] for block in blocks if block.cell and block.cell[2]}
        self._cell: tuple[int, int, int] | None = None

    def add(self, block: Block, text: str, furniture: bool) -> None:
        self._block = block
        if block.kind is _CODE:
            text = join_lazily("\n", map(str.rstrip, map(normalise_spelling, lines_of(block.text)))).strip("\n")
        elif block.kind in LABELLED and text.strip():
            text = f"[{block.kind}: {text.strip()}]"
        if block.cell and block.cell[0] in self._tables and not (block.kind is _CODE and "\n" in text):
            self._add_cell(block.cell, " ".join(text.split()), furniture)
            return
        self._cell = None
        if block.kind is _CODE:
            for lines in text.split("\n\n"):
                self._add_paragraph(lines.strip("\n"), furniture)
        elif block.kind is _TABLE_ROW:
            self._add_paragraph("\t".join([" ".join(cell.split()) for cell in text.split("\t")]).rstrip(), furniture)
        elif "•" in text:
            for item in BEFORE_BULLET.split(text):
                self._add_prose(item, furniture)
        else:
            self._add_prose(text, furniture)

    def finish(self) -> str:
        pieces, self._joined = [*self._joined, *self._pieces], []
        return "".join(pieces)

    def _add_prose(self, text: str, furniture: bool) -> None:
        if not self._columns.may_be_in(text):
            self._add_paragraph(_single_spaced(text), furniture)
            return
        for is_table, lines in groupby(
            map(self._columns.tabulate, split_lazily(text, "\n")), lambda line: "\t" in line
        ):
            for paragraph in lines if is_table else [join_lazily(" ", filter(None, lines))]:
                self._add_paragraph(paragraph, furniture)

    def _add_paragraph(self, text: str, furniture: bool) -> None:
        if text:
            if furniture:
                self.furniture.append(self._paragraphs)
            if len(self._pieces) > _MOST_PIECES:
                self._joined.append("".join(self._pieces))
                self._pieces = []
            self._pieces += ("\n\n", text) if self._paragraphs else (text,)
            self._paragraphs += 1
            if self._on_paragraph:
                self._on_paragraph(self._block)

    def _add_cell(self, cell: tuple[int, int, int], text: str, furniture: bool) -> None:
        if not text:
            return
        last, self._cell = self._cell, cell
        in_same_row = last and last[:2] == cell[:2] and last[2] <= cell[2]
        step = cell[2] - last[2] if last and in_same_row else cell[2]
        if in_same_row and step and furniture == (self.furniture[-1:] == [self._paragraphs - 1]):
            self._pieces.append(_tabs(step) + text)
        else:
            self._add_paragraph(_tabs(step) + text, furniture)


def _single_spaced(text: str) -> str:
    """Unwraps text that has no two spaces in a row. Of all white space only the space is printable."""
    if is_long(text):
        return single_spaced(text)
    line = " ".join(filter(None, map(str.strip, text.split("\n"))))
    return line if line.isprintable() else " ".join(line.split())


def with_tabs(row: str) -> str:
    """Puts tabs between a row's lines, which are cells, so that a hyphen at the end of one breaks no word."""
    row = row.replace("\t", " ").replace("\n", "\t")
    return _LEADER.sub("\t", row) if ". . . . ." in row or "....." in row else row


def _tabs(columns: int) -> str:
    """Returns a tab for each column, or their count: a sheet may have thousands of empty ones in each row."""
    return "\t" * columns if columns <= _MAX_TABS else f"\t[{columns - 1} empty]\t"
