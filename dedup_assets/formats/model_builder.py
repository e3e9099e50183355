"""Makes the model of what a reader has written."""

import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from heapq import merge
from itertools import chain, groupby
from operator import itemgetter
from typing import Any

from dedup_assets.formats.base import SPACE_WIDTH
from dedup_assets.formats.model import (
    ANY,
    BREAK,
    HYPHENATION,
    PROSE_BREAK,
    MarkCursor,
    MarkSpan,
    Model,
    Tab,
    count_letters,
)
from dedup_assets.formats.model_tables import TableBuilder, border_colour
from dedup_assets.formats.text import whitespace
from dedup_assets.formats.writer import BULLET, Marks, Paragraph, TextRun, Writer
from dedup_assets.records import Kind, Structure
from dedup_assets.store.packed_lists import GrowingList, PackedList
from dedup_assets.text.long_texts import lines_of, single_spaced
from dedup_assets.text.spelling import decompose

UNSEEN = "what the text does not show"
"""The name of a remainder that is in one part."""

_SHOWN_ON_SPACES = frozenset({"underline", "shade", "link", "border"})
"""Other marks say nothing of a blank."""
_SYMBOL_BULLETS = str.maketrans("\uf0b7\uf0a7", "•▪")
_DASHES_ALONE = re.compile(r"^[^\S\n]*+-(?:-|[^\S\n])*+$", re.MULTILINE)
_TABS = re.compile(r"(\t+)")
_BODY_SIZE = 40
"""Sizes are counted in fortieths of the commonest, so that the tolerance is under 2%."""
_PACK_EVERY = 1_024
"""In paragraphs or lines."""
_EXTENT = itemgetter(0, 1)


def build_model(
    writer: Writer, family: str, styles: frozenset[str], remainder: Callable[[], dict[str, bytes]] = dict
) -> Model:
    """Builds the model of what a reader has written. `remainder` is called if the reader has met anything unknown."""
    builder = ModelWriter(family, styles)
    builder.tables, builder.first_unknown = writer.tables, writer.first_unknown
    for paragraph in writer.paragraphs:
        builder.add_paragraph(paragraph)
    return builder.model(remainder)


def model_from_blocks(structure: Structure) -> Model:
    """Builds the model for a format that has none of its own. `unseen` makes its remainder."""
    writer = ModelWriter("text", frozenset())
    for block in structure.blocks:
        marks = {} if block.kind is Kind.PARAGRAPH else {"kind of block": f"{block.kind} {block.cell or ''}".strip()}
        bullet, place = TextRun(BULLET) if block.bullet else None, f"page {block.page}" if block.page else ""
        writer.paragraph(
            [TextRun(block.text)], marks=marks, bullet=bullet, indent=block.indent, place=place, wrapped=True
        )
    made = writer.model()
    if structure.unseen:
        made.remainder = {UNSEEN: "\n".join(structure.unseen).encode()}
    return made


class ModelWriter(Writer):
    """Gives only the model. It takes each paragraph as it comes, so a cell must not change once it is written."""

    def __init__(self, family: str, styles: frozenset[str]) -> None:
        super().__init__()
        self._model = Model(family, styles=styles)
        self._position = self._paragraphs = self._steps = 0
        self._pieces: list[str] = []
        """The joint before each line, and its words. `_joined` takes them over from time to time, but for the first."""
        self._joined: list[str] = []
        self._break = BREAK
        self._rows = whitespace.ColumnSpacing()
        self._grid = TableBuilder()
        self._marks: defaultdict[str, GrowingList[MarkSpan]] = defaultdict(GrowingList)
        self._point_marks: defaultdict[str, GrowingList[MarkSpan]] = defaultdict(GrowingList)
        self._indents: GrowingList[tuple[int, float]] = GrowingList()
        self._places: GrowingList[tuple[int, str]] = GrowingList()
        self._items: GrowingList[int] = GrowingList()
        self._tabs: GrowingList[Tab] = GrowingList()

    def _write_block(self, *_: object) -> None:
        pass

    def add_paragraph(self, paragraph: Paragraph) -> None:
        start = self._position
        self._paragraphs += 1
        self._grid.enter(paragraph.cells, start)
        text, runs = _normalised(paragraph.runs)
        for run in runs or [TextRun(" ")]:
            self._add_marks(run, paragraph)
        self._add_lines(start, text, paragraph)
        if self._position > start:
            self._places.append((start, paragraph.place or f"paragraph {self._paragraphs}"))
        self._step()

    def _step(self) -> None:
        self._steps += 1
        if not self._steps % _PACK_EVERY:
            self._joined.append("".join(self._pieces[1:-2]))
            del self._pieces[1:-2]
            lists: list[GrowingList[Any]] = [self._indents, self._places, self._items, self._tabs]
            for each in chain(lists, self._marks.values(), self._point_marks.values()):
                each.pack()

    def _add_marks(self, run: TextRun, paragraph: Paragraph) -> None:
        start = self._position
        self._position += count_letters(run.text)
        marks: Marks = {**paragraph.marks, **run.marks}
        if self._position > start:
            for kind, value in marks.items():
                known = self._marks[kind]
                joins = known and known[-1].end == start and known[-1].value == value
                known.append(MarkSpan(known.pop().start if joins else start, self._position, value))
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
        if not text or text.isspace():
            return
        lines = [text] if text.isprintable() else PackedList.collect(filter(str.strip, lines_of(text)))
        line_of_prose = paragraph.wrapped and bool(paragraph.joint)  # A PDF gives a paragraph line by line.
        prose, several = line_of_prose or whitespace.is_prose(text), line_of_prose or len(lines) > 1
        may_wrap = len(lines) > 1 and prose and paragraph.wrapped
        wraps = whitespace.wraps(lines, list(map(len, lines))) if may_wrap else []
        joint, above = paragraph.joint or self._break, ""
        for at, line in enumerate(lines):
            words = line.strip()
            if at:
                self._step()
                if paragraph.wrapped:
                    joint = whitespace.joint(above.strip(), words, bool(wraps) and wraps[at - 1], prose)
                else:
                    joint = whitespace.break_after(above, prose)
            begins_line = joint in (BREAK, PROSE_BREAK) or (paragraph.joint and not at)
            if begins_line and not (self._indents and self._indents[-1][0] == position):
                spaces = len(line[: len(line) - len(line.lstrip())].expandtabs())
                self._indents.append((position, paragraph.indent + SPACE_WIDTH * spaces))
            if item := whitespace.ITEM.match(line):
                self._items.append(position)
            end = position + count_letters(words)
            if spacing := self._rows.spacing(line[item.end() :].strip() if item else words, prose, several):
                self._marks["spacing"].append(MarkSpan(position, end, spacing))
            if "\t" in words and not line[0].isspace():
                self._add_tabs(position, words)
            if joint == HYPHENATION and self._pieces:
                self._pieces[-1] = self._pieces[-1].removesuffix("-")
            self._pieces += [joint, single_spaced(words)]
            position, above = end, line
        self._break = whitespace.break_after(text, prose)

    def _add_tabs(self, start: int, line: str) -> None:
        position, pieces = start, _TABS.split(line)
        for words, tabs in zip(pieces[::2], pieces[1::2], strict=False):
            position += count_letters(words)
            self._tabs.append(Tab(position, len(tabs), start))

    def model(self, remainder: Callable[[], dict[str, bytes]] = dict) -> Model:
        """Ends the writing. `remainder` is called if the reader has met anything unknown."""
        model = self._model
        model.text, self._joined = "".join([*self._joined, *self._pieces[1:]]), []
        model.indents, model.places = self._indents.finish(), self._places.finish()
        model.items, model.tabs = self._items.finish(), self._tabs.finish()
        if len(self._pieces) == 2:  # A single line has nothing to line up with.
            self._marks.pop("spacing", None)
        marks = {kind: each.finish() for kind, each in self._marks.items()}
        points = {kind: each.finish() for kind, each in self._point_marks.items()}
        points |= self._grid.finish(self.tables, self._position, model)
        model.frames += [mark._replace(value=border_colour(str(mark.value))) for mark in marks.get("border", ())]
        for kind, own in points.items():
            marks[kind] = PackedList.collect(_with_points(kind, marks.get(kind, ()), own))
        _make_relative(marks)
        model.marks = {kind: each for kind, each in marks.items() if each}
        if self.first_unknown:
            model.unknown, model.remainder = self.first_unknown, remainder()
        return model


def _normalised(runs: Sequence[TextRun]) -> tuple[str, Sequence[TextRun]]:
    """Decomposes the runs' text. Hyphens alone in a line or cell become dashes, so that they have a position."""
    if (whole := "".join([run.text for run in runs])).isascii() and "-" not in whole:
        return whole, runs
    texts = [run.text if run.text.isascii() else decompose(run.text).translate(_SYMBOL_BULLETS) for run in runs]
    whole, start = "".join(texts), 0
    if "-" in whole:
        whole = _DASHES_ALONE.sub(lambda found: found[0].replace("-", "\u2010"), whole)
    return whole, [
        TextRun(whole[start : (start := start + len(text))], run.marks, run.picture)
        for run, text in zip(runs, texts, strict=True)
    ]


def _with_points(kind: str, spans: Sequence[MarkSpan], points: Iterable[MarkSpan]) -> Iterator[MarkSpan]:
    """Adds the marks between two letters, but for those that lie in or beside letters with the same mark."""
    cursor = MarkCursor(spans)
    own: Iterable[MarkSpan] = (
        point
        for point in points
        if point.value != ANY
        and not any(span.end >= point.start and span.value == point.value for span in cursor.latest(point.start))
    )
    if kind.removeprefix("cell of a ") in _SHOWN_ON_SPACES:
        own = chain.from_iterable(dict.fromkeys(alike) for _, alike in groupby(own, _EXTENT))
    return iter(merge(spans, own, key=_EXTENT))


def _make_relative(marks: dict[str, Sequence[MarkSpan]]) -> None:
    """Makes sizes and fonts relative to the rest of the file, since a change throughout does not count."""
    letters: Counter[float] = Counter()
    for start, end, size in marks.get("size", ()):
        if isinstance(size, float):
            letters[size] += end - start
    if letters and (body := letters.most_common(1)[0][0]):
        marks["size"] = PackedList.collect(
            mark._replace(value=_BODY_SIZE * mark.value / body) if isinstance(mark.value, float) else mark
            for mark in marks["size"]
        )
    for kind in [each for each in marks if each.endswith("font")]:
        numbers = {ANY: ANY}
        marks[kind] = PackedList.collect(
            each._replace(value=numbers.setdefault(str(each.value), f"#{len(numbers)}")) for each in marks[kind]
        )
