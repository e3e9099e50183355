"""Excel files: a heading and a table for each sheet. Time and memory follow the cells in use, not the grid."""

import math
import re

from dedup_assets.errors import UnreadableError
from dedup_assets.formats.office.base import OfficeContent
from dedup_assets.formats.office.drawingml.reader import write_sheet_drawing
from dedup_assets.formats.office.ooxml import ZipPackage
from dedup_assets.formats.office.sheets.grid import END, Area, cell_area, cell_name, column_number, parse_area
from dedup_assets.formats.office.sheets.workbook import CellContent, SheetLayer, Workbook, WorkbookFormat
from dedup_assets.formats.office.sheets.xlsx_styles import FONT_RULES, XlsxStyles
from dedup_assets.formats.office.xml import (
    Element,
    Vocabulary,
    find_all,
    inherited,
    is_on,
    local_name,
    to_float,
    to_int,
)
from dedup_assets.formats.writer import TextRun
from dedup_assets.records import Kind

_PARTS = ["worksheet", "sharedStrings", "styles", "theme", "drawing", "image", "calcChain"]
_KNOWN = Vocabulary(
    f"""{FONT_RULES}
    workbook: @Ignorable @conformance workbookPr sheets definedNames workbookProtection extLst AlternateContent
        fileVersion* revisionPtr* bookViews* calcPr*;
    workbookPr: @date1904 @dateCompatibility @showObjects=all @defaultThemeVersion @codeName @backupFile @filterPrivacy
        @checkCompatibility @autoCompressPictures @hidePivotFieldList @showInkAnnotation @chartTrackingRefBase
        @defaultImageDpi;
    AlternateContent: Choice;  Choice: @Requires absPath*;
    extLst: ext;  ext: @uri workbookPr calcFeatures* extCalcPr* ArchID* PLV* sheetsCustomData*;
    sheets: sheet;  sheet: @name @sheetId @state @id;
    definedNames: definedName;  definedName: @name @localSheetId @hidden @function=0 @vbProcedure=0;
    si is: t r phoneticPr*;  r: rPr t;  t v: @space;

    worksheet: @Ignorable @uid sheetPr sheetViews sheetFormatPr cols sheetData mergeCells hyperlinks autoFilter
        headerFooter drawing extLst dimension* printOptions* pageMargins* pageSetup* rowBreaks* colBreaks*
        phoneticPr* ignoredErrors* sheetCalcPr*;
    sheetPr: @codeName @filterMode=0 @enableFormatConditionsCalculation @published tabColor outlinePr* pageSetUpPr*;
    sheetViews: sheetView;
    sheetView: @showFormulas=0 @showZeros=1 @rightToLeft=0 @showGridLines @showRowColHeaders @showOutlineSymbols
        @showRuler @showWhiteSpace @tabSelected @defaultGridColor @colorId @view @topLeftCell @workbookViewId
        @windowProtection @zoomScale @zoomScaleNormal @zoomScalePageLayoutView @zoomScaleSheetLayoutView
        pane* selection*;
    sheetFormatPr: @zeroHeight=0 @baseColWidth @defaultColWidth @defaultRowHeight @customHeight @dyDescent
        @outlineLevelRow @outlineLevelCol @thickTop @thickBottom;
    cols: col;  col: @min @max @width @style @hidden @outlineLevel @collapsed @customWidth @bestFit;
    sheetData: row;
    row: @r @s @customFormat @ht @hidden @outlineLevel @collapsed @customHeight @spans @dyDescent @thickTop @thickBot c;
    c: @r @s @t=n|s|b|e|str|inlineStr f v is;  f: @t=normal|shared @si @ref @aca @ca @space;
    mergeCells: @count mergeCell;  mergeCell autoFilter: @ref @uid;
    hyperlinks: hyperlink;  hyperlink: @ref @id @location @display @uid;  drawing: @id;
    headerFooter: @differentFirst=0 @differentOddEven=0 @alignWithMargins @scaleWithDoc oddHeader oddFooter;
    oddHeader oddFooter: @space;
    """
)
_SHEETS = ("worksheet", "chartsheet", "dialogsheet", "macrosheet")
_COLUMN = re.compile(r"[A-Z]{1,3}")
_ESCAPE = re.compile(r"_x([0-9A-Fa-f]{4})_")
_LAST_COLUMN, _POINTS_PER_CHARACTER = 16_384, 5.25


def _parse(data: bytes, book: Workbook) -> OfficeContent:
    package = ZipPackage(data, book.limits)
    reader, root = _XlsxReader(package, book), package.xml(package.main)
    reader.check(root)
    book.since_1904 = is_on(inherited(find_all([root], "workbookPr"), "date1904"))
    for entry in (entries := find_all([root], "sheets/sheet")):
        book.begin_sheet(name := entry.get("name", ""), entry.get("state", "visible"))
        reader.write_sheet(next((each.target for each in package.referred_to(package.main, entry)), f"for {name!r}"))
    if len(package.related(package.main, "worksheet")) > len(entries):
        book.writer.unknown("a sheet that is not listed")
    for each in find_all([root], "definedNames/definedName"):
        sheet = each.get("localSheetId")
        book.defined_name(None if sheet is None else to_int(sheet), each.get("name", ""), each.text or "")
    if book.for_model:
        book.writer.unknown(package.unknown_part(_PARTS))
    return book.parsed(package.title(), package.remainder)


class _XlsxReader:
    def __init__(self, package: ZipPackage, book: Workbook) -> None:
        self._package, self._book, self._styles = package, book, XlsxStyles(package)
        parts = filter(package.has_part, package.related(package.main, "sharedStrings"))
        self._strings = [self._string(each) for part in parts for each in package.stream(part, "si")]
        self._shared_formulas: dict[str | None, tuple[str, tuple[int, int]]] = {}

    def check(self, element: Element) -> None:
        if self._book.for_model and not self._book.writer.first_unknown:
            self._book.writer.unknown(_KNOWN.first_unknown(element))

    def write_sheet(self, part: str) -> None:
        self._shared_formulas, row = {}, -1
        self._book.paint(Area(), self._styles.of(None), SheetLayer.COLUMNS)
        for element in self._package.stream(part, "row", *_SHEETS):
            self.check(element)
            if local_name(element.tag) == "row":
                self._write_row(element, row := max(0, to_int(element.get("r"), row + 2) - 1))
            else:
                self._write_around_cells(part, element)
        # A threaded comment is repeated as an old-style one, for old programs.
        for comments in self._package.related(part, "comments") or self._package.related(part, "threadedComment"):
            for comment in self._package.xml(comments).iter("{*}comment", "{*}threadedComment"):
                self._book.comment(comment.get("ref", ""), "".join(comment.itertext()))

    def _write_around_cells(self, part: str, sheet: Element) -> None:
        package, book = self._package, self._book
        for each in find_all([sheet], "cols/col"):
            last, width = to_int(each.get("max")), to_float(each.get("width"), 1) * _POINTS_PER_CHARACTER
            area = Area(left=to_int(each.get("min")) - 1, right=END if last >= _LAST_COLUMN else last)
            book.lines(area, SheetLayer.COLUMNS, width, is_on(each.get("hidden")), to_int(each.get("outlineLevel")))
            book.paint(area, self._styles.of(each.get("style")), SheetLayer.COLUMNS)
        for each in find_all([sheet], "sheetFormatPr"):
            if to_float(each.get("defaultColWidth"), 1) < 1 or to_float(each.get("defaultRowHeight"), 3) < 3:
                book.writer.unknown("a default size that hides cells")
        for each in find_all([sheet], "sheetPr/tabColor"):
            book.mark(Area(), {"tab colour": self._styles.colour(each)})
        for each in sheet.iter("{*}mergeCell", "{*}hyperlink"):
            if (cells := parse_area(each.get("ref", ""))) is None:
                book.writer.unknown("a range that is no rectangle of cells")
            elif local_name(each.tag) == "mergeCell":
                book.merge(cells)
            else:
                book.link(cells, "".join(link.target for link in package.referred_to(part, each)), each.get("location"))
        for each in sheet.iterfind(".//{*}headerFooter/*"):
            book.header(Kind.HEADER if each.tag.endswith("Header") else Kind.FOOTER, each.text or "")
        shown = [each.target for each in package.referred_to(part, *find_all([sheet], "drawing"))]
        for drawing in shown:
            write_sheet_drawing(package, drawing, book.writer)
        if any(package.has_part(each) and each not in shown for each in package.related(part, "drawing")):
            book.writer.unknown("a drawing that is not shown")

    def _write_row(self, element: Element, row: int) -> None:
        book, column = self._book, -1
        if book.for_model:
            area, height = Area(top=row, bottom=row + 1), to_float(element.get("ht"), math.inf)
            book.lines(area, SheetLayer.ROWS, height, is_on(element.get("hidden")), to_int(element.get("outlineLevel")))
            if is_on(element.get("customFormat")):
                book.paint(area, self._styles.of(element.get("s")), SheetLayer.ROWS)
        for cell in element:
            letters, style = _COLUMN.match(cell.get("r", "")), self._styles.of(cell.get("s"))
            column = column_number(letters[0]) if letters else column + 1
            if book.for_model:
                book.paint(cell_area(row, column), style)
                if cell.get("r") not in (None, cell_name(row, column)):
                    book.writer.unknown("a cell outside its row")
                for formula in cell.iterfind("{*}f"):
                    book.formula(row, column, *self._formula(formula, (row, column)))
            if len(cell):
                book.cell(row, column, self._content(cell), style)

    def _formula(self, element: Element, cell: tuple[int, int]) -> tuple[str, tuple[int, int]]:
        """The text of a formula, and the cell for which it is written."""
        if element.text and element.get("t") == "shared":
            self._shared_formulas[element.get("si")] = element.text, cell
        return (element.text, cell) if element.text else self._shared_formulas.get(element.get("si"), ("", cell))

    def _content(self, cell: Element) -> CellContent:
        parts = {local_name(child.tag): child for child in cell}
        kind, value = cell.get("t", "n"), parts["v"].text if "v" in parts else None
        if "is" in parts:
            return self._string(parts["is"])
        if not value:  # A program wrote the file, and no spreadsheet has computed it yet.
            return f"={parts['f'].text or ''}" if "f" in parts and kind != "str" else ""
        if kind == "s":
            if not 0 <= (index := to_int(value.strip(), -1)) < len(self._strings):
                raise UnreadableError("damaged", f"The text of cell {cell.get('r', '')} is missing.")
            return self._strings[index]
        return _number(value) if kind == "n" else is_on(value) if kind == "b" else _unescaped(value)

    def _string(self, item: Element) -> str | tuple[TextRun, ...]:
        self.check(item)
        if len(item) == 1 and local_name(item[0].tag) == "t":
            return _unescaped(item[0].text or "")
        pieces = [(_unescaped(each.findtext("{*}t") or ""), each.find("{*}rPr")) for each in (item, *item.iter("{*}r"))]
        if not self._book.for_model and next(item.iter("{*}strike", "{*}vertAlign"), None) is None:
            return "".join(text for text, _ in pieces)
        return tuple(TextRun(text, {} if font is None else self._styles.font(font)) for text, font in pieces if text)


def _number(stored: str) -> float | str:
    """Keeps as text what is no number, and an account number with more digits than a float holds."""
    value = to_float(stored, math.nan)
    return stored if math.isnan(value) or (len(stored) > 15 and stored.lstrip("-").isdecimal()) else value


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text) if "_x" in text else text


_XLSX = WorkbookFormat("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", _parse)
read, model = _XLSX.read, _XLSX.model
