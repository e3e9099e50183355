"""Excel files: a heading and a table for each sheet. Time and memory follow the cells in use, not the grid."""

import math
import re

from dedup_assets.errors import UnreadableError
from dedup_assets.formats.base import ReadOptions
from dedup_assets.formats.model import Model
from dedup_assets.formats.office.drawingml.reader import write_sheet_drawing
from dedup_assets.formats.office.ooxml import Element, Package, attribute, is_on, local_name, number, real
from dedup_assets.formats.office.sheets.grid import END, Area, area_named, cell_area, cell_name, column_number
from dedup_assets.formats.office.sheets.workbook import COLUMNS, ROWS, Content, ModelledWorkbook, Style, Workbook
from dedup_assets.formats.office.sheets.xlsx_styles import FONT_RULES, Styles
from dedup_assets.formats.office.vocabulary import Vocabulary
from dedup_assets.formats.writer import Run
from dedup_assets.records import Kind, Structure

MEDIA_TYPE = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"

_PARTS = ["worksheet", "sharedStrings", "styles", "theme", "drawing", "image", "calcChain"]
_KNOWN = Vocabulary(
    FONT_RULES
    + """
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
_LAST_COLUMN = 16_384
_POINTS_PER_CHARACTER = 5.25


def read(data: bytes, options: ReadOptions) -> Structure:
    package, book = Package(data, options.limits), Workbook(options.limits)
    _Reader(package, book).read()
    return book.writer.structure(MEDIA_TYPE, package.title())


def model(data: bytes, options: ReadOptions) -> Model:
    package, book = Package(data, options.limits), ModelledWorkbook(options.limits)
    _Reader(package, book).read()
    for name in package.unknown_parts(_PARTS):
        book.writer.unknown(name)
    return book.model(package.remainder)


class _Reader:
    def __init__(self, package: Package, book: Workbook) -> None:
        self._package, self._book = package, book
        self._styles = Styles(package)
        parts = filter(package.has, package.related(package.main, "sharedStrings"))
        self._strings = [self._string(each) for part in parts for each in package.stream(part, "si")]
        self._shared_formulas: dict[str | None, tuple[str, tuple[int, int]]] = {}

    def read(self) -> None:
        package, book = self._package, self._book
        root = package.xml(package.main)
        self._check(root)
        book.since_1904 = any(is_on(each.get("date1904")) for each in root.iterfind("{*}workbookPr"))
        for entry in root.iterfind("{*}sheets/{*}sheet"):
            name = entry.get("name", "")
            parts = [relation.target for relation in package.referred_to(package.main, entry)] or [f"for {name!r}"]
            book.sheet(name, entry.get("state", "visible"))
            self._sheet(parts[0])
            self._comments(parts[0])
        if len(package.related(package.main, "worksheet")) > len(root.findall("{*}sheets/*")):
            book.writer.unknown("a sheet that is not listed")
        for each in root.iterfind("{*}definedNames/{*}definedName"):
            sheet = each.get("localSheetId")
            book.name(None if sheet is None else number(sheet), each.get("name", ""), each.text or "")

    def _check(self, element: Element) -> None:
        if self._book.is_modelled and not self._book.writer.first_unknown:
            _KNOWN.check(element, self._book.writer.unknown)

    def _sheet(self, part: str) -> None:
        self._shared_formulas, row = {}, -1
        self._book.paint(Area(), self._styles.of(None), COLUMNS)
        for element in self._package.stream(part, "row", *_SHEETS):
            self._check(element)
            if local_name(element.tag) == "row":
                row = max(0, number(element.get("r"), row + 2) - 1)
                self._row(element, row)
            else:
                self._around_the_cells(part, element)

    def _around_the_cells(self, part: str, sheet: Element) -> None:
        book = self._book
        for each in sheet.iterfind("{*}cols/{*}col"):
            last = number(each.get("max"))
            area = Area(left=number(each.get("min")) - 1, right=END if last >= _LAST_COLUMN else last)
            self._lines(each, area, COLUMNS, real(each.get("width"), 1) * _POINTS_PER_CHARACTER)
            book.paint(area, self._styles.of(each.get("style")), COLUMNS)
        for each in sheet.iterfind("{*}sheetFormatPr"):
            if min(real(each.get("defaultColWidth"), 1), real(each.get("defaultRowHeight"), 3) / 3) < 1:
                book.writer.unknown("a default size that hides cells")
        for each in sheet.iterfind("{*}sheetPr/{*}tabColor"):
            book.state(Area(), {"tab colour": (self._styles.colour(each) or "").lower()})
        for each in sheet.iter("{*}mergeCell", "{*}hyperlink"):
            if (cells := area_named(each.get("ref", ""))) is None:
                book.writer.unknown("a range that is no rectangle of cells")
            elif local_name(each.tag) == "mergeCell":
                book.merge(cells)
            else:
                address = "".join(relation.target for relation in self._package.referred_to(part, each))
                book.link(cells, address + (f"#{place}" if (place := each.get("location")) else ""))
        for each in sheet.iterfind(".//{*}headerFooter/*"):
            book.margin(Kind.HEADER if each.tag.endswith("Header") else Kind.FOOTER, each.text or "")
        shown = [each.target for at in sheet.iterfind("{*}drawing") for each in self._package.referred_to(part, at)]
        for drawing in shown:
            write_sheet_drawing(self._package, drawing, book.writer)
        if any(self._package.has(each) and each not in shown for each in self._package.related(part, "drawing")):
            book.writer.unknown("a drawing that is not shown")

    def _comments(self, sheet: str) -> None:
        # A threaded comment is repeated as an old-style one, for old programs.
        for part in self._package.related(sheet, "comments") or self._package.related(sheet, "threadedComment"):
            for comment in self._package.xml(part).iter("{*}comment", "{*}threadedComment"):
                self._book.comment(comment.get("ref", ""), "".join(comment.itertext()))

    def _lines(self, element: Element, area: Area, depth: int, points: float) -> None:
        self._book.lines(area, depth, points, is_on(element.get("hidden")), number(element.get("outlineLevel")))

    def _row(self, element: Element, row: int) -> None:
        book, column = self._book, -1
        if book.is_modelled:
            self._lines(element, area := Area(top=row, bottom=row + 1), ROWS, real(element.get("ht"), math.inf))
            if is_on(element.get("customFormat")):
                book.paint(area, self._styles.of(element.get("s")), ROWS)
        for cell in element:
            letters = _COLUMN.match(cell.get("r", ""))
            column = column_number(letters[0]) if letters else column + 1
            style = self._styles.of(cell.get("s"))
            if book.is_modelled:
                self._behind_the_text(cell, row, column, style)
            if len(cell):
                book.cell(row, column, self._content(cell), style)

    def _behind_the_text(self, cell: Element, row: int, column: int, style: Style) -> None:
        self._book.paint(cell_area(row, column), style)
        if cell.get("r") not in (None, cell_name(row, column)):
            self._book.writer.unknown("a cell outside its row")
        for formula in cell.iterfind("{*}f"):
            own = (formula.text or "", (row, column))
            if formula.get("t") == "shared" and formula.text:
                self._shared_formulas[formula.get("si")] = own
            text, written_for = own if formula.text else self._shared_formulas.get(attribute(formula, "si"), own)
            self._book.formula(row, column, text, written_for)

    def _content(self, cell: Element) -> Content:
        parts = {local_name(child.tag): child for child in cell}
        kind, value = cell.get("t", "n"), parts["v"].text if "v" in parts else None
        if "is" in parts:
            return self._string(parts["is"])
        if not value:
            # A program wrote the file, and no spreadsheet has computed it yet.
            return f"={parts['f'].text or ''}" if "f" in parts and kind != "str" else ""
        if kind == "s":
            if not 0 <= (index := number(value.strip(), -1)) < len(self._strings):
                raise UnreadableError("damaged", f"The text of cell {cell.get('r', '')} is missing.")
            return self._strings[index]
        if kind == "b":
            return is_on(value)
        return _number(value) if kind == "n" else _unescaped(value)

    def _string(self, item: Element) -> str | tuple[Run, ...]:
        self._check(item)
        if len(item) == 1 and local_name(item[0].tag) == "t":
            return _unescaped(item[0].text or "")
        pieces = [(_unescaped(each.findtext("{*}t") or ""), each.find("{*}rPr")) for each in (item, *item.iter("{*}r"))]
        if not self._book.is_modelled and next(item.iter("{*}strike", "{*}vertAlign"), None) is None:
            return "".join(text for text, _ in pieces)
        return tuple(Run(text, {} if font is None else self._styles.font(font)) for text, font in pieces if text)


def _number(stored: str) -> float | str:
    try:
        value = float(stored)
    except ValueError:
        return stored
    # A program may store an account number with more digits than a float holds.
    return stored if not math.isfinite(value) or (len(stored) > 15 and stored.lstrip("-").isdecimal()) else value


def _unescaped(text: str) -> str:
    return _ESCAPE.sub(lambda match: chr(int(match[1], 16)), text) if "_x" in text else text
