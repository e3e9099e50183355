"""OpenDocument spreadsheets: a heading and a table for each sheet. Empty cells cost nothing, however often repeated."""

import math
import re
from bisect import bisect_right
from copy import deepcopy
from datetime import datetime, timedelta
from functools import cache, partial

from dedup_assets.formats.office.base import OfficeContent
from dedup_assets.formats.office.marks import STYLES, without_marks
from dedup_assets.formats.office.odf.ods_styles import EXACT_INDENT, cell_style, header_code
from dedup_assets.formats.office.odf.package import CONTENT, OdfPackage, count, qualified_name
from dedup_assets.formats.office.odf.shapes import OdfDrawing
from dedup_assets.formats.office.odf.styles import OdfStyles, points
from dedup_assets.formats.office.odf.text import OdfContext
from dedup_assets.formats.office.sheets.formulas import from_open_formula
from dedup_assets.formats.office.sheets.grid import END, Area, cell_area, cell_name, parse_area
from dedup_assets.formats.office.sheets.workbook import CellContent, SheetLayer, Workbook, WorkbookFormat
from dedup_assets.formats.office.xml import (
    Element,
    Vocabulary,
    attribute,
    attributes,
    find_all,
    local_name,
    to_float,
    to_int,
)
from dedup_assets.formats.writer import TextRun
from dedup_assets.records import Kind

_KNOWN = Vocabulary(
    """
    document-content: @version scripts font-face-decls* automatic-styles* body;  body: spreadsheet;
    spreadsheet: table named-expressions database-ranges calculation-settings*;
    table: @name @style-name @print @print-ranges forms shapes named-expressions;
    table table-row-group table-header-rows table-rows: table-row table-row-group table-header-rows table-rows;
    table table-column-group table-header-columns table-columns:
        table-column table-column-group table-header-columns table-columns;
    table-row-group table-column-group: @display;  forms: @automatic-focus @apply-design-mode;
    table-column table-row: @style-name @default-cell-style-name @visibility @number-columns-repeated
        @number-rows-repeated;
    table-row: table-cell covered-table-cell;
    table-cell covered-table-cell: @style-name @number-columns-repeated @number-columns-spanned @number-rows-spanned
        @formula @value-type @value @currency @date-value @time-value @boolean-value @string-value p;
    table-cell covered-table-cell shapes: frame* custom-shape*;  p: span* a* s* tab* line-break*;
    named-expressions: named-range named-expression;
    named-range named-expression: @name @base-cell-address @cell-range-address @expression @range-usable-as;
    database-ranges: database-range;
    database-range: @name @target-range-address @display-filter-buttons @contains-header @orientation;
    """
)
_LAST_ROW, _LAST_COLUMNS = 1_048_576, (1_024, 16_384)
_COST_OF_A_CELL = 200
"""Bytes that each repetition of a cell with content counts against the limit: about the memory that it takes."""
_TRUTHS: dict[tuple[str | None, str | None], bool] = {("of:=TRUE()", "1"): True, ("of:=FALSE()", "0"): False}
"""What LibreOffice makes of Excel's truth values."""
_DURATION = re.compile(r"(-?)P(?:(\d+)D)?T?(?:(\d+)H)?(?:(\d+)M)?(?:([\d.]+)S)?")


def _parse(data: bytes, book: Workbook) -> OfficeContent:
    package = OdfPackage(data, book.limits)
    reader = None
    for element in package.stream(CONTENT, "table-row", "table", "document-content"):
        reader = reader or _OdsReader(package, book, element.getroottree().getroot())
        reader.read(element)
    if book.for_model:
        book.writer.unknown(package.unread_part())
        book.mark(Area(), {"zeros": "hidden" * (package.setting("ShowZeroValues") == "false")})
    return book.parsed(package.title(), package.remainder)


class _OdsReader:
    def __init__(self, package: OdfPackage, book: Workbook, root: Element) -> None:
        self._package, self._book, self._styles = package, book, OdfStyles(package.common_styles, root)
        self._header_styles = OdfStyles(package.common_styles, package.common_styles)
        self._drawing = OdfDrawing(package, self._styles, book.writer)
        self._style = cache(partial(cell_style, self._styles))
        starts = (attribute(each, "date-value") for each in find_all([root], "*/*/*/null-date"))
        book.since_1904 = any(each.startswith("1904") for each in starts)
        self._sheet: int | None = None
        """The number of the sheet that has begun and not yet ended."""

    def read(self, element: Element) -> None:
        """Takes each row, each sheet after its rows, and the root at last."""
        if self._book.for_model:
            self._book.writer.unknown(_KNOWN.first_unknown(element))
        if (name := local_name(element.tag)) == "document-content":
            self._write_names(element.find("{*}body/*"))
            return
        if self._sheet is None:
            self._begin_sheet(element if name == "table" else next(element.iterancestors("{*}table")))
        (self._end_sheet if name == "table" else self._write_row)(element)

    def _begin_sheet(self, table: Element) -> None:
        book, style = self._book, self._styles.of_element(table, "table")
        self._sheet, self._row, self._column_starts, self._column_styles = len(book.writer.tables), 0, [0], []
        self._attachments: list[tuple[Element, str]] = []
        book.begin_sheet(attribute(table, "name"), "hidden" if style.get("display") == "false" else "visible")
        book.mark(Area(), {"tab colour": style.get("tab-color", "").lstrip("#")})
        book.mark(Area(), {"direction of the sheet": "right to left" * (style.get("writing-mode") == "rl-tb")})
        for column in table.iter("{*}table-column"):
            self._column_starts.append((left := self._column_starts[-1]) + count(column, "columns-repeated"))
            self._column_styles.append(attribute(column, "default-cell-style-name") or "Default")
            self._write_lines(column, Area(left=left, right=self._column_starts[-1]), self._column_styles[-1])
        self._column_styles.append("Default")

    def _write_lines(self, element: Element, area: Area, cell_style: str) -> None:
        """Marks rows or columns."""
        family, area = local_name(element.tag), _to_the_edge(area)
        style = self._styles.of_element(element, family)
        layer = SheetLayer.ROWS if family == "table-row" else SheetLayer.COLUMNS
        size = style.get("row-height") or style.get("column-width")
        level = len(list(element.iterancestors(f"{{*}}{family}-group")))
        hidden = attribute(element, "visibility") not in ("", "visible")
        self._book.lines(area, layer, points(size) if size else math.inf, hidden, level)
        if cell_style:
            self._book.paint(area, self._style(cell_style), layer)

    def _write_row(self, element: Element) -> None:
        book, top, default = self._book, self._row, attribute(element, "default-cell-style-name")
        self._row, left, filled = top + count(element, "rows-repeated"), 0, []
        if book.for_model:
            self._write_lines(element, Area(top=top, bottom=self._row), default)
        for cell in element:
            values = attributes(cell)
            area = Area(top, left, self._row, left + max(to_int(values.get("number-columns-repeated")), 1))
            left, name = area.right, values.get("style-name") or default
            if book.for_model:
                self._paint(cell, area, name)
            if len(cell) or "value-type" in values or "formula" in values:
                book.spend(_COST_OF_A_CELL * ((area.bottom - area.top) * (area.right - area.left) - 1))
                self._keep_attachments(cell, area)
                filled += [(column, cell, values, name or self._default(column)) for column in range(area.left, left)]
        for row in range(top, self._row) if filled else ():
            for column, cell, values, name in filled:
                book.cell(row, column, self._content(cell, values, name), self._style(name))
                if book.for_model and "formula" in values:
                    book.formula(row, column, self._formula(values["formula"]))

    def _end_sheet(self, table: Element) -> None:
        book = self._book
        master = self._styles.inherited("table", attribute(table, "style-name"), "master-page-name") or "Default"
        for header in find_all([self._package.master_pages.get(master)], "*"):
            if attribute(header, "display") != "false":
                if (name := local_name(header.tag)) not in ("header", "footer"):
                    book.writer.unknown(f"the element {name}")
                code = header_code(header, self._header_styles, book.writer.unknown)
                book.header(Kind.HEADER if name.startswith("header") else Kind.FOOTER, code)
        attached = [*self._attachments, *((each, "") for each in find_all([table], "shapes/*"))]
        shapes = [(each, cell) for each, cell in attached if qualified_name(each) != "office:annotation"]
        for layer, (shape, cell) in enumerate(sorted(shapes, key=lambda each: to_int(attribute(each[0], "z-index")))):
            self._drawing.write_shape(shape, OdfContext(place="a drawing"), layer, cell)
        for comment, cell in attached:
            if qualified_name(comment) == "office:annotation":
                book.comment(cell, "\n".join("".join(each.itertext()) for each in comment.iter("{*}p")))
        self._write_names(table)
        self._sheet = None

    def _write_names(self, holder: Element | None) -> None:
        for values in map(attributes, find_all([holder], "named-expressions/*")):
            text = self._formula(values.get("expression") or f"[{values.get('cell-range-address')}]")
            base = parse_area(values.get("base-cell-address", "").rpartition(".")[2]) or Area()
            self._book.defined_name(self._sheet, values.get("name", ""), text, (base.top, base.left))
        for each in find_all([holder], "database-ranges/*"):
            if not attribute(each, "name").startswith("__Anonymous"):
                self._book.writer.unknown("a database range")

    def _formula(self, text: str) -> str:
        if (in_excel := from_open_formula(text)) is None:
            self._book.writer.unknown("a kind of formula")
        return in_excel or text

    def _default(self, column: int) -> str:
        return self._column_styles[bisect_right(self._column_starts, column) - 1]

    def _paint(self, cell: Element, area: Area, name: str) -> None:
        if name:
            self._book.paint(_to_the_edge(area), self._style(name))
        rows, columns = count(cell, "rows-spanned"), count(cell, "columns-spanned")
        if rows * columns > 1:
            if area != cell_area(area.top, area.left):
                self._book.writer.unknown("merged cells that are repeated")
            merged = area._replace(bottom=area.top + rows, right=area.left + columns)
            self._book.paint(merged, self._style(name or self._default(area.left)), SheetLayer.MERGED)
            self._book.merge(merged)

    def _keep_attachments(self, cell: Element, area: Area) -> None:
        """Marks a cell's links, and keeps its shapes and comments for the end of the sheet."""
        for child in cell:
            if qualified_name(child) == "text:p":
                for link in child.iter("{*}a"):
                    self._book.link(area, attribute(link, "href"))
            else:
                if area != cell_area(area.top, area.left):
                    self._book.writer.unknown("a drawing that is repeated")
                self._attachments.append((deepcopy(child), cell_name(area.top, area.left)))

    def _content(self, cell: Element, values: dict[str, str], style: str) -> CellContent:
        if (value := _value(values, self._book.since_1904)) is not None:
            return value
        runs: list[TextRun] = []
        for paragraph in cell.iterfind("{*}p"):
            runs += [TextRun("\n"), *self._drawing.runs(paragraph, (("table-cell", style),))]
        runs, text = runs[1:], "".join(run.text for run in runs[1:])
        if (stored := values.get("string-value")) and stored != text:
            self._book.writer.unknown("a cell that shows another text than it holds")
        if not runs and (stored or ("formula" in values and "value-type" not in values)):
            return stored or f"={self._formula(values['formula'])}"
        if not self._book.for_model and not any("struck" in run.marks or "shift" in run.marks for run in runs):
            return text
        is_one_link = len({run.marks.get("link") for run in runs}) == 1  # It is the cell's link, then.
        return tuple(without_marks(runs, ["link"]) if is_one_link else runs)


def _value(values: dict[str, str], since_1904: bool) -> float | bool | None:
    """A cell's value, with dates and times in days, as Excel stores them. None for a text."""
    kind = values.get("value-type")
    if kind == "boolean":
        return values.get("boolean-value") == "true"
    if (truth := _TRUTHS.get((values.get("formula"), values.get("value")))) is not None:
        return truth
    if kind == "date" and "date-value" in values:
        epoch = datetime(1904, 1, 1) if since_1904 else datetime(1899, 12, 30)
        return (datetime.fromisoformat(values["date-value"]).replace(tzinfo=None) - epoch) / timedelta(days=1)
    if kind == "time" and (found := _DURATION.fullmatch(values.get("time-value", ""))):
        days, hours, minutes, seconds = map(to_float, found.groups()[1:])
        return (days * 86_400 + hours * 3_600 + minutes * 60 + seconds) / (-86_400 if found[1] else 86_400)
    return float(values["value"]) if kind in ("float", "percentage", "currency") and "value" in values else None


def _to_the_edge(area: Area) -> Area:
    """What reaches the last row or column goes on for ever, since formats end at different ones."""
    right = END if area.right in _LAST_COLUMNS else area.right
    return area._replace(bottom=END if area.bottom == _LAST_ROW else area.bottom, right=right)


_ODS = WorkbookFormat("application/vnd.oasis.opendocument.spreadsheet", _parse, STYLES | {EXACT_INDENT})
read, model = _ODS.read, _ODS.model
