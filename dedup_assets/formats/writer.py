"""What a reader writes a file's content to, in reading order. It gives the structure, and on demand the model."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import groupby
from types import MappingProxyType
from typing import NamedTuple

from msgspec import Struct

from dedup_assets.formats.base import Outline
from dedup_assets.formats.inline import struck_out, subscript, superscript
from dedup_assets.formats.model import MarkValue
from dedup_assets.formats.text.code import is_monospaced, mark_monospaced_code
from dedup_assets.records import Block, Kind, Structure
from dedup_assets.store.packed_blocks import GrowingBlocks

Marks = Mapping[str, MarkValue]
"""By kind. A reader leaves out what is as by default: black, upright, not bold."""
NO_MARKS: Marks = MappingProxyType({})

BULLET = "•"
_SHIFTS = {"raised": superscript, "lowered": subscript}


class TextRun(NamedTuple):
    """Text that is set in one way. A run without text puts its marks between two letters, as a picture does.

    Two kinds of mark are spelled out in the text: `struck`, and `shift`, which is `raised` or `lowered`.
    """

    text: str
    marks: Marks = NO_MARKS
    picture: bytes = b""
    """In any format. Its marks have the kind `picture`, with its width and height in points."""


class TableCell(Struct):
    row: int
    column: int
    rows: int = 1
    columns: int = 1
    borders: Mapping[str, str] = {}
    """By `top`, `bottom`, `left` and `right`."""
    marks: Marks = NO_MARKS
    """They hold for all that is in it, as a shade does."""


class WrittenTable(Struct):
    number: int


class Paragraph(NamedTuple):
    runs: Sequence[TextRun]
    """Spelled out, with the bullet or number first."""
    marks: Marks = NO_MARKS
    indent: float = 0
    cells: tuple[tuple[WrittenTable, TableCell], ...] = ()
    """Those that it is in, the outermost first."""
    place: str = ""
    wrapped: bool = False
    joint: str = ""


class Writer:
    """Keeps all that is written, so that a reader can go back to it. `TextWriter` and `ModelWriter` keep far less."""

    def __init__(self) -> None:
        self.blocks = GrowingBlocks()
        self.paragraphs: list[Paragraph] = []
        self.tables: list[WrittenTable] = []
        self.links: list[str] = []
        self.first_unknown = ""
        self.outline = Outline()
        self.page = 0
        self._written = 0
        self._cells: tuple[tuple[WrittenTable, TableCell], ...] = ()
        self._monospaced: list[list[Block]] = [[]]
        """Stretches of paragraphs. The last is still open."""

    def paragraph(
        self,
        runs: Iterable[TextRun],
        kind: Kind = Kind.PARAGRAPH,
        *,
        marks: Marks = NO_MARKS,
        level: int | None = None,
        label: TextRun | None = None,
        bullet: TextRun | None = None,
        indent: float = 0,
        place: str = "",
        wrapped: bool = False,
        joint: str = "",
    ) -> None:
        """Adds a paragraph. `marks` hold wherever a run has none of that kind, and `level` makes it a heading.

        A `label` is a list item's number, which is part of the text. `indent` is in points, to where its first line
        begins. `wrapped` says that its line breaks may only wrap prose. A `joint` takes the place of the break
        before it.
        """
        runs = _spell_out(list(runs))
        if level is not None and any(run.text.strip() for run in runs):
            kind, marks = Kind.HEADING, {**marks, "heading": str(level)}
        else:
            level = None
        if label and label.text.strip():
            runs = [label, TextRun(" "), *runs]
        if kind is Kind.PARAGRAPH:
            kind = Kind.CELL if self._cells else Kind.LIST_ITEM if label or bullet else kind
        self._write_block(runs, kind, marks, level, indent, bool(bullet))
        runs = [bullet, TextRun(" "), *runs] if bullet else runs
        for _, cell in reversed(self._cells):
            marks = {**cell.marks, **marks} if cell.marks else marks
        self._written += 1
        self.add_paragraph(Paragraph(runs, marks, indent, self._cells, place, wrapped, joint))

    def add_paragraph(self, paragraph: Paragraph) -> None:
        self.paragraphs.append(paragraph)

    def add_block(self, block: Block) -> None:
        self.blocks.append(block)

    def _write_block(
        self, runs: list[TextRun], kind: Kind, marks: Marks, level: int | None, indent: float, bullet: bool
    ) -> None:
        if text := "".join([run.text for run in runs]).rstrip().lstrip("\n"):
            if level is not None:
                self.outline.enter(level, text)
            table, cell = self._cells[-1] if self._cells else (None, None)
            at = (table.number, cell.row, cell.column) if table and cell else None
            self.add_block(Block(kind, text, self.page, (), self.outline.path, at, (), int(indent), bullet))
        if text and kind is Kind.PARAGRAPH and _is_monospaced(runs, marks):
            self._monospaced[-1].append(self.blocks[-1])
        elif self._monospaced[-1]:
            self._monospaced.append([])
        if links := [str(run.marks["link"]) for run in runs if "link" in run.marks]:
            self.links += dict.fromkeys(links)

    def table(self) -> WrittenTable:
        self.tables.append(WrittenTable(len(self.tables)))
        return self.tables[-1]

    @contextmanager
    def cell(self, table: WrittenTable, cell: TableCell) -> Iterator[None]:
        """Puts what is written meanwhile into this cell. Its `rows` may be raised later, as cells below join it."""
        outer, self._cells = self._cells, (*self._cells, (table, cell))
        written = self._written
        yield
        if self._written == written:
            self.paragraph(())
        self._cells = outer

    def unknown(self, name: str) -> None:
        """Records something that is neither modelled nor inert, which gives the file a remainder."""
        self.first_unknown = self.first_unknown or name

    def structure(self, media_type: str, title: str = "") -> Structure:
        if self._monospaced[0]:
            mark_monospaced_code(self.blocks.so_far(), self._monospaced)
        links = list(dict.fromkeys(self.links))
        return Structure(media_type=media_type, blocks=self.blocks.finish(), title=title, links=links)


class TextWriter(Writer):
    """Gives only the structure."""

    def add_paragraph(self, paragraph: Paragraph) -> None:
        pass

    def add_block(self, block: Block) -> None:
        self.blocks.append(block)
        if not self._monospaced[0]:  # Such blocks are changed at the end.
            self.blocks.pack()


def _is_monospaced(runs: Iterable[TextRun], marks: Marks) -> bool:
    fonts = (run.marks.get("font") or marks.get("font", "") for run in runs if run.text.strip())
    return all(is_monospaced(str(font)) for font in fonts)


def _spell_out(runs: list[TextRun]) -> list[TextRun]:
    """Writes struck, raised and lowered runs into their text. Neighbours that are set alike are joined first."""
    if not any("struck" in run.marks or "shift" in run.marks for run in runs):
        return runs
    spelled = []
    for struck, stretch in groupby(runs, key=lambda run: "struck" in run.marks):
        joined = list(_shifted(list(stretch)))
        if struck and any(run.text.strip() for run in joined):
            before, _, after = struck_out("\0").partition("\0")
            joined = [TextRun(before), *(_without(run, "struck") for run in joined), TextRun(after)]
        spelled += joined
    return spelled


def _shifted(runs: list[TextRun]) -> Iterator[TextRun]:
    for (marks, has_text), alike in groupby(runs, key=lambda run: (run.marks, bool(run.text))):
        if has_text and (shift := _SHIFTS.get(str(marks.get("shift")))):
            text = "".join(run.text for run in alike)
            spelled = shift(text)
            yield TextRun(text, marks) if spelled == text else _without(TextRun(spelled, marks), "shift")
        else:
            yield from alike


def _without(run: TextRun, kind: str) -> TextRun:
    """Removes a mark that has been spelled out, since a raised `2` equals the character `²`."""
    return run._replace(marks={each: value for each, value in run.marks.items() if each != kind})
