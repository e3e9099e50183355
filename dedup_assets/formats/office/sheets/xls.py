"""Excel's files from before 2007: a heading and a table for each sheet."""

import io
from functools import cache
from itertools import pairwise
from struct import iter_unpack, unpack_from

import xlrd
from olefile import OleFileIO
from xlrd.sheet import Sheet

from dedup_assets.errors import UnreadableError
from dedup_assets.formats.office.base import OfficeContent
from dedup_assets.formats.office.marks import BLACK, SIDES, as_marks, font_marks, normalise_colour
from dedup_assets.formats.office.ole import read_streams
from dedup_assets.formats.office.sheets import xls_formulas, xls_records
from dedup_assets.formats.office.sheets.cell_styles import CellStyle, cell_layout, cell_paint
from dedup_assets.formats.office.sheets.grid import END, Area, cell_area, cell_name
from dedup_assets.formats.office.sheets.number_formats import BUILT_IN
from dedup_assets.formats.office.sheets.workbook import CellContent, SheetLayer, Workbook, WorkbookFormat
from dedup_assets.formats.office.sheets.xls_records import BiffRecord, record_text, records, without_author
from dedup_assets.formats.writer import Marks, TextRun
from dedup_assets.records import Kind

_STATES = ("visible", "hidden", "veryHidden")
_ACROSS = ("general", "left", "center", "right", "fill", "justify", "centerContinuous", "distributed")
_DOWN = ("top", "center", "bottom", "justify", "distributed", *["other"] * 3)
_LINES = ["none", "thin", "medium", "dashed", "dotted", "thick", "double", "hair", "mediumDashed", "dashDot"]
_LINES += ["mediumDashDot", "dashDotDot", "mediumDashDotDot", "slantDashDot", "other", "other"]
_UNDERLINES = {0: "", 1: "single", 2: "double", 0x21: "singleAccounting", 0x22: "doubleAccounting"}
_SHIFTS = {1: "raised", 2: "lowered"}
_EXCEL_97, _DEFAULT_STYLE, _COMMENT = 80, 15, b"\x19\x00"
_TWIPS, _WIDTH_UNITS = 20, 256 / 5.25
"""Of heights and of widths, to the point."""


def _parse(data: bytes, book: Workbook) -> OfficeContent:
    with OleFileIO(io.BytesIO(data)) as file:
        streams = read_streams(file, book.limits) if book.for_model else {}
        cells = file.openstream("Workbook" if file.exists("Workbook") else "Book").read()
        title = file.get_metadata().title if not book.for_model and file.exists("\x05SummaryInformation") else None
    _XlsReader(cells, book).read()
    if len(streams) > 1:
        book.writer.unknown("macros or embedded files")
    title = title.decode("cp1252", "replace") if isinstance(title, bytes) else ""
    return book.parsed(title, lambda: {name: without_author(stream) for name, stream in streams.items()})


class _XlsReader:
    def __init__(self, stream: bytes, book: Workbook) -> None:
        self._stream, self._book, self._globals = stream, book, list(records(stream))
        if self._data_of(xls_records.PASSWORD):
            raise UnreadableError("locked", "The Excel file needs a password.")
        self._file = xlrd.open_workbook(
            file_contents=stream, logfile=io.StringIO(), formatting_info=True, on_demand=True, ragged_rows=True
        )
        self._extended = set(map(xls_records.extended_style, self._data_of(xls_records.STYLE_EXTENSION)))
        self._style = cache(self._style_of)
        names = self._file.sheet_names()
        listed = (each[2 : 2 + (len(each) - 2) // 6 * 6] for each in self._data_of(xls_records.SHEET_REFERENCES))
        spans = [span for each in listed for span in iter_unpack("<2xHH", each)]
        self._referred = [names[first] if first == last < len(names) else None for first, last in spans]
        self._names = [f"_xlnm.{each.name}" if each.builtin else each.name for each in self._file.name_obj_list]

    def read(self) -> None:
        book, file, sheets = self._book, self._file, self._data_of(xls_records.SHEET)
        book.since_1904 = bool(file.datemode)
        if file.nsheets != len(sheets):  # xlrd lists only those that have cells. A chart or a macro may be one too.
            book.writer.unknown("a sheet without cells")
        if file.biff_version < _EXCEL_97:
            book.writer.unknown("a format from before Excel 97")
        for record in self._globals:
            self._check(record)
        starts = [unpack_from("<I", each)[0] for each in sheets if not each[5]]
        for index in range(file.nsheets):
            sheet = file.sheet_by_index(index)
            book.begin_sheet(sheet.name, _STATES[sheet.visibility % 3])
            self._write_cells(sheet)
            self._write_areas(sheet)
            for start in starts[index : index + 1]:
                self._write_other_records(start)
            for (row, column), note in sorted(sheet.cell_note_map.items()):
                book.comment(cell_name(row, column), note.text)
            file.unload_sheet(index)
            vars(sheet).clear()  # It refers to itself, so its cells would stay until the next collection.
        for name, each in zip(self._names, file.name_obj_list, strict=True):
            if each.macro:
                book.writer.unknown("a macro's name")
            text = self._formula(each.raw_formula[: each.basic_formula_len], (0, 0), each.builtin)
            book.defined_name(each.scope if each.scope >= 0 else None, name, text)

    def _data_of(self, kind: int) -> list[bytes]:
        return [record.data for record in self._globals if record.kind == kind]

    def _check(self, record: BiffRecord) -> None:
        if self._book.for_model and not record.is_known:
            self._book.writer.unknown(f"a record of the kind {record.kind:04X}")

    def _formula(self, tokens: bytes, cell: tuple[int, int], may_be_bytes: bool = False) -> str:
        text = xls_formulas.decompile(tokens, cell, self._referred, self._names)
        if text is None and not may_be_bytes:
            self._book.writer.unknown("a kind of formula")
        return tokens.hex() if text is None else text

    def _write_cells(self, sheet: Sheet) -> None:
        for row in range(sheet.nrows):
            for column, kind in enumerate(sheet.row_types(row)):
                if kind != xlrd.XL_CELL_EMPTY:
                    self._book.paint(cell_area(row, column), style := self._style(sheet.cell_xf_index(row, column)))
                    self._book.cell(row, column, self._content(sheet, row, column, kind), style)

    def _content(self, sheet: Sheet, row: int, column: int, kind: int) -> CellContent:
        value: str | float = sheet.cell_value(row, column)
        if kind in (xlrd.XL_CELL_BOOLEAN, xlrd.XL_CELL_ERROR):
            return bool(value) if kind == xlrd.XL_CELL_BOOLEAN else xlrd.error_text_from_code.get(value, "#N/A")
        if not isinstance(value, str) or not (changes := sheet.rich_text_runlist_map.get((row, column))):
            return value if isinstance(value, str) else float(value)
        units = value.encode("utf-16-le")
        return tuple(
            TextRun(units[2 * start : 2 * end].decode("utf-16-le", "replace"), {} if font is None else self._font(font))
            for (start, font), (end, _) in pairwise([(0, None), *changes, (len(units) // 2, None)])
            if start < end
        )

    def _write_areas(self, sheet: Sheet) -> None:
        book = self._book
        book.paint(Area(), self._style(_DEFAULT_STYLE), SheetLayer.COLUMNS)
        for column, each in sheet.colinfo_map.items():
            area = Area(left=column, right=END if column + 1 >= xls_formulas.COLUMNS else column + 1)
            book.lines(area, SheetLayer.COLUMNS, each.width / _WIDTH_UNITS, each.hidden, each.outline_level)
            book.paint(area, self._style(each.xf_index), SheetLayer.COLUMNS)
        for row, each in sheet.rowinfo_map.items():
            area = Area(top=row, bottom=row + 1)
            book.lines(area, SheetLayer.ROWS, each.height / _TWIPS, each.hidden, each.outline_level)
            if each.has_default_xf_index:
                book.paint(area, self._style(each.xf_index), SheetLayer.ROWS)
        for top, bottom, left, right in sheet.merged_cells:
            book.merge(Area(top, left, bottom, right))
        for each in sheet.hyperlink_list:
            if each.type not in ("url", "workbook"):
                book.writer.unknown("a link to a file")
            address = each.url_or_path if isinstance(each.url_or_path, str) else ""
            book.link(Area(each.frowx, each.fcolx, each.lrowx + 1, each.lcolx + 1), address, each.textmark)

    def _write_other_records(self, start: int) -> None:
        """Writes what xlrd leaves unread: formulas, the header and footer, and text boxes."""
        shared: dict[bytes, bytes] = {}
        formulas: list[bytes] = []
        boxes: list[str] = []
        is_comment, wanted = False, 0
        for record in records(self._stream, start):
            self._check(record)
            kind, data = record
            if kind in (xls_records.HEADER, xls_records.FOOTER):
                code = record_text(data[2:] if self._file.biff_version >= _EXCEL_97 else b"\0" + data[1:])
                self._book.header(Kind.HEADER if kind == xls_records.HEADER else Kind.FOOTER, code)
            elif kind == xls_records.FORMULA and self._book.for_model:
                formulas.append(data)
            elif kind == xls_records.SHARED_FORMULA and formulas:
                shared[b"\x01" + formulas[-1][:4]] = data[10:]  # The token by which a cell refers to it.
            elif kind == xls_records.OBJECT:
                is_comment = data[4:6] == _COMMENT
            elif kind == xls_records.TEXT_BOX and not is_comment:
                wanted = unpack_from("<H", data, 10)[0]
                boxes.append("")
            elif kind == xls_records.CONTINUE and boxes and len(boxes[-1].encode("utf-16-le")) < 2 * wanted:
                boxes[-1] += record_text(data)
        for data in formulas:
            row, column = unpack_from("<HH", data)
            self._book.formula(row, column, self._formula(shared.get(data[22:], data[22:]), (row, column)))
        for line in "\n".join(boxes).splitlines():
            self._book.writer.paragraph([TextRun(line)])

    def _colour(self, index: int) -> str:
        return bytes(self._file.colour_map.get(index) or ()).hex()

    def _font(self, index: int) -> Marks:
        font = self._file.font_list[index]
        if font.outline or font.shadow:
            self._book.writer.unknown("a font with an outline or a shadow")
        marks = {
            **font_marks(font.name),
            "size": font.height / _TWIPS,
            "colour": normalise_colour(self._colour(font.colour_index)),
            "bold": font.weight >= 600,
            "italic": bool(font.italic),
            "struck": bool(font.struck_out),
            "underline": _UNDERLINES.get(font.underline_type, "other"),
            "shift": _SHIFTS.get(font.escapement),
        }
        return as_marks(marks)

    def _style_of(self, index: int) -> CellStyle:
        if index >= len(self._file.xf_list):
            return CellStyle(unknown="a style that is missing")
        entry = self._file.xf_list[index]
        border, fill, placed = entry.border, entry.background, entry.alignment
        lines = ((getattr(border, f"{side}_line_style"), getattr(border, f"{side}_colour_index")) for side in SIDES)
        borders = [(_LINES[line], self._colour(rgb)) for line, rgb in lines]
        paint = cell_paint(self._colour(fill.pattern_colour_index) or BLACK if fill.fill_pattern else None, borders)
        layout = cell_layout(_ACROSS[placed.hor_align], _DOWN[placed.vert_align], placed.indent_level, placed.rotation)
        code = BUILT_IN.get(entry.format_key) or self._file.format_map[entry.format_key].format_str
        is_odd = fill.fill_pattern > 1 or border.diag_down or border.diag_up or placed.text_direction > 1
        unknown = "a kind of cell style" if is_odd or not code or index in self._extended else ""
        return CellStyle(code or "General", self._font(entry.font_index), layout, paint, unknown)


_XLS = WorkbookFormat("application/vnd.ms-excel", _parse)
read, model = _XLS.read, _XLS.model
