"""Excel's binary workbooks. Only their text is read, so each has a remainder.

The libraries that read them leave out number formats, or fill the whole grid up to the last cell.
"""

from collections.abc import Iterator
from struct import unpack_from

from xlrd import error_text_from_code

from dedup_assets.errors import UnreadableError
from dedup_assets.formats.base import ReadOptions
from dedup_assets.formats.model import Model
from dedup_assets.formats.office.drawingml.reader import write_sheet_drawing
from dedup_assets.formats.office.ooxml import Package
from dedup_assets.formats.office.sheets import number_formats
from dedup_assets.formats.office.sheets.grid import cell_name
from dedup_assets.formats.office.sheets.workbook import Content, ModelledWorkbook, Style, Workbook
from dedup_assets.records import Kind, Structure

MEDIA_TYPE = "application/vnd.ms-excel.sheet.binary.macroEnabled.12"

# The kinds of record, as [MS-XLSB] numbers them. A cell with a formula begins as one without does.
_ROW, _PACKED_NUMBER, _SHARED_STRING, _RICH_TEXT = 0, 2, 7, 62
_ERRORS, _BOOLEANS, _NUMBERS, _STRINGS = (3, 11), (4, 10), (5, 9), (6, 8)
_CELLS = frozenset((_PACKED_NUMBER, _SHARED_STRING, _RICH_TEXT, *_ERRORS, *_BOOLEANS, *_NUMBERS, *_STRINGS))
_STRING_ITEM, _FORMAT, _STYLE, _CELL_STYLES_BEGIN = 19, 44, 47, 617
_PROPERTIES, _SHEET, _MARGINS, _COMMENT, _COMMENT_TEXT = 153, 156, 479, 635, 637
_NO_STRING = 0xFFFFFFFF


def read(data: bytes, options: ReadOptions) -> Structure:
    package, book = Package(data, options.limits), Workbook(options.limits)
    _read(package, book)
    return book.writer.structure(MEDIA_TYPE, package.title())


def model(data: bytes, options: ReadOptions) -> Model:
    package, book = Package(data, options.limits), ModelledWorkbook(options.limits)
    book.writer.unknown("the records of a binary workbook")
    _read(package, book)
    return book.model(package.remainder)


def _read(package: Package, book: Workbook) -> None:
    strings = [
        _text(data, 1)[0] for kind, data in _related(package, package.main, "sharedStrings") if kind == _STRING_ITEM
    ]
    styles = _styles(package)
    for kind, data in _records(package.content(package.main)):
        if kind == _PROPERTIES:
            book.since_1904 = bool(data[0] & 1)
        elif kind == _SHEET:
            relation, at = _text(data, 8)
            book.sheet(_text(data, at)[0])
            if relation:
                part = package.relations(package.main)[relation].target
                _write_cells(package.content(part), strings, styles, book)
                _write_attachments(package, part, book)


def _write_cells(sheet: bytes, strings: list[str], styles: dict[int, Style], book: Workbook) -> None:
    row, plain = 0, Style()
    for kind, data in _records(sheet):
        if kind == _ROW:
            (row,) = unpack_from("<I", data)
        elif kind in _CELLS:
            column, style = unpack_from("<II", data)
            book.cell(row, column, _content(kind, data, strings), styles.get(style & 0xFFFFFF, plain))
        elif kind == _MARGINS:
            at = 2
            for margin in (Kind.HEADER, Kind.FOOTER) * 3:  # of odd pages, of even ones, and of the first
                code, at = _text(data, at)
                book.margin(margin, code)


def _write_attachments(package: Package, sheet: str, book: Workbook) -> None:
    book.writer.links += package.links(sheet)
    for part in package.related(sheet, "drawing"):
        write_sheet_drawing(package, part, book.writer)
    cell = ""
    for kind, data in _related(package, sheet, "comments"):
        if kind == _COMMENT:
            cell = cell_name(*unpack_from("<4xI4xI", data))
        elif kind == _COMMENT_TEXT:
            book.comment(cell, _text(data, 1)[0])


def _content(kind: int, data: bytes, strings: list[str]) -> Content:
    if kind == _SHARED_STRING:
        return strings[int.from_bytes(data[8:12], "little")]
    if kind in _NUMBERS:
        return float(unpack_from("<d", data, 8)[0])
    if kind == _PACKED_NUMBER:
        # An integer, or the upper bits of a float. The last two bits tell which, and whether it counts hundredths.
        (bits,) = unpack_from("<i", data, 8)
        value = bits >> 2 if bits & 2 else unpack_from("<d", (bits >> 2 << 34).to_bytes(8, "little", signed=True))[0]
        return float(value / (100 if bits & 1 else 1))
    if kind in _BOOLEANS:
        return bool(data[8])
    return (
        str(error_text_from_code.get(data[8], "#N/A")) if kind in _ERRORS else _text(data, 8 + (kind == _RICH_TEXT))[0]
    )


def _styles(package: Package) -> dict[int, Style]:
    codes, used = dict(number_formats.BUILT_IN), []
    for kind, data in _related(package, package.main, "styles"):
        if kind == _FORMAT:
            codes[unpack_from("<H", data)[0]] = _text(data, 2)[0]
        elif kind == _STYLE:
            used.append(unpack_from("<H", data, 2)[0])
        elif kind == _CELL_STYLES_BEGIN:  # Those before it are the named styles.
            used.clear()
    return {index: Style(codes.get(each) or "General") for index, each in enumerate(used)}


def _related(package: Package, part: str, kind: str) -> Iterator[tuple[int, bytes]]:
    for each in package.related(part, kind):
        yield from _records(package.content(each))


def _records(part: bytes) -> Iterator[tuple[int, bytes]]:
    at = 0
    while at < len(part):
        kind, at = _short_number(part, at)
        size, at = _short_number(part, at)
        if at + size > len(part):
            raise UnreadableError("damaged", "A record of the workbook is cut off.")
        yield kind, part[at : at + size]
        at += size


def _short_number(part: bytes, start: int) -> tuple[int, int]:
    """Seven bits in each byte, whose eighth says that another follows. Gives the place after it too."""
    value = 0
    for count, byte in enumerate(part[start : start + 4]):
        value |= (byte & 0x7F) << 7 * count
        if byte < 0x80:
            return value, start + count + 1
    raise UnreadableError("damaged", "A record of the workbook is cut off.")


def _text(data: bytes, start: int) -> tuple[str, int]:
    """Gives the place after it too."""
    (count,) = unpack_from("<I", data, start)
    end = start + 4 + (0 if count == _NO_STRING else 2 * count)
    return data[start + 4 : end].decode("utf-16-le", "replace"), end
