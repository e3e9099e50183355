"""Writes blocks as Markdown: CommonMark, with GitHub's tables. Whatever a document says stays text."""

import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, groupby
from typing import NamedTuple

from msgspec import msgpack
from msgspec.structs import replace

from dedup_assets.records import Block, Kind
from dedup_assets.text.long_texts import join_lazily, lines_of, single_spaced, split_lazily
from dedup_assets.text.normalise import BEFORE_BULLET, LABELLED
from dedup_assets.text.spelling import dehyphenate, normalise_spelling

_DEEPEST_HEADING, _DEEPEST_LIST = 6, 8
_MOST_CELLS_FOR_ONE = 64
"""A table that is emptier than this is written row by row, or its size would grow with the square of its cells."""

_ACTIVE = re.compile(r"[\\`*\[<|~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)")
_OPENS_A_BLOCK = re.compile(r"\A(?:(?=[#>+=:-])|[0-9]+(?=[.)](?: |\Z)))")
_NUMBER = re.compile(r"(0|[1-9][0-9]{0,8})([.)])\s+(?=\S)")
_BULLET = re.compile(r"\s*•\s+(?=\S)")
_LABEL = re.compile(r"\(?\w{1,4}(?:\.\w{1,3})*[.)]\s|\d+(?:\.\d+)+\s")
_Row = dict[int, list[str]]
"""The paragraphs of each cell, by column."""
_ROW = msgpack.Decoder(_Row)
_BACKTICKS = re.compile("`+")


def to_markdown(blocks: Sequence[Block]) -> str:
    writer = _Writer()
    tables = {block.cell[0] for block in blocks if block.cell and block.cell[2]}

    def table_of(block: Block) -> int | None:
        """A table of one column only frames its text, as does one around a heading or a listing."""
        if block.kind is Kind.TABLE_ROW:
            return -1
        frames = block.kind is Kind.HEADING or (block.kind is Kind.CODE and "\n" in block.text)
        return block.cell[0] if block.cell and block.cell[0] in tables and not frames else None

    for table, run in groupby(_respelt(blocks), table_of):
        if table is None:
            for block in run:
                writer.add(block)
        else:
            writer.add_table(_rows(run))
    return writer.finish()


def _respelt(blocks: Sequence[Block]) -> Iterator[Block]:
    """Yields the blocks that have text, in the spelling of a document's `text`."""
    by_line = (Kind.CODE, Kind.TABLE_ROW)
    prose = join_lazily("\0", ("" if block.kind in by_line else block.text for block in blocks))
    for block, text in zip(blocks, split_lazily(dehyphenate(normalise_spelling(prose)), "\0"), strict=False):
        if block.kind in by_line:
            text = join_lazily("\n", map(normalise_spelling, lines_of(block.text)))
        if text.strip():
            yield replace(block, text=f"[{block.kind}: {text.strip()}]" if block.kind in LABELLED else text)


def _rows(blocks: Iterable[Block]) -> list[bytes]:
    """Returns each row as MessagePack, which takes a twentieth of the memory."""
    rows: dict[int, bytes] = {}
    for number, run in groupby(blocks, _row_number):
        row = _ROW.decode(rows[number]) if number in rows else {}
        for block in run:
            if block.kind is Kind.TABLE_ROW or not block.cell:
                rows[len(rows)] = msgpack.encode({at: [line] for at, line in enumerate(block.text.split("\n"))})
            else:
                row.setdefault(block.cell[2], []).append(block.text)
        if number is not None:
            rows[number] = msgpack.encode(row)
    return list(rows.values())


def _row_number(block: Block) -> int | None:
    return block.cell[1] if block.cell and block.kind is not Kind.TABLE_ROW else None


def _inline(text: str) -> str:
    return _ACTIVE.sub(r"\\\g<0>", single_spaced(text))


def _paragraph(text: str, wrapped: bool = False) -> str:
    """Only a page's width has `wrapped` lines. Other line breaks are kept."""
    lines = filter(None, map(_inline, [text] if wrapped else split_lazily(text, "\n")))
    return join_lazily("  \n", (_OPENS_A_BLOCK.sub(r"\g<0>\\", line, count=1) for line in lines))


def _fenced(code: str) -> str:
    fence = "`" * max([3, *(len(run) + 1 for run in _BACKTICKS.findall(code))])
    lines = join_lazily("\n", map(str.rstrip, split_lazily(code, "\n"))).strip("\n")
    return f"{fence}\n{lines}\n{fence}"


class _OpenItem(NamedTuple):
    indent: int
    """In points, as the block has it."""
    mark: str


class _Writer:
    def __init__(self) -> None:
        self._written = io.StringIO()
        self._items: list[_OpenItem] = []
        self._after_item = False

    def finish(self) -> str:
        if self._written.tell():
            self._written.write("\n")
        return self._written.getvalue().lstrip("\n")

    def add(self, block: Block) -> None:
        if block.kind is Kind.HEADING:
            self._items = []
            text = _inline(block.text)
            closing = text[:-1] + r"\#" if text.endswith("#") else text
            self._write(f"{'#' * min(block.level, _DEEPEST_HEADING)} {closing}")
        elif block.kind is Kind.CODE:
            self._close_items(block.indent)
            self._write(_fenced(block.text))
        else:
            for at, text in enumerate(filter(str.strip, BEFORE_BULLET.split(block.text))):
                self._add_prose(replace(block, text=text.strip(), bullet=block.bullet and not at))

    def add_table(self, rows: list[bytes]) -> None:
        """Its first row is the header, since a table in Markdown must have one. Empty columns are left out."""
        self._items = []
        cells = Counter(column for row in map(_ROW.decode, rows) for column in row)
        columns = sorted(cells)
        if len(columns) < 2 or len(rows) * len(columns) > _MOST_CELLS_FOR_ONE * cells.total():
            for row in map(_ROW.decode, rows):
                self._write(_paragraph("\n".join(" ".join(cell) for cell in row.values())))
            return
        lines = ([_inline(" ".join(row.get(column, ()))) for column in columns] for row in map(_ROW.decode, rows))
        for at, line in enumerate(chain([next(lines), ["---"] * len(columns)], lines)):
            self._write(f"| {' | '.join(line)} |", tight=at > 0)

    def _add_prose(self, block: Block) -> None:
        closed = self._close_items(block.indent)
        text, wrapped = block.text, bool(block.boxes)
        typed = _BULLET.match(text)
        # A further paragraph of an item is of the same kind, but has no mark.
        listed = block.kind is Kind.LIST_ITEM and (not self._items or _LABEL.match(text) or _NUMBER.match(text))
        if not (block.bullet or typed or listed):
            self._write(_paragraph(text, wrapped))
            return
        if len(self._items) == _DEEPEST_LIST:
            closed = self._items.pop()
        mark, text = "- ", text[typed.end() :] if typed else text
        number = None if block.bullet or typed else _NUMBER.match(text)
        # Markdown counts a list's items itself, so a number that is out of turn has to be text.
        if number and not (closed and closed.mark[-2] == number[2] and int(closed.mark[:-2]) + 1 != int(number[1])):
            mark, text = f"{number[1]}{number[2]} ", text[number.end() :]
        same_list = closed and closed.mark[-2] == mark[-2]
        tight = self._after_item and bool(same_list or mark[:-2] in ("", "1"))
        self._write(mark + _paragraph(text, wrapped).replace("\n", "\n" + " " * len(mark)), tight=tight)
        self._items.append(_OpenItem(block.indent, mark))
        self._after_item = True

    def _close_items(self, indent: int) -> _OpenItem | None:
        """Ends the items that a block so indented is not in, and returns the outermost of them."""
        closed = None
        while self._items and self._items[-1].indent >= indent:
            closed = self._items.pop()
        return closed

    def _write(self, markdown: str, *, tight: bool = False) -> None:
        margin = " " * sum(len(item.mark) for item in self._items)
        if margin:
            markdown = "\n".join(line and margin + line for line in markdown.split("\n"))
        self._written.writelines([("\n" if tight else "\n\n") if self._written.tell() else "", markdown])
        self._after_item = False
