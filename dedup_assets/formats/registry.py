"""The built-in formats, and how a file's content tells which one it is in. docs/formats.md says how to add one."""

import re
from functools import cache
from importlib import import_module
from types import ModuleType
from typing import NamedTuple

import filetype

from dedup_assets.formats.base import ReadOptions
from dedup_assets.formats.decoding import decode_file, detect_encoding
from dedup_assets.formats.model import Model
from dedup_assets.formats.sniffing import OOXML, ZIP, container_type, is_tar, text_type
from dedup_assets.records import Structure

UNKNOWN = "application/octet-stream"

RECOGNITION_VERSION = "2"
"""Raise it only when `detect` may give files of any type another one. A new format or reader version needs none."""


class BuiltinFormat(NamedTuple):
    """A `Format` whose module is imported when the first such file is met."""

    name: str
    """The document type that settings and reports use."""
    module: str
    """In this package. It has `read(data, options)`, and may have `model(data, options)`."""
    version: str
    signature: bytes | None = None
    """A regular expression for the file's first bytes, unless `detect` knows the media type in another way."""
    takes_from: tuple[str, ...] = ()
    uses_ocr: bool = False
    model_module: str = ""
    """Where `model` is, if not beside `read`."""

    def recognises(self, data: bytes) -> bool:
        return READERS.get(detect(data).media_type) is self

    def read(self, data: bytes, options: ReadOptions) -> Structure:
        return _load(self.module).read(data, options)

    def read_model(self, data: bytes, options: ReadOptions) -> Model | None:
        model = getattr(_load(self.model_module or self.module), "model", None)
        return model(data, options) if model else None


_ODF = "application/vnd.oasis.opendocument."
_IMAGE_TYPES = ("jpeg", "png", "apng", "tiff", "heic", "heif", "avif", "jp2", "jpx", "gif", "bmp", "webp")
_IMAGE = BuiltinFormat("image", "image.reader", "3", uses_ocr=True)
_ODT = BuiltinFormat("odt", "office.odf.odt", "2")
_CMS = (
    rb"(?s:\x30.{1,5}\x06\x09\x2a\x86\x48\x86\xf7\x0d\x01\x07[\x02\x03])"
    rb"|(?:\xef\xbb\xbf)?\s*(?:-----BEGIN [A-Z0-9 ]+-----\s+)?"
    rb"MI[\w+/]{1,6}(?:GCSqGSIb3DQEH|JKoZIhvcNAQc|BgkqhkiG9w0BBw)"
)
"""A sequence that begins with PKCS #7's object identifier; or the same in base64, which spells it in three ways."""

READERS = {
    "application/pdf": BuiltinFormat("pdf", "pdf.reader", "5", rb"%PDF-", uses_ocr=True, model_module="pdf.model"),
    "text/html": BuiltinFormat("html", "html.reader", "3", model_module="html.model"),
    "application/epub+zip": BuiltinFormat("epub", "html.epub", "2"),
    "text/plain": BuiltinFormat("text", "text.plain", "3"),
    "text/markdown": BuiltinFormat("markdown", "text.markdown", "3"),
    "text/csv": BuiltinFormat("csv", "text.csv", "2"),
    "application/xml": BuiltinFormat("xml", "text.xml", "2"),
    "application/json": BuiltinFormat("json", "text.json", "2"),
    OOXML + "wordprocessingml.document": BuiltinFormat("docx", "office.docx.reader", "3"),
    OOXML + "presentationml.presentation": BuiltinFormat("pptx", "office.pptx", "4"),
    OOXML + "spreadsheetml.sheet": BuiltinFormat("xlsx", "office.sheets.xlsx", "4"),
    _ODF + "text": _ODT,
    _ODF + "text-template": _ODT,
    _ODF + "spreadsheet": BuiltinFormat("ods", "office.odf.ods", "2"),
    _ODF + "presentation": BuiltinFormat("odp", "office.odf.odp", "3"),
    "application/msword": BuiltinFormat("doc", "office.doc.reader", "2"),
    "application/rtf": BuiltinFormat("rtf", "office.rtf.reader", "2", rb"(?:\xef\xbb\xbf)?\s*\{\s*\\rtf"),
    "application/vnd.ms-excel": BuiltinFormat("xls", "office.sheets.xls", "1"),
    "application/vnd.ms-excel.sheet.binary.macroEnabled.12": BuiltinFormat("xlsb", "office.sheets.xlsb", "1"),
    ZIP: BuiltinFormat("archive", "archive.zip", "2"),
    "application/x-tar": BuiltinFormat("archive", "archive.streams", "1"),
    "application/gzip": BuiltinFormat("archive", "archive.streams", "1", rb"\x1f\x8b\x08"),
    "application/x-bzip2": BuiltinFormat("archive", "archive.streams", "1", rb"BZh[1-9](?:1AY&SY|\x17rE8P\x90)"),
    "application/x-xz": BuiltinFormat("archive", "archive.streams", "1", rb"\xfd7zXZ\0"),
    "application/x-7z-compressed": BuiltinFormat("archive", "archive.seven_zip", "1", rb"7z\xbc\xaf\x27\x1c"),
    "application/pkcs7-mime": BuiltinFormat("archive", "archive.signed", "1", _CMS, takes_from=("text/plain",)),
    "application/mbox": BuiltinFormat("mbox", "mail.mbox", "1"),
    "message/rfc822": BuiltinFormat("mail", "mail.eml", "4"),
    "application/vnd.ms-outlook": BuiltinFormat("mail", "mail.msg", "4"),
    "message/x-tnef": BuiltinFormat("mail", "mail.tnef", "1", rb"\x78\x9f\x3e\x22"),
    **{f"image/{name}": _IMAGE for name in _IMAGE_TYPES},
}
"""By media type."""

_compile = cache(re.compile)
_HEAD = 1024
_PDF_AFTER_JUNK = re.compile(rb"%PDF-\d\.\d[^\r\n]*[\r\n]+(?:%[^\r\n]*[\r\n]+)*\s*\d+ \d+ obj")
_TEXT_BYTES = bytes([*b"\t\n\v\f\r\x1b", *range(0x20, 0x100)])
_WIDE_TEXT_MARKS = (b"\xff\xfe", b"\xfe\xff", b"\0\0\xfe\xff")


class Detected(NamedTuple):
    media_type: str
    encoding: str | None = None
    """That of a text file."""


def detect(data: bytes, encoding: str | None = None) -> Detected:
    """Finds a file's media type from its content alone. The type may be one that has no reader."""
    head = data[:_HEAD]
    if is_tar(head):  # It begins with a member's name and bytes, which look like a file of another format.
        return Detected("application/x-tar")
    for media_type, reader in READERS.items():
        if reader.signature and _compile(reader.signature).match(head):
            return Detected(media_type)
    if found := container_type(data):
        return Detected(found)
    if _PDF_AFTER_JUNK.search(head):
        return Detected("application/pdf")
    # Some signatures are two or three letters, with which a text may well begin: "BM", "ID3", "MZ".
    binary = head.translate(None, _TEXT_BYTES) and not head.startswith(_WIDE_TEXT_MARKS)
    if binary and (found := filetype.guess_mime(data)):
        return Detected(found)
    encoding = encoding or detect_encoding(data)
    return Detected(text_type(decode_file(data, encoding)), encoding) if encoding else Detected(UNKNOWN)


@cache
def _load(module: str) -> ModuleType:
    return import_module(f"{__package__}.{module}")
