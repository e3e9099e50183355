"""One small workbook, written part by part in each spreadsheet format."""

import struct
from typing import NamedTuple

from dedup_assets_tests.formats.office_files import compound_file, package, root, zipped

_BINARY = "application/vnd.ms-excel.sheet.binary.macroEnabled.main"
_ODF = "urn:oasis:names:tc:opendocument:xmlns:"
_ODF_SPACES = " ".join(
    [
        *(f'xmlns:{name}="{_ODF}{name}:1.0"' for name in ("office", "style", "text", "table", "presentation")),
        f'xmlns:draw="{_ODF}drawing:1.0" xmlns:number="{_ODF}datastyle:1.0" xmlns:svg="{_ODF}svg-compatible:1.0"',
        f'xmlns:fo="{_ODF}xsl-fo-compatible:1.0" xmlns:xlink="http://www.w3.org/1999/xlink"',
    ]
)


class Book(NamedTuple):
    """A label in A1, an amount in B1 with two decimals, and a formula in C1. The style is that of B1."""

    label: str = "Total"
    amount: float = 1.001
    factor: int = 2
    bold: bool = False
    colour: str = "000000"
    fill: str = "ffffff"
    underlined_cell: bool = False
    centred: bool = False
    hidden_row: bool = False
    hidden_sheet: bool = False
    named_row: int = 1
    merged_columns: int = 2
    footer: str = "Internal"


CHOICES = {
    "label": ("Total", "Net"),
    "amount": (1.001, 1.002, -7.5),
    "factor": (2, 3),
    "colour": ("000000", "ff0000", "0000ff"),
    "fill": ("ffffff", "ff0000", "0000ff"),
    "named_row": (1, 2),
    "merged_columns": (2, 3),
    "footer": ("Internal", "Public"),
    **dict.fromkeys(("bold", "underlined_cell", "centred", "hidden_row", "hidden_sheet"), (False, True)),
}


def as_xlsx(book):
    style = (
        f'<fonts><font><sz val="10"/><name val="Arial"/></font><font><b val="{book.bold:d}"/><sz val="10"/>'
        f'<color rgb="FF{book.colour}"/><name val="Arial"/></font></fonts><fills><fill><patternFill/></fill>'
        f'<fill><patternFill patternType="solid"><fgColor rgb="FF{book.fill}"/></patternFill></fill></fills>'
        f'<borders><border/><border><bottom style="{"thin" if book.underlined_cell else "none"}"/></border></borders>'
        '<cellXfs><xf numFmtId="0"/><xf numFmtId="2" fontId="1" fillId="1" borderId="1">'
        f'<alignment horizontal="{"center" if book.centred else "general"}"/></xf></cellXfs>'
    )
    sheet = (
        f'<sheetData><row r="1" hidden="{book.hidden_row:d}"><c t="inlineStr"><is><t>{book.label}</t></is></c>'
        f'<c s="1"><v>{book.amount}</v></c><c><f>SUM(B1:B2)*{book.factor}</f><v>2</v></c></row></sheetData>'
        f'<mergeCells><mergeCell ref="A3:{"_ABC"[book.merged_columns]}3"/></mergeCells>'
        f"<headerFooter><oddFooter>&amp;C{book.footer}</oddFooter></headerFooter>"
    )
    index = (
        f'<sheets><sheet name="Data" r:id="worksheet" state="{"hidden" if book.hidden_sheet else "visible"}"/></sheets>'
        f'<definedNames><definedName name="Rate">Data!$B${book.named_row}</definedName></definedNames>'
    )
    parts = {
        "xl/workbook.xml": root("workbook", index),
        "xl/worksheet": root("worksheet", sheet),
        "xl/styles": root("styleSheet", style),
    }
    return package("spreadsheetml.sheet", parts, {"xl/workbook.xml": [(x, x, x) for x in ("worksheet", "styles")]})


def open_document(kind, body, automatic="", common="", **parts):
    content = f"<office:automatic-styles>{automatic}</office:automatic-styles>"
    content += f"<office:body><office:{kind}>{body}</office:{kind}></office:body>"
    return zipped(
        {
            "mimetype": f"application/vnd.oasis.opendocument.{kind}",
            "content.xml": f"<office:document-content {_ODF_SPACES}>{content}</office:document-content>",
            "styles.xml": f"<office:document-styles {_ODF_SPACES}>{common}</office:document-styles>",
            **parts,
        }
    )


def ods(rows, automatic="", **parts):
    return open_document("spreadsheet", f'<table:table table:name="Data">{rows}</table:table>', automatic, **parts)


def as_ods(book):
    common = (
        '<office:styles><style:default-style style:family="table-cell"><style:text-properties fo:font-size="10pt" '
        'fo:font-family="Arial"/></style:default-style></office:styles><office:master-styles>'
        f'<style:master-page style:name="Default"><style:footer><text:p>{book.footer}</text:p></style:footer>'
        "</style:master-page></office:master-styles>"
    )
    automatic = (
        '<number:number-style style:name="N"><number:number number:decimal-places="2" number:min-integer-digits="1"/>'
        '</number:number-style><style:style style:name="T" style:family="table">'
        f'<style:table-properties table:display="{str(not book.hidden_sheet).lower()}"/></style:style>'
        '<style:style style:name="B" style:family="table-cell" style:data-style-name="N">'
        f'<style:table-cell-properties fo:background-color="#{book.fill}" '
        f'fo:border-bottom="{"0.74pt solid #000000" if book.underlined_cell else "none"}"/>'
        f'<style:paragraph-properties fo:text-align="{"center" * book.centred}"/><style:text-properties '
        f'fo:color="#{book.colour}" fo:font-weight="{"bold" if book.bold else "normal"}"/></style:style>'
    )
    body = (
        '<table:table table:name="Data" table:style-name="T">'
        f'<table:table-row table:visibility="{"collapse" if book.hidden_row else "visible"}">'
        f'<table:table-cell office:value-type="string"><text:p>{book.label}</text:p></table:table-cell>'
        f'<table:table-cell table:style-name="B" office:value-type="float" office:value="{book.amount}"/>'
        f'<table:table-cell table:formula="of:=SUM([.B1:.B2])*{book.factor}" office:value-type="float" '
        'office:value="2"/></table:table-row><table:table-row/><table:table-row>'
        f'<table:table-cell table:number-columns-spanned="{book.merged_columns}"/></table:table-row></table:table>'
        '<table:named-expressions><table:named-range table:name="Rate" '
        f'table:cell-range-address="$Data.$B${book.named_row}"/></table:named-expressions>'
    )
    return open_document("spreadsheet", body, automatic, common)


def record(kind, layout="", *values, tail=b""):
    data = struct.pack(f"<{layout}", *values) + tail
    return struct.pack("<HH", kind, len(data)) + data


def xls_stream(book, in_book=b"", in_sheet=b""):
    palette = {"000000": 8, "ffffff": 9, "ff0000": 10, "0000ff": 12}

    def font(colour=8, weight=400):
        return record(0x31, "5H4x2B", 200, 0, colour, weight, 0, 5, 0, tail=b"Arial")

    def style(font=0, code=0, centred=0, line=0, fill=9):
        return record(
            0xE0, "3H4B2IH", font, code, 0, 0x20 | 2 * centred, 0, 0, 0xFC, line << 12, 1 << 26 | 8 << 7, fill
        )

    def before(start):
        name = struct.pack("<BHHH", 0x3A, 0, book.named_row - 1, 1)
        return b"".join(
            [
                record(0x809, "4H8x", 0x600, 5, 0, 0) + in_book + record(0x42, "H", 1200),
                font() + font(palette[book.colour], 700 if book.bold else 400),
                style() * 16 + style(1, 2, book.centred, book.underlined_cell, palette[book.fill]),
                record(0x85, "I4B", start, book.hidden_sheet, 0, 4, 0, tail=b"Data"),
                record(0x1AE, "2H", 1, 0x401) + record(0x17, "4H", 1, 0, 0, 0),
                record(0x18, "H2BH9x", 0, 0, 4, len(name), tail=b"Rate" + name) + record(0x0A),
            ]
        )

    tokens = struct.pack("<B4H2BHBHB", 0x25, 0, 1, 0xC001, 0xC001, 0x19, 0x10, 0, 0x1E, book.factor, 0x05)
    sheet = [
        record(0x809, "4H8x", 0x600, 0x10, 0, 0) + record(0x15, "HB", len(book.footer), 0, tail=book.footer.encode()),
        record(0x208, "4H4xI", 0, 0, 3, 255, 0x100 | book.hidden_row << 5),
        record(0x204, "4HB", 0, 0, 15, len(book.label), 0, tail=book.label.encode()),
        record(0x203, "3Hd", 0, 1, 16, book.amount) + record(0x06, "3Hd6xH", 0, 2, 15, 2, len(tokens), tail=tokens),
        record(0xE5, "5H", 1, 2, 2, 0, book.merged_columns - 1) + in_sheet + record(0x0A),
    ]
    return before(len(before(0))) + b"".join(sheet)


def as_xls(book, **records):
    return compound_file({"Workbook": xls_stream(book, **records)})


def as_xlsb(book):
    """With only what the reader takes from such a file, and all else in one record that it does not know."""

    def item(kind, layout="", *values, tail=b""):
        data = struct.pack(f"<{layout}", *values) + tail
        return b"".join(bytes([n] if n < 128 else [n & 127 | 128, n >> 7]) for n in (kind, len(data))) + data

    def text(words):
        return struct.pack("<I", len(words)) + words.encode("utf-16-le")

    cells = item(0, "I21x", 0) + item(7, "3I", 0, 0, 0) + item(5, "2Id", 1, 1, book.amount)
    cells += item(2, "2Ii", 2, 0, 200 << 2 | 3)
    margins = item(479, "H", 0, tail=text("") + text(book.footer) + text("") * 4)
    parts = {
        "xl/workbook.bin": item(131)
        + item(143)
        + item(156, "2I", 0, 1, tail=text("worksheet") + text("Data"))
        + item(144)
        + item(132),
        "xl/worksheet": item(129)
        + item(148, "4I", 0, 0, 0, 2)
        + item(145)
        + cells
        + item(146)
        + margins
        + item(1000, tail=repr(book).encode())
        + item(130),
        "xl/sharedStrings": item(159, "2I", 1, 1) + item(19, "B", 0, tail=text(book.label)) + item(160),
        "xl/styles": item(278)
        + item(47, "2H12x", 0, 9)
        + item(617, "I", 2)
        + item(47, "2H12x", 0, 0)
        + item(47, "2H12x", 0, 2)
        + item(618)
        + item(279),
        "[Content_Types].xml": f'<Types><Default ContentType="{_BINARY}"/></Types>',
    }
    return package("", parts, {"xl/workbook.bin": [(x, x, x) for x in ("worksheet", "sharedStrings", "styles")]})
