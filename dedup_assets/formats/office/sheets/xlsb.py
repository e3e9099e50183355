"""Excel's binary workbooks. Only their text is read, so each has a remainder.

The libraries that read them leave out number formats, or fill the whole grid up to the last cell.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from struct import unpack_from

from xlrd import error_text_from_code
from xlrd.sheet import unpack_RK

from dedup_assets.errors import UnreadableError
from dedup_assets.formats.office.base import OfficeContent
from dedup_assets.formats.office.drawingml.reader import write_sheet_drawing
from dedup_assets.formats.office.ooxml import ZipPackage
from dedup_assets.formats.office.sheets.cell_styles import CellStyle
from dedup_assets.formats.office.sheets.grid import cell_name
from dedup_assets.formats.office.sheets.number_formats import BUILT_IN
from dedup_assets.formats.office.sheets.workbook import CellContent, Workbook, WorkbookFormat
from dedup_assets.records import Kind

# The kinds of record, as [MS-XLSB] numbers them. A cell with a formula begins as one without does.
_ROW, _PACKED_NUMBER, _SHARED_STRING, _RICH_TEXT = 0, 2, 7, 62
_ERRORS, _BOOLEANS, _NUMBERS, _STRINGS = (3, 11), (4, 10), (5, 9), (6, 8)
_CELLS = frozenset((_PACKED_NUMBER, _SHARED_STRING, _RICH_TEXT, *_ERRORS, *_BOOLEANS, *_NUMBERS, *_STRINGS))
_STRING_ITEM, _FORMAT, _STYLE, _CELL_STYLES_BEGIN = 19, 44, 47, 617
_PROPERTIES, _SHEET, _HEADERS, _COMMENT, _COMMENT_TEXT = 153, 156, 479, 635, 637
_NO_STRING = 0xFFFFFFFF
_RECORD_HEAD = re.compile(rb"([\x80-\xff]{0,3}[\0-\x7f])" * 2)
"""Its kind and its size. Each has seven bits in a byte, whose eighth says that another follows."""


def _parse(data: bytes, book: Workbook) -> OfficeContent:
    package = ZipPackage(data, book.limits)
    book.writer.unknown("the records of a binary workbook")
    items = _records(package, *package.related(package.main, "sharedStrings"))
    strings, styles = [_text(record, 1)[0] for kind, record in items if kind == _STRING_ITEM], _styles(package)
    for kind, record in _records(package, package.main):
        if kind == _PROPERTIES:
            book.since_1904 = bool(record[0] & 1)
        elif kind == _SHEET:
            sheet_id, at = _text(record, 8)
            book.begin_sheet(_text(record, at)[0])
            if sheet_id:
                _write_sheet(package, package.relationships(package.main)[sheet_id].target, strings, styles, book)
    return book.parsed(package.title(), package.remainder)


def _write_sheet(
    package: ZipPackage, part: str, strings: list[str], styles: dict[int, CellStyle], book: Workbook
) -> None:
    row, plain, commented = 0, CellStyle(), ""
    for kind, data in _records(package, part):
        if kind == _ROW:
            (row,) = unpack_from("<I", data)
        elif kind in _CELLS:
            column, style = unpack_from("<II", data)
            book.cell(row, column, _content(kind, data, strings), styles.get(style & 0xFFFFFF, plain))
        elif kind == _HEADERS:
            at = 2
            for header in (Kind.HEADER, Kind.FOOTER) * 3:  # of odd pages, of even ones, and of the first
                code, at = _text(data, at)
                book.header(header, code)
    book.writer.links += package.links(part)
    for drawing in package.related(part, "drawing"):
        write_sheet_drawing(package, drawing, book.writer)
    for kind, data in _records(package, *package.related(part, "comments")):
        if kind == _COMMENT:
            commented = cell_name(*unpack_from("<4xI4xI", data))
        elif kind == _COMMENT_TEXT:
            book.comment(commented, _text(data, 1)[0])


def _content(kind: int, data: bytes, strings: list[str]) -> CellContent:
    if kind == _SHARED_STRING:
        return strings[int.from_bytes(data[8:12], "little")]
    if kind in _NUMBERS or kind == _PACKED_NUMBER:
        return float(unpack_from("<d", data, 8)[0] if kind in _NUMBERS else unpack_RK(data[8:12]))
    if kind in _BOOLEANS or kind in _ERRORS:
        return bool(data[8]) if kind in _BOOLEANS else str(error_text_from_code.get(data[8], "#N/A"))
    return _text(data, 8 + (kind == _RICH_TEXT))[0]


def _styles(package: ZipPackage) -> dict[int, CellStyle]:
    codes, used = dict(BUILT_IN), []
    for kind, data in _records(package, *package.related(package.main, "styles")):
        if kind == _FORMAT:
            codes[unpack_from("<H", data)[0]] = _text(data, 2)[0]
        elif kind == _STYLE:
            used.append(unpack_from("<H", data, 2)[0])
        elif kind == _CELL_STYLES_BEGIN:  # Those before it are the named styles.
            used.clear()
    return {index: CellStyle(codes.get(each) or "General") for index, each in enumerate(used)}


def _records(package: ZipPackage, *parts: str) -> Iterator[tuple[int, bytes]]:
    for data in map(package.content, parts):
        at = 0
        while at < len(data):
            if not (head := _RECORD_HEAD.match(data, at)) or (at := head.end() + _varint(head[2])) > len(data):
                raise UnreadableError("damaged", "A record of the workbook is cut off.")
            yield _varint(head[1]), data[head.end() : at]


@lru_cache(maxsize=1024)
def _varint(digits: bytes) -> int:
    return sum((byte & 0x7F) << 7 * place for place, byte in enumerate(digits))


def _text(data: bytes, start: int) -> tuple[str, int]:
    """A string, and the offset after it."""
    (count,) = unpack_from("<I", data, start)
    end = start + 4 + (0 if count == _NO_STRING else 2 * count)
    return data[start + 4 : end].decode("utf-16-le", "replace"), end


_XLSB = WorkbookFormat("application/vnd.ms-excel.sheet.binary.macroEnabled.12", _parse)
read, model = _XLSB.read, _XLSB.model
