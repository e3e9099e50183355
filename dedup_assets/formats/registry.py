"""The built-in formats, and how a file's content tells which one it is in."""

import re
from importlib import import_module
from typing import NamedTuple

import filetype

from dedup_assets.errors import UnreadableError
from dedup_assets.formats.archive import signatures
from dedup_assets.formats.decoding import decode
from dedup_assets.formats.text import csv, markdown

PDF = "application/pdf"
HTML = "text/html"
TEXT = "text/plain"
MARKDOWN = "text/markdown"
CSV = "text/csv"
XML = "application/xml"
JSON = "application/json"
RTF = "application/rtf"
UNKNOWN = "application/octet-stream"
_OFFICE = "application/vnd.openxmlformats-officedocument."

RECOGNITION_VERSION = "2"
"""Raise it when files may be recognised as another format, as when a format is added."""


class Reader(NamedTuple):
    name: str
    """The document type that settings and reports use."""
    module: str
    """In this package. It is imported when the first such file is met."""
    version: str
    """Raise it when the module gives another result for the same bytes."""
    uses_ocr: bool = False
    takes_text: bool = False
    """The module has `read_text(text)` and `model(text)` in place of `read` and `model` of `(data, options)`."""


_IMAGE = Reader("image", "image.reader", "1", uses_ocr=True)
_STREAM = Reader("archive", "archive.streams", "1")
READERS = {
    PDF: Reader("pdf", "pdf.reader", "2", uses_ocr=True),
    HTML: Reader("html", "html.reader", "2", takes_text=True),
    TEXT: Reader("text", "text.plain", "2", takes_text=True),
    MARKDOWN: Reader("markdown", "text.markdown", "2", takes_text=True),
    CSV: Reader("csv", "text.csv", "2", takes_text=True),
    XML: Reader("xml", "text.xml", "1"),
    JSON: Reader("json", "text.json", "2", takes_text=True),
    _OFFICE + "wordprocessingml.document": Reader("docx", "office.docx.reader", "2"),
    "application/vnd.oasis.opendocument.text": Reader("odt", "office.odf.odt", "1"),
    "application/vnd.oasis.opendocument.text-template": Reader("odt", "office.odf.odt", "1"),
    "application/msword": Reader("doc", "office.doc.reader", "1"),
    RTF: Reader("rtf", "office.rtf.reader", "1"),
    "application/zip": Reader("archive", "archive.zip", "2"),
    signatures.TAR: _STREAM,
    signatures.GZIP: _STREAM,
    signatures.BZIP2: _STREAM,
    signatures.XZ: _STREAM,
    signatures.SEVEN_ZIP: Reader("archive", "archive.seven_zip", "1"),
    _OFFICE + "presentationml.presentation": Reader("pptx", "office.pptx", "3"),
    _OFFICE + "spreadsheetml.sheet": Reader("xlsx", "office.sheets.xlsx", "3"),
    "application/vnd.ms-excel": Reader("xls", "office.sheets.xls", "1"),
    "application/vnd.ms-excel.sheet.binary.macroEnabled.12": Reader("xlsb", "office.sheets.xlsb", "1"),
    "application/vnd.oasis.opendocument.spreadsheet": Reader("ods", "office.odf.ods", "1"),
    "application/vnd.oasis.opendocument.presentation": Reader("odp", "office.odf.odp", "1"),
    "application/epub+zip": Reader("epub", "html.epub", "1"),
    "application/mbox": Reader("mbox", "mail.mbox", "1"),
    "message/rfc822": Reader("mail", "mail.eml", "2"),
    "application/vnd.ms-outlook": Reader("mail", "mail.msg", "2"),
} | {
    f"image/{name}": _IMAGE
    for name in ("jpeg", "png", "apng", "tiff", "heic", "heif", "avif", "jp2", "jpx", "gif", "bmp", "webp")
}

_HEAD = 1024
_DOS_END = "\x1a"
_CONTAINER = re.compile(
    rb"PK\x03\x04|PK\x05\x06|\xd0\xcf\x11\xe0|(?:\xef\xbb\xbf)?\s*(?:From |[!-9;-~]{1,76}:)"
    rb"|(?:\xff\xfe|\xfe\xff)?\0?(?:[!-9;-~]\0){1,76}:"  # a mail in UTF-16
)
_RTF_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*\{\s*\\rtf")
_PDF_AFTER_JUNK = re.compile(rb"%PDF-\d\.\d[^\r\n]*[\r\n]+(?:%[^\r\n]*[\r\n]+)*\s*\d+ \d+ obj")
_TEXT_BYTES = bytes([*b"\t\n\v\f\r\x1b", *range(0x20, 0x100)])
_WIDE_TEXT_MARKS = (b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff")
_PROLOG = r"(?:\s|<\?[^>]*+>|<!--(?:(?!-->).)*+-->)*+"
_HTML_START = re.compile(
    _PROLOG + r"<(?:(?P<whole>!doctype\s+html|html|head|body|meta)|title|link|script|style|div|p|h[1-6]|table|ul|ol"
    r"|a|b|br|span|img|font|center|pre|form|iframe|nav|header|main|article|section)[\s>/]",
    re.IGNORECASE | re.DOTALL,
)
_MORE_HTML = re.compile(r"</[a-z]|<(?:br|p|li|td)\b", re.IGNORECASE)
_FOREIGN_TAG = re.compile(
    r"<(?!(?:[abipqsu]|h[1-6r]|t[dhrt]|d[dlt]|[ou]l|li|br|em|abbr|address|article|aside|audio|big|blockquote|body|button"
    r"|canvas|caption|center|cite|code|col|colgroup|del|details|div|fieldset|figcaption|figure|font|footer|form|head"
    r"|header|html|iframe|img|input|ins|kbd|label|legend|link|main|mark|meta|nav|noscript|o:p|option|path|picture|pre"
    r"|script|section|select|small|source|span|strike|strong|style|sub|summary|sup|svg|table|tbody|textarea|tfoot|thead"
    r"|time|title|var|video|wbr)[\s>/])[a-z][\w:.-]*+[\s>/]",
    re.IGNORECASE,
)
"""XML may begin with `<table>` or `<article>` too. Read as HTML, it would lose its names and attributes."""
_XML_START = re.compile(r"<(?:[?!]|[^\W\d][\w:.-]*+[\s>/])")
_JSON_START = re.compile(r'\{\s*["}]|\[\s*(?:["{\[\]]|-?\d[\d.]*\s*,)')


class Recognised(NamedTuple):
    media_type: str
    text: str = ""
    """The decoded file, where it had to be decoded to be recognised."""


def recognise(data: bytes, encoding: str | None = None) -> Recognised:
    """Goes by content alone. The media type may be one that has no reader."""
    head = data[:_HEAD]
    if found := signatures.archive_type(head):
        return Recognised(found)
    if head.startswith(b"%PDF-"):
        return Recognised(PDF)
    if _RTF_START.match(head):
        return Recognised(RTF)
    if _CONTAINER.match(head) and (found := import_module(f"{__package__}.containers").media_type_of(data)):
        return Recognised(found)
    if b"%PDF-" in head and _PDF_AFTER_JUNK.search(head):
        return Recognised(PDF)
    # Some signatures are two or three letters, with which a text may well begin: "BM", "ID3", "MZ".
    binary = head.translate(None, _TEXT_BYTES) and not head.startswith(_WIDE_TEXT_MARKS)
    if binary and (found := filetype.guess_mime(data)):
        return Recognised(found)
    try:
        text = decode(data, encoding).removeprefix("\ufeff").removesuffix(_DOS_END)
    except UnreadableError as error:
        if error.cause != "unknown_format":
            raise
        return Recognised(UNKNOWN)
    return Recognised(_kind_of_text(text), text)


def _kind_of_text(text: str) -> str:
    start = text[: 16 * _HEAD].lstrip()
    if start.startswith("<"):
        tag = _HTML_START.match(start)
        if tag and (tag["whole"] or (_MORE_HTML.search(text) and not _FOREIGN_TAG.search(text))):
            return HTML
        if _XML_START.match(start) and text.rstrip().endswith(">"):
            return XML
    if _JSON_START.match(start) and text.rstrip().endswith(("}", "]")):
        return JSON
    if "\x1b[" in text:  # a log, whose colour codes are full of semicolons
        return TEXT
    if csv.delimiter_of(text):
        return CSV
    return MARKDOWN if markdown.recognises(text) else TEXT
