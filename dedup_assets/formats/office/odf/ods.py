"""OpenDocument spreadsheets: a heading and a table for each sheet. Empty cells cost nothing, however often repeated."""

import math
import re
from bisect import bisect_right
from copy import deepcopy
from datetime import datetime, timedelta
from functools import cache

from dedup_assets.formats.base import ReadOptions
from dedup_assets.formats.model import Model
from dedup_assets.formats.office.odf.ods_margins import write_margins
from dedup_assets.formats.office.odf.ods_styles import cell_style
from dedup_assets.formats.office.odf.package import CONTENT, STYLES, Package, attributes, name_of
from dedup_assets.formats.office.odf.shapes import Drawing, box_of
from dedup_assets.formats.office.odf.styles import Styles, points
from dedup_assets.formats.office.odf.text import Place
from dedup_assets.formats.office.ooxml import Element, local_name, number, real
from dedup_assets.formats.office.shapes import Box
from dedup_assets.formats.office.sheets import formulas
from dedup_assets.formats.office.sheets.grid import END, Area, area_named, cell_area, cell_name
from dedup_assets.formats.office.sheets.workbook import (
    COLUMNS,
    EXACT_INDENT,
    MERGED,
    ROWS,
    Content,
    ModelledWorkbook,
    Workbook,
)
from dedup_assets.formats.office.vocabulary import Vocabulary
from dedup_assets.formats.writer import Run
from dedup_assets.records import Structure

MEDIA_TYPE = "application/vnd.oasis.opendocument.spreadsheet"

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


def read(data: bytes, options: ReadOptions) -> Structure:
    package, book = Package(data, options.limits), Workbook(options.limits)
    _read(package, book)
    return book.writer.structure(MEDIA_TYPE, package.title())


def model(data: bytes, options: ReadOptions) -> Model:
    package, book = Package(data, options.limits), ModelledWorkbook(options.limits)
    _read(package, book)
    for name in package.unread_parts():
        book.writer.unknown(name)
    hides_zeros = package.setting("ShowZeroValues") == "false"
    book.state(Area(), {"zeros": "hidden" * hides_zeros})
    return book.model(package.remainder, frozenset({EXACT_INDENT}))


def _read(package: Package, book: Workbook) -> None:
    context: _Context | None = None
    sheet: _Sheet | None = None
    for element in package.stream(CONTENT, "table-row", "table", "document-content"):
        context = context or _Context(package, book, element.getroottree().getroot())
        if book.is_modelled:
            _KNOWN.check(element, book.writer.unknown)
        if (name := local_name(element.tag)) == "document-content":
            context.names(element.find("{*}body/*"), None)
            continue
        sheet = sheet or _Sheet(context, element if name == "table" else next(element.iterancestors("{*}table")))
        if name == "table":
            sheet.finish(element)
            sheet = None
        else:
            sheet.row(element)


class _Context:
    """What the sheets of a file share."""

    def __init__(self, package: Package, book: Workbook, root: Element) -> None:
        self.book = book
        self.common = package.xml(STYLES) if package.has(STYLES) else None
        self.styles = Styles(self.common, root)
        self.drawing = Drawing(package, self.styles, book.writer)
        self.style = cache(lambda name: cell_style(self.styles, name))
        starts = (attributes(each).get("date-value", "") for each in root.iterfind("*/*/*/{*}null-date"))
        book.since_1904 = any(each.startswith("1904") for each in starts)

    def formula(self, stated: str) -> str:
        if (spelled := formulas.from_open_formula(stated)) is None:
            self.book.writer.unknown("a kind of formula")
        return spelled or stated

    def names(self, holder: Element | None, sheet: int | None) -> None:
        for stated in map(attributes, () if holder is None else holder.iterfind("{*}named-expressions/*")):
            text = self.formula(stated.get("expression") or f"[{stated.get('cell-range-address')}]")
            base = area_named(stated.get("base-cell-address", "").rpartition(".")[2]) or Area()
            self.book.name(sheet, stated.get("name", ""), text, base[:2])
        ranges = () if holder is None else holder.iterfind("{*}database-ranges/*")
        if any(not attributes(each).get("name", "").startswith("__Anonymous") for each in ranges):
            self.book.writer.unknown("a database range")


class _Sheet:
    def __init__(self, context: _Context, table: Element) -> None:
        self._context, self._book = context, context.book
        self._row = 0
        self._shapes: list[tuple[Element, str]] = []
        self._comments: list[tuple[str, str]] = []
        self._column_starts, self._column_styles = [0], []
        stated = attributes(table)
        style = context.styles.of("table", stated.get("style-name"), "table")
        self._number = len(self._book.writer.tables)
        self._book.sheet(stated.get("name", ""), "hidden" if style.get("display") == "false" else "visible")
        self._book.state(Area(), {"tab colour": style.get("tab-color", "").lstrip("#")})
        self._book.state(Area(), {"direction of the sheet": "right to left" * (style.get("writing-mode") == "rl-tb")})
        for column in table.iter("{*}table-column"):
            left, own = self._column_starts[-1], attributes(column)
            self._column_starts.append(left + _repeats(own, "columns"))
            self._column_styles.append(own.get("default-cell-style-name", "Default"))
            area = _to_the_edge(Area(left=left, right=self._column_starts[-1]))
            self._lines(column, area, COLUMNS)
            self._book.paint(area, context.style(self._column_styles[-1]), COLUMNS)

    def row(self, element: Element) -> None:
        book, own, left = self._book, attributes(element), 0
        rows = Area(top=self._row, bottom=self._row + _repeats(own, "rows"))
        self._row = rows.bottom
        if book.is_modelled:
            self._lines(element, _to_the_edge(rows), ROWS)
        if default := own.get("default-cell-style-name"):
            book.paint(_to_the_edge(rows), self._context.style(default), ROWS)
        filled = []
        for cell in element:
            stated = attributes(cell)
            area = rows._replace(left=left, right=left + _repeats(stated, "columns"))
            left, name = area.right, stated.get("style-name") or default
            if book.is_modelled:
                self._paint(area, stated, name)
            if len(cell) or "value-type" in stated or "formula" in stated:
                book.spend(_COST_OF_A_CELL * ((area.bottom - area.top) * (area.right - area.left) - 1))
                self._attachments(cell, area)
                filled += [(column, cell, stated, name or self._default(column)) for column in range(area.left, left)]
        for row in range(rows.top, rows.bottom) if filled else ():
            for column, cell, stated, name in filled:
                book.cell(row, column, self._content(cell, stated, name), self._context.style(name))
                if book.is_modelled and "formula" in stated:
                    book.formula(row, column, self._context.formula(stated["formula"]))

    def finish(self, table: Element) -> None:
        context = self._context
        master = context.styles.stated("table", attributes(table).get("style-name"), "master-page-name")
        write_margins(context.common, master, self._book)
        shapes = [*self._shapes, *((each, "") for each in table.iterfind("{*}shapes/*"))]
        shapes.sort(key=lambda each: number(attributes(each[0]).get("z-index")))
        for layer, (element, cell) in enumerate(shapes):
            stated, box = attributes(element), box_of(element)._replace(cells=cell)
            if end := stated.get("end-cell-address", "").rpartition(".")[2]:
                box = Box(box.left, box.top, points(stated.get("end-x")), points(stated.get("end-y")), f"{cell}:{end}")
            context.drawing.shape(element, Place(name="a drawing"), layer, box)
        for cell, text in self._comments:
            self._book.comment(cell, text)
        context.names(table, self._number)

    def _default(self, column: int) -> str:
        at = bisect_right(self._column_starts, column) - 1
        return self._column_styles[at] if at < len(self._column_styles) else "Default"

    def _lines(self, element: Element, area: Area, depth: int) -> None:
        family, stated = local_name(element.tag), attributes(element)
        style = self._context.styles.of(family, stated.get("style-name"), family)
        size = style.get("row-height") or style.get("column-width")
        level = len(list(element.iterancestors(f"{{*}}{family}-group")))
        hidden = stated.get("visibility", "visible") != "visible"
        self._book.lines(area, depth, points(size) if size else math.inf, hidden, level)

    def _paint(self, area: Area, stated: dict[str, str], name: str | None) -> None:
        if name:
            self._book.paint(_to_the_edge(area), self._context.style(name))
        rows, columns = (max(number(stated.get(f"number-{each}-spanned")), 1) for each in ("rows", "columns"))
        if rows * columns > 1:
            if area != cell_area(area.top, area.left):
                self._book.writer.unknown("merged cells that are repeated")
            merged = area._replace(bottom=area.top + rows, right=area.left + columns)
            self._book.paint(merged, self._context.style(name or self._default(area.left)), MERGED)
            self._book.merge(merged)

    def _attachments(self, cell: Element, area: Area) -> None:
        for child in cell:
            if (name := name_of(child)) == "text:p":
                for link in child.iter("{*}a"):
                    self._book.link(area, attributes(link).get("href", ""))
                continue
            if area != cell_area(area.top, area.left):
                self._book.writer.unknown("a drawing that is repeated")
            if name == "office:annotation":
                text = "\n".join("".join(each.itertext()) for each in child.iter("{*}p"))
                self._comments.append((cell_name(area.top, area.left), text))
            else:
                self._shapes.append((deepcopy(child), cell_name(area.top, area.left)))

    def _content(self, cell: Element, stated: dict[str, str], style: str) -> Content:
        if (value := _value(stated, self._book.since_1904)) is not None:
            return value
        runs: list[Run] = []
        for paragraph in cell.iterfind("{*}p"):
            runs += [Run("\n"), *self._context.drawing.runs(paragraph, (("table-cell", style),))]
        runs, text = runs[1:], "".join(run.text for run in runs[1:])
        if (stored := stated.get("string-value")) and stored != text:
            self._book.writer.unknown("a cell that shows another text than it holds")
        if not runs and (stored or ("formula" in stated and "value-type" not in stated)):
            return stored or f"={self._context.formula(stated['formula'])}"
        if not self._book.is_modelled and not any("struck" in run.marks or "shift" in run.marks for run in runs):
            return text
        if len({run.marks.get("link") for run in runs}) == 1:  # It is the cell's link, then.
            runs = [Run(run.text, {kind: each for kind, each in run.marks.items() if kind != "link"}) for run in runs]
        return tuple(runs)


def _value(stated: dict[str, str], since_1904: bool) -> float | bool | None:
    """Dates and times are counted in days, as Excel stores them. None for a text."""
    kind = stated.get("value-type")
    if kind == "boolean":
        return stated.get("boolean-value") == "true"
    if (truth := _TRUTHS.get((stated.get("formula"), stated.get("value")))) is not None:
        return truth
    if kind == "date" and "date-value" in stated:
        epoch = datetime(1904, 1, 1) if since_1904 else datetime(1899, 12, 30)
        return (datetime.fromisoformat(stated["date-value"]).replace(tzinfo=None) - epoch) / timedelta(days=1)
    if kind == "time" and (found := _DURATION.fullmatch(stated.get("time-value", ""))):
        seconds = sum(real(each) * unit for each, unit in zip(found.groups()[1:], (86_400, 3_600, 60, 1), strict=True))
        return seconds / (-86_400 if found[1] else 86_400)
    return float(stated["value"]) if kind in ("float", "percentage", "currency") and "value" in stated else None


def _repeats(stated: dict[str, str], lines: str) -> int:
    return max(number(stated.get(f"number-{lines}-repeated")), 1)


def _to_the_edge(area: Area) -> Area:
    """What reaches the last row or column goes on for ever, since formats end at different ones."""
    right = END if area.right in _LAST_COLUMNS else area.right
    return area._replace(bottom=END if area.bottom == _LAST_ROW else area.bottom, right=right)
