"""What the reader of any spreadsheet format writes to: a heading and a table for each sheet.

`Workbook` keeps only the text, and is fast. `ModelledWorkbook` also keeps all that the same-text proof compares.
"""

import math
import re
from collections import defaultdict
from collections.abc import Callable, Mapping
from types import MappingProxyType
from typing import NamedTuple

from dedup_assets.formats.members import check_limits
from dedup_assets.formats.model import Model
from dedup_assets.formats.modelling import model_of
from dedup_assets.formats.office import marks as office_marks
from dedup_assets.formats.office.sheets import formulas, number_formats
from dedup_assets.formats.office.sheets.grid import Area, cell_area, cell_name, flattened
from dedup_assets.formats.writer import Marks, Run, Table, TableCell, Writer
from dedup_assets.records import Block, Kind
from dedup_assets.settings import Limits

SIDES = ("top", "bottom", "left", "right")
UNPAINTED = dict.fromkeys(("fill", *(f"{side} border" for side in SIDES)), "")
COLUMNS, ROWS, CELLS, MERGED = range(4)
"""What is said of a later one of these covers what is said of an earlier one."""
EXACT_INDENT = "indent in points"
"""OpenDocument's. Excel counts indents in steps."""

_LEAST_SHOWN = 3
"""Points. A row or column that is smaller hides its cells."""
_MARGIN_CODE = re.compile(r'&(?:"[^"]*"|K[0-9A-Fa-f+-]{6}|\d+|[LCRBIUESXYG])')
_MARGIN_TYPE = re.compile(r'&(?:"[^"]*"|K000000|\d+|[BI])|(&&)')
_MARGIN_EFFECT = re.compile("&[KUESXYG]")
_MARGIN_REGION = re.compile("&([LCR])")
_NAME_OF_A_VIEW = re.compile(r"_xlnm\.(?:Print_Area|Print_Titles|_FilterDatabase)|Z_[\dA-F_]{36}_\.wvu\.\w+")

Content = str | float | bool | tuple[Run, ...]
"""Of a cell. Each run of rich text has a whole font, or no marks if it is in the cell's font."""


class Style(NamedTuple):
    code: str = "General"
    """Its number format."""
    font: Marks = MappingProxyType({})
    layout: Marks = MappingProxyType({})
    paint: Mapping[str, str] = UNPAINTED
    """Its fill and borders, which also show in an empty cell."""
    unknown: str = ""


class Workbook:
    is_modelled = False
    """If not, a reader may leave out all but the text."""

    def __init__(self, limits: Limits) -> None:
        self.writer = Writer()
        self.since_1904 = False
        self._limits = limits
        self._spent = 0
        self._table = Table(0)

    def spend(self, size: int) -> None:
        """One string may fill any number of cells, so the limit counts every use."""
        self._spent += size
        if self._spent > self._limits.unpacked_size:
            check_limits(0, self._spent, self._limits)

    def sheet(self, name: str, state: str = "visible") -> None:
        """Begins one. Its cells follow in reading order, then its header and footer, drawings and comments."""
        self.writer.paragraph([Run("", {"sheet": state}), Run(name)], level=1, place=f"sheet {name}")
        self._table = self.writer.table()

    def cell(self, row: int, column: int, content: Content, style: Style) -> None:
        if isinstance(content, tuple):
            self._write(row, column, [Run(run.text, run.marks or style.font) for run in content], {})
        elif (text := self._shown(content, style)) and not text.isspace():
            if "struck" in style.font or "shift" in style.font:
                self._write(row, column, [Run(text, style.font)], {})
            else:
                self.spend(len(text))
                at = (self._table.number, row, column)
                self.writer.blocks.append(Block(Kind.CELL, text, 0, (), self.writer.outline.path, at))

    def margin(self, kind: Kind, code: str) -> None:
        """A header or footer in Excel's spelling, in which `&C` begins the centre and `&P` is the page's number."""
        bare = _MARGIN_TYPE.sub(r"\1", code)
        if text := _MARGIN_CODE.sub(" ", code).strip():
            if _MARGIN_EFFECT.search(bare):
                self.writer.unknown(f"a colour or an effect in a {kind}")
            pieces = ["C", *_MARGIN_REGION.split(bare)]
            regions = [(region, words.split()) for region, words in zip(pieces[::2], pieces[1::2], strict=True)]
            marks = {"part": str(kind), "regions": repr([each for each in regions if each[1]])}
            self.writer.paragraph([Run(text)], kind, marks=marks, place=f"the {kind}")

    def comment(self, cell: str, text: str) -> None:
        self.writer.unknown("a comment")
        self.writer.paragraph([Run(f"{cell}: {text.strip()}")], Kind.COMMENT)

    def link(self, area: Area, address: str) -> None:
        """An address within the file begins with `#`."""
        if not address.startswith("#"):
            self.writer.links.append(address)
        self.state(area, {"cell's link": address})

    def formula(self, row: int, column: int, text: str, written_for: tuple[int, int] | None = None) -> None:
        """In Excel's spelling. `written_for` is the cell whose formula this one shares."""
        # LibreOffice stores a truth value as a call.
        if self.is_modelled and text.removesuffix("()") not in ("TRUE", "FALSE"):
            self.spend(len(text))
            self.state(cell_area(row, column), {"formula": formulas.relative(text, *(written_for or (row, column)))})

    def lines(self, area: Area, depth: int, points: float, hidden: bool, level: int) -> None:
        """Whole `ROWS` or `COLUMNS`: their size, and how deep they are in an outline."""
        name = "rows" if depth == ROWS else "columns"
        if hidden or points < _LEAST_SHOWN:
            self.state(area, {f"hidden {name}": office_marks.ON})
        if level:
            self.state(area, {f"grouped {name}": f"level {level}"})

    def paint(self, area: Area, style: Style, depth: int = CELLS) -> None:
        if style.unknown:
            self.writer.unknown(style.unknown)
        self.state(area, style.paint, depth)

    def merge(self, area: Area) -> None:
        """It shows the fill of its first cell, and no borders inside."""
        if area != cell_area(area.top, area.left):
            self.state(area, {"merged cells": str(area)}, MERGED)
            self.state(area._replace(top=area.top + 1), {"top border": "", "fill": ""}, MERGED)
            self.state(area._replace(left=area.left + 1), {"left border": "", "fill": ""}, MERGED)
            self.state(area._replace(bottom=area.bottom - 1), {"bottom border": ""}, MERGED)
            self.state(area._replace(right=area.right - 1), {"right border": ""}, MERGED)

    def state(self, area: Area, facts: Mapping[str, str], depth: int = CELLS) -> None:
        """Facts about an area of this sheet, by kind. They are no part of the text."""

    def name(self, sheet: int | None, name: str, formula: str, written_for: tuple[int, int] = (0, 0)) -> None:
        """A defined name, of one sheet or of all. It is no part of the text."""

    def _shown(self, content: str | float | bool, style: Style) -> str:
        if isinstance(content, str):
            return content
        if isinstance(content, bool):
            return "TRUE" if content else "FALSE"
        if style.code == "General" or not math.isfinite(content):
            return number_formats.general(content)
        return number_formats.shown(content, style.code, self.since_1904) or number_formats.general(content)

    def _write(self, row: int, column: int, runs: list[Run], marks: Marks) -> None:
        self.spend(sum(len(run.text) for run in runs))
        if any(run.text.strip() for run in runs):
            with self.writer.cell(self._table, TableCell(row, column)):
                place = f"sheet {self._table.number + 1}, cell {cell_name(row, column)}"
                self.writer.paragraph(runs, marks=marks, place=place)


class ModelledWorkbook(Workbook):
    is_modelled = True

    def __init__(self, limits: Limits) -> None:
        super().__init__(limits)
        self._areas: list[tuple[int, Area, Mapping[str, str]]] = []
        self._names: list[str] = []

    def sheet(self, name: str, state: str = "visible") -> None:
        self._write_areas()
        super().sheet(name, state)

    def cell(self, row: int, column: int, content: Content, style: Style) -> None:
        given = content if isinstance(content, tuple) else [Run(self._shown(content, style))]
        runs = [Run(run.text, run.marks or style.font) for run in given]
        marks = dict(style.layout)
        is_number = isinstance(content, float)
        if not isinstance(content, str | tuple):
            marks["value"] = number_formats.general(content) if is_number else str(content)
        if rest := number_formats.not_shown(content if isinstance(content, float) else None, style.code):
            marks["number format"] = rest
        if style.unknown:
            self.writer.unknown(style.unknown)
        self._write(row, column, runs, marks)

    def state(self, area: Area, facts: Mapping[str, str], depth: int = CELLS) -> None:
        self._areas.append((depth, area, facts))

    def name(self, sheet: int | None, name: str, formula: str, written_for: tuple[int, int] = (0, 0)) -> None:
        if formula != "#REF!" and not _NAME_OF_A_VIEW.fullmatch(name):
            scope = "" if sheet is None else f" in sheet {sheet + 1}"
            self._names.append(f"{name}{scope} = {formulas.relative(formula, *written_for)}")

    def model(self, remainder: Callable[[], dict[str, bytes]], styles: frozenset[str] = frozenset()) -> Model:
        self._write_areas()
        self.writer.paragraph([Run("", {"defined name": each}) for each in sorted(self._names)])
        return model_of(self.writer, "spreadsheet", office_marks.STYLES | styles, remainder)

    def _write_areas(self) -> None:
        """What holds for the areas of a sheet stands after its text."""
        stated = {kind for _, _, facts in self._areas for kind, value in facts.items() if value}
        layers: defaultdict[str, list[tuple[Area, str]]] = defaultdict(list)
        for _, area, facts in sorted(self._areas, key=lambda each: each[0]):
            for kind in stated.intersection(facts):
                layers[kind].append((area, facts[kind]))
        for kind, areas in layers.items():
            self.writer.paragraph([Run("", {kind: f"{area} {value}"}) for area, value in flattened(areas, self.spend)])
        self._areas = []
