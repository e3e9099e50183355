"""Makes the model of what a reader has written."""

import re
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence

from dedup_assets.formats.base import SPACE_WIDTH
from dedup_assets.formats.model import (
    ANY,
    BREAK,
    HYPHENATION,
    PROSE_BREAK,
    CellSpan,
    MarkSpan,
    Model,
    Tab,
    count_letters,
)
from dedup_assets.formats.text import whitespace
from dedup_assets.formats.writer import BULLET, Marks, Paragraph, TextRun, Writer, WrittenTable
from dedup_assets.records import Kind, Structure
from dedup_assets.text.spelling import decompose

_SHOWN_ON_SPACES = frozenset({"underline", "shade", "link", "border"})
"""Other marks say nothing of a blank."""
_SYMBOL_BULLETS = str.maketrans("\uf0b7\uf0a7", "•▪")
_DASHES_ALONE = re.compile(r"^[^\S\n]*+-(?:-|[^\S\n])*+$", re.MULTILINE)
_TABS = re.compile(r"(\t+)")
_BODY_SIZE = 40
"""Sizes are counted in fortieths of the commonest, so that the tolerance is under 2%."""


def build_model(
    writer: Writer, family: str, styles: frozenset[str], remainder: Callable[[], dict[str, bytes]] = dict
) -> Model:
    """Builds the model of what a reader has written. `remainder` is called if the reader has met anything unknown."""
    builder = _ModelBuilder(Model(family, marks=defaultdict(list), styles=styles))
    for number, paragraph in enumerate(writer.paragraphs, 1):
        builder.add(number, paragraph)
    model = builder.finish(writer.tables)
    if writer.first_unknown:
        model.unknown, model.remainder = writer.first_unknown, remainder()
    return model


def model_from_blocks(structure: Structure, remainder: Sequence[str] = ()) -> Model:
    """Builds the model for a format that has none of its own. `unseen` and `remainder` make its remainder."""
    writer = Writer()
    for block in structure.blocks:
        marks = {} if block.kind is Kind.PARAGRAPH else {"kind of block": f"{block.kind} {block.cell or ''}".strip()}
        bullet, place = TextRun(BULLET) if block.bullet else None, f"page {block.page}" if block.page else ""
        writer.paragraph(
            [TextRun(block.text)], marks=marks, bullet=bullet, indent=block.indent, place=place, wrapped=True
        )
    made = build_model(writer, "text", frozenset())
    if unseen := [*structure.unseen, *remainder]:
        made.remainder = {"what the text does not show": "\n".join(unseen).encode()}
    return made


class _ModelBuilder:
    def __init__(self, model: Model) -> None:
        self.position = 0
        self._model = model
        self._pieces: list[str] = []
        self._break = BREAK
        self._rows = whitespace.ColumnSpacing()
        self._extents: dict[int, tuple[int, int]] = {}
        """Of each table and cell, by its identity."""
        self._point_marks: defaultdict[str, list[MarkSpan]] = defaultdict(list)

    def add(self, number: int, paragraph: Paragraph) -> None:
        start = self.position
        runs = list(_normalised(paragraph.runs))
        for run in runs:
            self._add_marks(run, paragraph)
        if not runs:
            self._add_marks(TextRun(" "), paragraph)
        self._add_lines(start, "".join(run.text for run in runs), paragraph)
        if self.position > start:
            self._model.places.append((start, paragraph.place or f"paragraph {number}"))
        for holder in (each for both in paragraph.cells for each in both):
            self._extents[id(holder)] = (self._extents.get(id(holder), (start,))[0], self.position)

    def _add_marks(self, run: TextRun, paragraph: Paragraph) -> None:
        start = self.position
        self.position += count_letters(run.text)
        marks: Marks = {**paragraph.marks, **run.marks}
        if self.position > start:
            for kind, value in marks.items():
                known = self._model.marks[kind]
                joins = known and known[-1].end == start and known[-1].value == value
                known.append(MarkSpan(known.pop().start if joins else start, self.position, value))
            return
        if "picture" in run.marks:
            self._model.pictures.append(run.picture)
            blanks = "".join(each.text for each in paragraph.runs)
            placed = (paragraph.marks.get("alignment"), round(paragraph.indent), blanks)
            if not blanks.strip() and any(placed):  # No letter tells where on its line it is.
                self._point_marks["place of a picture"].append(MarkSpan(start, start, repr(placed)))
        for kind, value in (marks if run.text else run.marks).items():
            if not run.text or kind in _SHOWN_ON_SPACES or ("-" in run.text and kind not in self._model.styles):
                self._point_marks[kind].append(MarkSpan(start, start, value))
                # Several empty cells have one position.
                if paragraph.cells and (not run.text or not any(each.text.strip() for each in paragraph.runs)):
                    where = " ".join(f"{cell.row}:{cell.column}" for _, cell in paragraph.cells)
                    self._point_marks[f"cell of a {kind}"].append(MarkSpan(start, start, where))

    def _add_lines(self, position: int, text: str, paragraph: Paragraph) -> None:
        lines = [line for line in text.splitlines() if line and not line.isspace()]
        if not lines:
            return
        line_of_prose = paragraph.wrapped and bool(paragraph.joint)  # A PDF gives a paragraph line by line.
        prose, several = line_of_prose or whitespace.is_prose(text), line_of_prose or len(lines) > 1
        wraps = whitespace.wraps(lines, list(map(len, lines))) if lines[1:] and prose and paragraph.wrapped else []
        joint = paragraph.joint or self._break
        for at, line in enumerate(lines):
            words = line.strip()
            if at and paragraph.wrapped:
                joint = whitespace.joint(lines[at - 1].strip(), words, bool(wraps) and wraps[at - 1], prose)
            elif at:
                joint = whitespace.break_after(lines[at - 1], prose)
            if joint in (BREAK, PROSE_BREAK) or (paragraph.joint and not at):
                spaces = len(line[: len(line) - len(line.lstrip())].expandtabs())
                self._model.indents.setdefault(position, paragraph.indent + SPACE_WIDTH * spaces)
            if item := whitespace.ITEM.match(line):
                self._model.items.add(position)
            end = position + count_letters(words)
            if spacing := self._rows.spacing(line[item.end() :].strip() if item else words, prose, several):
                self._model.marks["spacing"].append(MarkSpan(position, end, spacing))
            if "\t" in words and not line[0].isspace():
                self._add_tabs(position, words)
            if joint == HYPHENATION and self._pieces:
                self._pieces[-1] = self._pieces[-1].removesuffix("-")
            self._pieces += [joint, " ".join(words.split())]
            position = end
        self._break = whitespace.break_after(text, prose)

    def _add_tabs(self, start: int, line: str) -> None:
        position, pieces = start, _TABS.split(line)
        for words, tabs in zip(pieces[::2], pieces[1::2], strict=False):
            position += count_letters(words)
            self._model.tabs[position] = Tab(len(tabs), start)

    def finish(self, tables: list[WrittenTable]) -> Model:
        model = self._model
        model.text = "".join(self._pieces[1:])
        if len(self._pieces) == 2:  # A single line has nothing to line up with.
            model.marks.pop("spacing", None)
        for table in tables:
            self._add_table(table)
        model.frames += [mark._replace(value=_border_colour(str(mark.value))) for mark in model.marks.get("border", ())]
        for kind, points in self._point_marks.items():
            spans = model.marks[kind]
            own = [mark for mark in points if mark.value != ANY and not _is_covered(spans, mark)]
            if kind.removeprefix("cell of a ") in _SHOWN_ON_SPACES:
                own = list(dict.fromkeys(own))
            model.marks[kind] = sorted([*spans, *own], key=lambda mark: (mark.start, mark.end))
        _make_relative(model.marks)
        model.marks = {kind: marks for kind, marks in model.marks.items() if marks}
        return model

    def _add_table(self, table: WrittenTable) -> None:
        start, end = self._extents.get(id(table), (0, 0))
        cells = []
        for cell in table.cells:
            first, last = self._extents.get(id(cell), (0, 0))
            if last > first or cell.rows * cell.columns > 1:
                extent = (first, last) if last > first else (start, start)
                cells.append(CellSpan(*extent, cell.row, cell.column, cell.rows, cell.columns))
        self._model.tables.append(cells)
        height = max((cell.row + cell.rows for cell in table.cells), default=0)
        width = max((cell.column + cell.columns for cell in table.cells), default=0)
        if "table size" in self._model.styles:
            self._point_marks["table size"].append(MarkSpan(start, start, f"{height} by {width}"))
        if edges := dict(_edges(table)):
            self._point_marks["table borders"].append(MarkSpan(start, start, repr(sorted(edges.items()))))
            lengths = Counter((way, line) for way, line, _ in edges)
            full = all(length == (width if way == "row" else height) for (way, _), length in lengths.items())
            kinds = {each.replace(" thick", "") for each in edges.values()}
            self._model.frames.append(MarkSpan(start, end, _border_colour(*kinds) if full and len(kinds) == 1 else ""))


def _border_colour(borders: str) -> str:
    """The colour of borders that are solid and of one colour; else empty."""
    said = set(borders.split()) - {"top", "bottom", "left", "right", "single", "double", "thick"}
    return "" if len(said) > 1 else next(iter(said), "000000")


def _normalised(runs: Sequence[TextRun]) -> Iterator[TextRun]:
    """Decomposes the runs' text. Hyphens alone in a line or cell become dashes, so that they have a position."""
    texts = [run.text if run.text.isascii() else decompose(run.text).translate(_SYMBOL_BULLETS) for run in runs]
    whole, start = "".join(texts), 0
    if "-" in whole:
        whole = _DASHES_ALONE.sub(lambda found: found[0].replace("-", "\u2010"), whole)
    for run, text in zip(runs, texts, strict=True):
        yield TextRun(whole[start : (start := start + len(text))], run.marks, run.picture)


def _is_covered(spans: list[MarkSpan], point: MarkSpan) -> bool:
    """Whether a mark between two letters lies in or beside letters that have the same mark."""
    at = bisect_right(spans, point.start, key=lambda mark: mark.start)
    return any(span.end >= point.start and span.value == point.value for span in spans[max(at - 2, 0) : at])


def _edges(table: WrittenTable) -> Iterator[tuple[tuple[str, int, int], str]]:
    """Each stretch of a line of the grid that has a border. Programs differ in which neighbour they give it to."""
    for cell in table.cells:
        for side, border in cell.borders.items():
            if side in ("top", "bottom"):
                line = cell.row + cell.rows * (side == "bottom")
                yield from ((("row", line, cell.column + step), border) for step in range(cell.columns))
            else:
                line = cell.column + cell.columns * (side == "right")
                yield from ((("column", line, cell.row + step), border) for step in range(cell.rows))


def _make_relative(marks: dict[str, list[MarkSpan]]) -> None:
    """Makes sizes and fonts relative to the rest of the file, since a change throughout does not count."""
    letters: Counter[float] = Counter()
    for start, end, size in marks.get("size", ()):
        if isinstance(size, float):
            letters[size] += end - start
    if letters and (body := letters.most_common(1)[0][0]):
        marks["size"] = [
            mark._replace(value=_BODY_SIZE * mark.value / body) if isinstance(mark.value, float) else mark
            for mark in marks["size"]
        ]
    for kind in [each for each in marks if each.endswith("font")]:
        numbers = {ANY: ANY}
        marks[kind] = [
            each._replace(value=numbers.setdefault(str(each.value), f"#{len(numbers)}")) for each in marks[kind]
        ]
