"""Excel's files from before 2007: a heading and a table for each sheet."""

import io
from functools import cache
from itertools import pairwise
from struct import iter_unpack, unpack_from

import xlrd
from olefile import OleFileIO
from xlrd.sheet import Sheet

from dedup_assets.errors import UnreadableError
from dedup_assets.formats.base import ReadOptions
from dedup_assets.formats.model import Model
from dedup_assets.formats.office.sheets import cell_styles, number_formats, xls_formulas, xls_records
from dedup_assets.formats.office.sheets.grid import END, Area, cell_area, cell_name
from dedup_assets.formats.office.sheets.workbook import COLUMNS, ROWS, SIDES, Content, ModelledWorkbook, Style, Workbook
from dedup_assets.formats.office.sheets.xls_records import Record, records, text_in
from dedup_assets.formats.writer import Marks, Run
from dedup_assets.records import Kind, Structure

MEDIA_TYPE = "application/vnd.ms-excel"

_METADATA = ("\x01CompObj", "\x01Ole", "\x05SummaryInformation", "\x05DocumentSummaryInformation")
_STATES = ("visible", "hidden", "veryHidden")
_ACROSS = ("general", "left", "center", "right", "fill", "justify", "centerContinuous", "distributed")
_DOWN = dict(enumerate(("top", "center", "bottom", "justify", "distributed")))
_LINE_NAMES = (
    "none thin medium dashed dotted thick double hair mediumDashed dashDot mediumDashDot dashDotDot "
    "mediumDashDotDot slantDashDot"
)
_LINES = dict(enumerate(_LINE_NAMES.split()))
_UNDERLINES = {0: "", 1: "single", 2: "double", 0x21: "singleAccounting", 0x22: "doubleAccounting"}
_SHIFTS = {1: "raised", 2: "lowered"}
_EXCEL_97, _DEFAULT_STYLE, _FIRST_OWN_FORMAT = 80, 15, 164
_COMMENT = b"\x19\x00"
_TWIPS, _WIDTH_UNITS = 20, 256 / 5.25
"""Of heights and of widths, to the point."""


def read(data: bytes, options: ReadOptions) -> Structure:
    book = Workbook(options.limits)
    with OleFileIO(io.BytesIO(data)) as file:
        _Reader(_cell_stream(file), book).read()
        title = file.get_metadata().title if file.exists(_METADATA[2]) else None
    return book.writer.structure(MEDIA_TYPE, title.decode("cp1252", "replace") if isinstance(title, bytes) else "")


def model(data: bytes, options: ReadOptions) -> Model:
    book = ModelledWorkbook(options.limits)
    with OleFileIO(io.BytesIO(data)) as file:
        _Reader(_cell_stream(file), book).read()
        paths = [path for path in file.listdir() if path[0] not in _METADATA]
        if len(paths) > 1:
            book.writer.unknown("macros or embedded files")
        book.spend(sum(map(file.get_size, paths)))
        return book.model(
            lambda: {"/".join(each): xls_records.without_author(file.openstream(each).read()) for each in paths}
        )


def _cell_stream(file: OleFileIO) -> bytes:
    stream: bytes = file.openstream("Workbook" if file.exists("Workbook") else "Book").read()
    if any(record.kind == xls_records.PASSWORD for record in records(stream)):
        raise UnreadableError("locked", "The Excel file needs a password.")
    return stream


class _Reader:
    def __init__(self, stream: bytes, book: Workbook) -> None:
        self._stream, self._book = stream, book
        self._file = xlrd.open_workbook(
            file_contents=stream, logfile=io.StringIO(), formatting_info=True, on_demand=True, ragged_rows=True
        )
        self._globals = list(records(stream))
        self._extended = set(map(xls_records.extended_style, self._all(xls_records.STYLE_EXTENSION)))
        self._style = cache(self._style_of)
        names = self._file.sheet_names()
        # xlrd lists only the sheets that have cells. A chart or a macro may be a sheet too.
        self._starts = [unpack_from("<I", each)[0] for each in self._all(xls_records.SHEET) if not each[5]]
        if len(names) != len(self._all(xls_records.SHEET)):
            book.writer.unknown("a sheet without cells")
        listed = (each[2 : 2 + (len(each) - 2) // 6 * 6] for each in self._all(xls_records.SHEET_REFERENCES))
        spans = [span for each in listed for span in iter_unpack("<2xHH", each)]
        self._referred = [names[first] if first == last < len(names) else None for first, last in spans]
        self._names = [f"_xlnm.{each.name}" if each.builtin else each.name for each in self._file.name_obj_list]

    def read(self) -> None:
        book, file = self._book, self._file
        book.since_1904 = bool(file.datemode)
        if file.biff_version < _EXCEL_97:
            book.writer.unknown("a format from before Excel 97")
        for record in self._globals:
            self._check(record)
        for index in range(file.nsheets):
            sheet = file.sheet_by_index(index)
            book.sheet(sheet.name, _STATES[sheet.visibility % 3])
            self._cells(sheet)
            self._areas(sheet)
            for start in self._starts[index : index + 1]:
                self._other_records(start)
            for (row, column), note in sorted(sheet.cell_note_map.items()):
                book.comment(cell_name(row, column), note.text)
            file.unload_sheet(index)
        for name, each in zip(self._names, file.name_obj_list, strict=True):
            if each.macro:
                book.writer.unknown("a macro's name")
            text = self._formula(each.raw_formula[: each.basic_formula_len], (0, 0), each.builtin)
            book.name(each.scope if each.scope >= 0 else None, name, text)

    def _all(self, kind: int) -> list[bytes]:
        return [record.data for record in self._globals if record.kind == kind]

    def _check(self, record: Record) -> None:
        if self._book.is_modelled and not record.is_known:
            self._book.writer.unknown(f"a record of the kind {record.kind:04X}")

    def _formula(self, tokens: bytes, cell: tuple[int, int], may_be_bytes: bool = False) -> str:
        text = xls_formulas.spelled(tokens, cell, self._referred, self._names)
        if text is None and not may_be_bytes:
            self._book.writer.unknown("a kind of formula")
        return tokens.hex() if text is None else text

    def _cells(self, sheet: Sheet) -> None:
        for row in range(sheet.nrows):
            for column, kind in enumerate(sheet.row_types(row)):
                if kind != xlrd.XL_CELL_EMPTY:
                    style = self._style(sheet.cell_xf_index(row, column))
                    self._book.paint(cell_area(row, column), style)
                    self._book.cell(row, column, self._content(sheet, row, column, kind), style)

    def _content(self, sheet: Sheet, row: int, column: int, kind: int) -> Content:
        value: str | float = sheet.cell_value(row, column)
        if kind in (xlrd.XL_CELL_BOOLEAN, xlrd.XL_CELL_ERROR):
            return bool(value) if kind == xlrd.XL_CELL_BOOLEAN else xlrd.error_text_from_code.get(value, "#N/A")
        if not isinstance(value, str) or not (changes := sheet.rich_text_runlist_map.get((row, column))):
            return value if isinstance(value, str) else float(value)
        units = value.encode("utf-16-le")
        return tuple(
            Run(units[2 * start : 2 * end].decode("utf-16-le", "replace"), {} if font is None else self._font(font))
            for (start, font), (end, _) in pairwise([(0, None), *changes, (len(units) // 2, None)])
            if start < end
        )

    def _areas(self, sheet: Sheet) -> None:
        book = self._book
        book.paint(Area(), self._style(_DEFAULT_STYLE), COLUMNS)
        for column, each in sheet.colinfo_map.items():
            area = Area(left=column, right=END if column + 1 >= xls_formulas.COLUMNS else column + 1)
            book.lines(area, COLUMNS, each.width / _WIDTH_UNITS, each.hidden, each.outline_level)
            book.paint(area, self._style(each.xf_index), COLUMNS)
        for row, each in sheet.rowinfo_map.items():
            book.lines(
                area := Area(top=row, bottom=row + 1), ROWS, each.height / _TWIPS, each.hidden, each.outline_level
            )
            if each.has_default_xf_index:
                book.paint(area, self._style(each.xf_index), ROWS)
        for top, bottom, left, right in sheet.merged_cells:
            book.merge(Area(top, left, bottom, right))
        for each in sheet.hyperlink_list:
            if each.type not in ("url", "workbook"):
                book.writer.unknown("a link to a file")
            address = each.url_or_path if isinstance(each.url_or_path, str) else ""
            place = f"#{each.textmark}" if each.textmark else ""
            book.link(Area(each.frowx, each.fcolx, each.lrowx + 1, each.lcolx + 1), address + place)

    def _other_records(self, start: int) -> None:
        """Formulas, the header and footer, and text boxes."""
        is_new = self._file.biff_version >= _EXCEL_97
        shared: dict[bytes, bytes] = {}
        formulas: list[bytes] = []
        boxes: list[str] = []
        is_comment, wanted = False, 0
        for record in records(self._stream, start):
            self._check(record)
            kind, data = record
            if kind in (xls_records.HEADER, xls_records.FOOTER):
                code = text_in(data[2:] if is_new else b"\0" + data[1:])
                self._book.margin(Kind.HEADER if kind == xls_records.HEADER else Kind.FOOTER, code)
            elif kind == xls_records.FORMULA and self._book.is_modelled:
                formulas.append(data)
            elif kind == xls_records.SHARED_FORMULA and formulas:
                shared[b"\x01" + formulas[-1][:4]] = data[10:]  # The token by which a cell refers to it.
            elif kind == xls_records.OBJECT:
                is_comment = data[4:6] == _COMMENT
            elif kind == xls_records.TEXT_BOX and not is_comment:
                wanted = unpack_from("<H", data, 10)[0]
                boxes.append("")
            elif kind == xls_records.CONTINUE and boxes and len(boxes[-1].encode("utf-16-le")) < 2 * wanted:
                boxes[-1] += text_in(data)
        for data in formulas:
            row, column = unpack_from("<HH", data)
            self._book.formula(row, column, self._formula(shared.get(data[22:], data[22:]), (row, column)))
        for line in (line for box in boxes for line in box.splitlines()):
            self._book.writer.paragraph([Run(line)])

    def _colour(self, index: int) -> str | None:
        rgb = self._file.colour_map.get(index)
        return bytes(rgb).hex() if rgb else None

    def _font(self, index: int) -> Marks:
        font = self._file.font_list[index]
        if font.outline or font.shadow:
            self._book.writer.unknown("a font with an outline or a shadow")
        return cell_styles.font(
            font.name,
            font.height / _TWIPS,
            self._colour(font.colour_index),
            bold=font.weight >= 600,
            italic=bool(font.italic),
            struck=bool(font.struck_out),
            underline=_UNDERLINES.get(font.underline_type, "other"),
            shift=_SHIFTS.get(font.escapement, ""),
        )

    def _style_of(self, index: int) -> Style:
        if index >= len(self._file.xf_list):
            return Style(unknown="a style that is missing")
        entry = self._file.xf_list[index]
        lines, fill, placed = entry.border, entry.background, entry.alignment
        rgb = self._colour(fill.pattern_colour_index) or cell_styles.BLACK
        paint = {"fill": cell_styles.fill(rgb) if fill.fill_pattern else ""}
        for side in SIDES:
            line = _LINES.get(getattr(lines, f"{side}_line_style"), "other")
            paint[f"{side} border"] = cell_styles.border(line, self._colour(getattr(lines, f"{side}_colour_index")))
        down = _DOWN.get(placed.vert_align, "other")
        layout = cell_styles.layout(_ACROSS[placed.hor_align], down, placed.indent_level, placed.rotation)
        stated = self._file.format_map[entry.format_key].format_str
        is_stated = entry.format_key >= _FIRST_OWN_FORMAT or entry.format_key not in number_formats.BUILT_IN
        code = stated if is_stated else number_formats.BUILT_IN[entry.format_key]
        odd = fill.fill_pattern > 1 or lines.diag_down or lines.diag_up or placed.text_direction > 1
        unknown = "a kind of cell style" if odd or not code or index in self._extended else ""
        return Style(code or "General", self._font(entry.font_index), layout, paint, unknown)
