"""Blocks to one text in one spelling."""

import re
from hashlib import sha256

from dedup_assets.records import Block, Kind, Normalised, Structure
from dedup_assets.text.columns import Columns
from dedup_assets.text.running_heads import running_heads
from dedup_assets.text.spelling import dehyphenated, respelt

VERSION = "3"
"""Raise it when `normalise` gives another result for the same structure."""

_FURNITURE = frozenset({Kind.HEADER, Kind.FOOTER, Kind.NAVIGATION})
_LABELLED = frozenset({Kind.COMMENT, Kind.INSERTED, Kind.DELETED})
_TABLE_ROW = Kind.TABLE_ROW
_MAX_TABS = 32
_WORD = re.compile(r"[^\W_]")
_BEFORE_BULLET = re.compile(r"\n(?=[^\S\n]*+•\s)")


def normalise(structure: Structure) -> Normalised:
    """Paragraphs have single spaces and no line breaks. A table row is one paragraph, with tabs between cells."""
    blocks = structure.blocks
    # Readers give no NUL, so it can part the blocks while all are respelt in one go.
    joined = "\0".join([_with_tabs(block.text) if block.kind is _TABLE_ROW else block.text for block in blocks])
    texts = dehyphenated(respelt(joined)).split("\0") if blocks else []
    writer = _Writer(blocks)
    heads = running_heads(structure)
    for position, (block, text) in enumerate(zip(blocks, texts, strict=True)):
        writer.add(block, text, position in heads or block.kind in _FURNITURE)
    paragraphs = writer.finish()
    text = "\n\n".join(paragraphs)
    proves = not (structure.partial or structure.ocr_pages) and _WORD.search(text)
    return Normalised(text, writer.furniture, sha256(text.encode()).digest() if proves else None)


class _Writer:
    def __init__(self, blocks: list[Block]) -> None:
        self.furniture: list[int] = []
        self._paragraphs: list[str] = []
        self._columns = Columns()
        # A table of one column only frames its text.
        self._tables = {block.cell[0] for block in blocks if block.cell and block.cell[2]}
        self._cell: tuple[int, int, int] | None = None
        self._row: list[str] = []

    def add(self, block: Block, text: str, furniture: bool) -> None:
        if block.kind in _LABELLED and text.strip():
            text = f"[{block.kind}: {text.strip()}]"
        if block.cell and block.cell[0] in self._tables:
            self._add_cell(block.cell, " ".join(text.split()), furniture)
            return
        if self._cell:
            self._end_row()
        if block.kind is _TABLE_ROW:
            self._add_paragraph("\t".join([" ".join(cell.split()) for cell in text.split("\t")]).rstrip(), furniture)
        elif "•" not in text:
            self._add_prose(text, furniture)
        else:
            for item in _BEFORE_BULLET.split(text):
                self._add_prose(item, furniture)

    def finish(self) -> list[str]:
        self._end_row()
        return self._paragraphs

    def _add_prose(self, text: str, furniture: bool) -> None:
        if self._columns.may_be_in(text):
            self._add_lines(text, furniture)
        else:
            self._add_paragraph(_single_spaced(text), furniture)

    def _add_paragraph(self, text: str, furniture: bool) -> None:
        if text:
            if furniture:
                self.furniture.append(len(self._paragraphs))
            self._paragraphs.append(text)

    def _add_lines(self, text: str, furniture: bool) -> None:
        prose: list[str] = []
        for line in map(self._columns.spelt, text.split("\n")):
            if "\t" in line:
                self._add_paragraph(" ".join(prose), furniture)
                self._add_paragraph(line, furniture)
                prose = []
            elif line:
                prose.append(line)
        self._add_paragraph(" ".join(prose), furniture)

    def _add_cell(self, cell: tuple[int, int, int], text: str, furniture: bool) -> None:
        if not text:
            return
        last = self._cell
        if last is None or last[:2] != cell[:2] or last[2] > cell[2]:
            self._end_row()
            self._add_paragraph(_tabs(cell[2]) + text, furniture)
        elif last[2] == cell[2]:
            self._end_row()
            self._add_paragraph(text, furniture)
        elif furniture != (self.furniture[-1:] == [len(self._paragraphs) - 1]):
            self._end_row()
            self._add_paragraph(_tabs(cell[2] - last[2]) + text, furniture)
        else:
            self._row.append(_tabs(cell[2] - last[2]) + text)
        self._cell = cell

    def _end_row(self) -> None:
        if self._row:
            self._paragraphs[-1] += "".join(self._row)
            self._row.clear()
        self._cell = None


def _single_spaced(text: str) -> str:
    """For text with no two spaces in a row. Of all white space only the space is printable, so most needs no split."""
    line = " ".join(filter(None, map(str.strip, text.split("\n"))))
    return line if line.isprintable() else " ".join(line.split())


def _with_tabs(row: str) -> str:
    """Its lines are cells, so a hyphen at the end of one breaks no word."""
    return row.replace("\t", " ").replace("\n", "\t")


def _tabs(columns: int) -> str:
    """A sheet may have thousands of empty columns in each row."""
    return "\t" * columns if columns <= _MAX_TABS else f"\t[{columns - 1} empty]\t"
