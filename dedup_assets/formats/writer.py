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
    cells: list[TableCell] = []


class Paragraph(NamedTuple):
    runs: Sequence[TextRun]
    """Spelled out, with the bullet or number first."""
    marks: Marks
    indent: float
    cells: tuple[tuple[WrittenTable, TableCell], ...]
    """Those that it is in, the outermost first."""
    place: str
    wrapped: bool
    joint: str


class Writer:
    def __init__(self) -> None:
        self.blocks: list[Block] = []
        self.paragraphs: list[Paragraph] = []
        self.tables: list[WrittenTable] = []
        self.links: list[str] = []
        self.first_unknown = ""
        self.outline = Outline()
        self.page = 0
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
        runs = list(_spell_out(list(runs)))
        has_text = any(run.text.strip() for run in runs)
        if label and label.text.strip():
            runs = [label, TextRun(" "), *runs]
        if text := "".join(run.text for run in runs).rstrip().lstrip("\n"):
            if level is not None and has_text:
                kind, marks = Kind.HEADING, {**marks, "heading": str(level)}
                self.outline.enter(level, text)
            elif kind is Kind.PARAGRAPH:
                kind = Kind.CELL if self._cells else Kind.LIST_ITEM if label or bullet else kind
            at = next(((table.number, cell.row, cell.column) for table, cell in self._cells[-1:]), None)
            self.blocks.append(Block(kind, text, self.page, (), self.outline.path, at, (), int(indent), bool(bullet)))
        if text and kind is Kind.PARAGRAPH and _is_monospaced(runs, marks):
            self._monospaced[-1].append(self.blocks[-1])
        elif self._monospaced[-1]:
            self._monospaced.append([])
        self.links += dict.fromkeys(str(run.marks["link"]) for run in runs if "link" in run.marks)
        runs = [bullet, TextRun(" "), *runs] if bullet else runs
        for _, cell in reversed(self._cells):
            marks = {**cell.marks, **marks} if cell.marks else marks
        self.paragraphs.append(Paragraph(runs, marks, indent, self._cells, place, wrapped, joint))

    def table(self) -> WrittenTable:
        self.tables.append(WrittenTable(len(self.tables), []))
        return self.tables[-1]

    @contextmanager
    def cell(self, table: WrittenTable, cell: TableCell) -> Iterator[None]:
        """Puts what is written meanwhile into this cell. Its `rows` may be raised later, as cells below join it."""
        table.cells.append(cell)
        outer, self._cells = self._cells, (*self._cells, (table, cell))
        written = len(self.paragraphs)
        yield
        if len(self.paragraphs) == written:
            self.paragraph(())
        self._cells = outer

    def unknown(self, name: str) -> None:
        """Records something that is neither modelled nor inert, which gives the file a remainder."""
        self.first_unknown = self.first_unknown or name

    def structure(self, media_type: str, title: str = "") -> Structure:
        if self._monospaced[0]:
            mark_monospaced_code(self.blocks, self._monospaced)
        return Structure(media_type=media_type, blocks=self.blocks, title=title, links=list(dict.fromkeys(self.links)))


def _is_monospaced(runs: Iterable[TextRun], marks: Marks) -> bool:
    fonts = (run.marks.get("font") or marks.get("font", "") for run in runs if run.text.strip())
    return all(is_monospaced(str(font)) for font in fonts)


def _spell_out(runs: Sequence[TextRun]) -> Iterator[TextRun]:
    """Writes struck, raised and lowered runs into their text. Neighbours that are set alike are joined first."""
    if not any("struck" in run.marks or "shift" in run.marks for run in runs):
        yield from runs
        return
    for struck, stretch in groupby(runs, key=lambda run: "struck" in run.marks):
        joined = list(_shifted(list(stretch)))
        if struck and any(run.text.strip() for run in joined):
            before, _, after = struck_out("\0").partition("\0")
            joined = [TextRun(before), *(_without(run, "struck") for run in joined), TextRun(after)]
        yield from joined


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
