"""What the reader of any spreadsheet format writes to: a heading and a table for each sheet."""

import math
import re
from collections.abc import Callable, Mapping
from enum import IntEnum
from itertools import islice
from typing import NamedTuple

from dedup_assets.formats.base import ReadOptions
from dedup_assets.formats.members import check_limits
from dedup_assets.formats.model import Model
from dedup_assets.formats.model_builder import ModelWriter
from dedup_assets.formats.office.base import OfficeContent
from dedup_assets.formats.office.marks import ON, STYLES, as_marks
from dedup_assets.formats.office.sheets import formulas, number_formats
from dedup_assets.formats.office.sheets.cell_styles import CellStyle
from dedup_assets.formats.office.sheets.grid import Area, MarkedAreas, cell_area, cell_name
from dedup_assets.formats.writer import TableCell, TextRun, TextWriter, Writer, WrittenTable
from dedup_assets.records import Block, Kind, Structure
from dedup_assets.settings import Limits
from dedup_assets.store.packed_lists import CHUNK

_LEAST_SHOWN = 3
"""Points. A row or column that is smaller hides its cells."""
_HEADER_CODE = re.compile(r'&(?:"[^"]*"|K[0-9A-Fa-f+-]{6}|\d+|[LCRBIUESXYG])')
_HEADER_FONT = re.compile(r'&(?:"[^"]*"|K000000|\d+|[BI])|(&&)')
_NAME_OF_A_VIEW = re.compile(r"_xlnm\.(?:Print_Area|Print_Titles|_FilterDatabase)|Z_[\dA-F_]{36}_\.wvu\.\w+")

CellContent = str | float | bool | tuple[TextRun, ...]
"""Each run of rich text has a whole font, or no marks if it is in the cell's font."""


class SheetLayer(IntEnum):
    """What is said of a later one covers what is said of an earlier one."""

    COLUMNS, ROWS, CELLS, MERGED = range(4)


class Workbook:
    def __init__(self, limits: Limits, writer: Writer) -> None:
        """Unless it writes a model, it keeps only the text, which is much faster."""
        self.writer, self.for_model, self.since_1904 = writer, isinstance(writer, ModelWriter), False
        self.limits, self._spent = limits, 0
        self._table = WrittenTable(0)
        self._areas = MarkedAreas()
        self._names: list[str] = []

    def spend(self, size: int) -> None:
        """One string may fill any number of cells, so the limit counts every use."""
        self._spent += size
        if self._spent > self.limits.unpacked_size:
            check_limits(0, self._spent, self.limits)

    def begin_sheet(self, name: str, state: str = "visible") -> None:
        """Its cells follow in reading order, then its header and footer, drawings and comments."""
        self._write_areas()
        self.writer.paragraph([TextRun("", {"sheet": state}), TextRun(name)], level=1, place=f"sheet {name}")
        self._table = self.writer.table()

    def cell(self, row: int, column: int, content: CellContent, style: CellStyle) -> None:
        if isinstance(content, tuple):
            runs = [TextRun(run.text, run.marks or style.font) for run in content]
            text = "".join(run.text for run in runs)
        else:
            runs, text = [], self._display(content, style.number_format)
        self.spend(len(text))
        if self.for_model:
            self.writer.unknown(style.unknown)
        if not text or text.isspace():
            return
        if runs or self.for_model or "struck" in style.font or "shift" in style.font:
            number = content if isinstance(content, float) else None
            value = number_formats.general(number) if number is not None else isinstance(content, bool) and str(content)
            marks = {"value": value, "number format": number_formats.effects(number, style.number_format)}
            with self.writer.cell(self._table, TableCell(row, column)):
                place = f"sheet {self._table.number + 1}, cell {cell_name(row, column)}"
                runs = runs or [TextRun(text, style.font)]
                self.writer.paragraph(runs, marks={**style.layout, **as_marks(marks)}, place=place)
        else:
            at = (self._table.number, row, column)
            self.writer.add_block(Block(Kind.CELL, text, 0, (), self.writer.outline.path, at))

    def header(self, kind: Kind, code: str) -> None:
        """Takes a header or footer in Excel's spelling, where `&C` begins the centre and `&P` is the page's number."""
        if text := _HEADER_CODE.sub(" ", code).strip():
            if re.search("&[KUESXYG]", bare := _HEADER_FONT.sub(r"\1", code)):
                self.writer.unknown(f"a colour or an effect in a {kind}")
            pieces = ["C", *re.split("&([LCR])", bare)]
            regions = [(region, words.split()) for region, words in zip(pieces[::2], pieces[1::2], strict=True)]
            marks = {"part": str(kind), "regions": repr([each for each in regions if each[1]])}
            self.writer.paragraph([TextRun(text)], kind, marks=marks, place=f"the {kind}")

    def comment(self, cell: str, text: str) -> None:
        self.writer.unknown("a comment")
        self.writer.paragraph([TextRun(f"{cell}: {text.strip()}")], Kind.COMMENT)

    def link(self, area: Area, address: str, location: str | None = None) -> None:
        """A `location` within the file follows the address, after `#`."""
        if not (address := f"{address}#{location}" if location else address).startswith("#"):
            self.writer.links.append(address)
        self.mark(area, {"cell's link": address})

    def formula(self, row: int, column: int, text: str, origin: tuple[int, int] | None = None) -> None:
        """Takes a formula in Excel's spelling. `origin` is the cell whose formula this one shares."""
        if text.removesuffix("()") not in ("TRUE", "FALSE"):  # LibreOffice stores a truth value as a call.
            self.spend(len(text))
            self.mark(cell_area(row, column), {"formula": formulas.relative(text, *(origin or (row, column)))})

    def defined_name(self, sheet: int | None, name: str, formula: str, origin: tuple[int, int] = (0, 0)) -> None:
        if self.for_model and formula != "#REF!" and not _NAME_OF_A_VIEW.fullmatch(name):
            scope = "" if sheet is None else f" in sheet {sheet + 1}"
            self._names.append(f"{name}{scope} = {formulas.relative(formula, *origin)}")

    def lines(self, area: Area, layer: SheetLayer, points: float, hidden: bool, level: int) -> None:
        """Takes the size of whole rows or columns, and how deep they are in an outline."""
        if hidden or points < _LEAST_SHOWN:
            self.mark(area, {f"hidden {layer.name.lower()}": ON})
        if level:
            self.mark(area, {f"grouped {layer.name.lower()}": f"level {level}"})

    def paint(self, area: Area, style: CellStyle, layer: SheetLayer = SheetLayer.CELLS) -> None:
        self.writer.unknown(style.unknown)
        self.mark(area, style.paint, layer)

    def merge(self, area: Area) -> None:
        """A merged area shows the fill of its first cell, and no borders inside."""
        if area != cell_area(area.top, area.left):
            self.mark(area, {"merged cells": str(area)}, SheetLayer.MERGED)
            self.mark(area._replace(top=area.top + 1), {"top border": "", "fill": ""}, SheetLayer.MERGED)
            self.mark(area._replace(left=area.left + 1), {"left border": "", "fill": ""}, SheetLayer.MERGED)
            self.mark(area._replace(bottom=area.bottom - 1), {"bottom border": ""}, SheetLayer.MERGED)
            self.mark(area._replace(right=area.right - 1), {"right border": ""}, SheetLayer.MERGED)

    def mark(self, area: Area, marks: Mapping[str, str], layer: SheetLayer = SheetLayer.CELLS) -> None:
        """Marks an area of this sheet. An empty value erases that of a lower layer."""
        if self.for_model:
            self._areas.add(layer, area, marks)

    def parsed(self, title: str, remainder: Callable[[], dict[str, bytes]]) -> OfficeContent:
        self._write_areas()
        self.writer.paragraph([TextRun("", {"defined name": each}) for each in sorted(self._names)])
        return OfficeContent(self.writer, title, remainder)

    def _display(self, content: str | float | bool, code: str) -> str:
        if isinstance(content, str):
            return content
        if isinstance(content, bool):
            return "TRUE" if content else "FALSE"
        if code == "General" or not math.isfinite(content):
            return number_formats.general(content)
        return number_formats.render(content, code, self.since_1904) or number_formats.general(content)

    def _write_areas(self) -> None:
        """Writes the marks of a sheet's areas, after its text."""
        for kind in sorted(self._areas.kinds):
            runs = (TextRun("", {kind: f"{area} {value}"}) for area, value in self._areas.visible(kind, self.spend))
            self.writer.paragraph(islice(runs, CHUNK))
            while more := list(islice(runs, CHUNK)):
                self.writer.paragraph(more)
        self._areas = MarkedAreas()


class WorkbookFormat(NamedTuple):
    """The two entry points of a spreadsheet format."""

    media_type: str
    parse: Callable[[bytes, Workbook], OfficeContent]
    styles: frozenset[str] = STYLES

    def read(self, data: bytes, options: ReadOptions) -> Structure:
        parsed = self.parse(data, Workbook(options.limits, TextWriter()))
        return parsed.writer.structure(self.media_type, parsed.title)

    def model(self, data: bytes, options: ReadOptions) -> Model:
        writer = ModelWriter("spreadsheet", self.styles)
        return writer.model(self.parse(data, Workbook(options.limits, writer)).remainder)
