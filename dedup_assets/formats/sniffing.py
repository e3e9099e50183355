"""Tells apart the formats that no signature settles: those within ZIP or OLE, mail, and the kinds of text."""

import io
import re
import tarfile
import zipfile

from olefile import OleFileIO

from dedup_assets.errors import UnreadableError
from dedup_assets.formats.archive.zip import ZIP_ERRORS, declared_count, lacks_own_directory, unpack
from dedup_assets.formats.decoding import decode
from dedup_assets.formats.text import csv, markdown

ZIP = "application/zip"
OOXML = "application/vnd.openxmlformats-officedocument."

_HEADER = rb"[!-9;-~]{1,76}:"
MBOX_SEPARATOR = re.compile(rb"^From (?:[^\n]{0,300}\d:\d\d[^\n]{0,60}|\S{0,300} ?\r?)\n(?=" + _HEADER + rb")", re.M)

_HEAD = 256 * 1024
_MAX_PARTS = 100_000
_MAX_INDEX_SIZE = 20_000_000
_MAIN_PARTS = {
    OOXML + "wordprocessingml.document": rb"(?:wordprocessingml|ms-word)\.[\w.]{1,40}\.main\+xml",
    OOXML + "presentationml.presentation": rb"(?:presentationml|ms-powerpoint)\.[\w.]{1,40}\.main\+xml",
    OOXML + "spreadsheetml.sheet": rb"(?:spreadsheetml|ms-excel)\.[\w.]{1,40}\.main\+xml",
    "application/vnd.ms-excel.sheet.binary.macroEnabled.12": rb"ms-excel\.sheet\.binary\.macroEnabled\.main",
}
_PACKAGES = {
    "_rels/.rels": "application/vnd.openxmlformats-package",
    "androidmanifest.xml": "application/vnd.android.package-archive",
    "meta-inf/manifest.mf": "application/java-archive",
    "index/document.iwa": "application/vnd.apple.iwork",
    "doc.kml": "application/vnd.google-earth.kmz",
}
"""ZIPs that are one document or program, by a member that each of them has."""
_OLE_STREAMS = {
    "__properties_version1.0": "application/vnd.ms-outlook",
    "WordDocument": "application/msword",
    "Workbook": "application/vnd.ms-excel",
    "Book": "application/vnd.ms-excel",
    "PowerPoint Document": "application/vnd.ms-powerpoint",
}
_MAIL_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*" + _HEADER + rb"|(?:\xff\xfe|\xfe\xff)?\0?(?:[!-9;-~]\0){1,76}:")
"""The name of a header, in 8 bits or in UTF-16."""
_HEADER_LINES = re.compile(rb"(?:" + _HEADER + rb"[^\n]*+(?:\n[ \t]++[^\s][^\n]*+)*+(?:\n|\Z)(?:[ \t]++\r?\n)?)++")
_MAIL_HEADER = re.compile(rb"^(from|to|cc|subject|date|received|message-id|mime-version|content-type):", re.I | re.M)
_SENT = re.compile(rb"^(?:(?:from|to):[^\n@]*+@|received:|message-id:|mime-version:)", re.I | re.M)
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


def is_tar(head: bytes) -> bool:
    """Checks the first header's checksum, since the oldest kind of tar has no signature."""
    header = head[: tarfile.BLOCKSIZE]
    try:
        return 0 in header and bool(tarfile.TarInfo.frombuf(header, "utf-8", "surrogateescape"))
    except (tarfile.HeaderError, ValueError):
        return False


def container_type(data: bytes) -> str | None:
    """The media type of a ZIP, OLE or mail file, else None. Raises UnreadableError for a locked Office file."""
    if data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _zip_type(data)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        return _ole_type(data)
    if MBOX_SEPARATOR.match(data):
        return "application/mbox"
    return "message/rfc822" if _MAIL_START.match(data, 0, 1024) and _is_mail(as_8_bit(data)[:_HEAD]) else None


def as_8_bit(mail: bytes) -> bytes:
    """Converts a mail that an editor has saved as UTF-16, with a byte-order mark or with old Mac line ends."""
    if mail.startswith((b"\xff\xfe", b"\xfe\xff")) or 0 in mail[:2]:
        mail = decode(mail).encode()
    if b"\n" not in mail[:_HEAD]:  # the line ends of the classic Mac OS
        mail = mail.replace(b"\r", b"\n")
    return mail.removeprefix(b"\xef\xbb\xbf").lstrip()


def _is_mail(head: bytes) -> bool:
    """Looks for a mail's headers. A memo begins with From and To as well, but has no addresses there."""
    headers = _HEADER_LINES.match(head)
    lines = headers[0] if headers else b""
    return len({name.lower() for name in _MAIL_HEADER.findall(lines)}) >= 2 and bool(_SENT.search(lines))


def _zip_type(data: bytes) -> str:
    """The type of the document or program that a ZIP is. A damaged or huge one counts as an archive."""
    if declared_count(data) > _MAX_PARTS or lacks_own_directory(data):
        return ZIP
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except ZIP_ERRORS:
        return ZIP
    entries = {entry.filename.lower().replace("\\", "/"): entry for entry in archive.infolist()}

    def index(name: str) -> bytes:
        entry = entries.get(name)
        return unpack(archive, entry) if entry and entry.file_size <= _MAX_INDEX_SIZE else b""

    content_types = index("[content_types].xml")
    # The first, as a workbook that is embedded in a document may be listed too.
    found = [(match.start(), name) for name, main in _MAIN_PARTS.items() if (match := re.search(main, content_types))]
    if found:
        return min(found)[1]
    # OpenDocument and EPUB name their own type. So does ASiC, but that is an archive of signed files.
    stated = re.fullmatch(rb"application/(?!vnd\.etsi\.asic)[\w.+-]{1,100}", index("mimetype").strip())
    return stated[0].decode() if stated else next((_PACKAGES[name] for name in _PACKAGES if name in entries), ZIP)


def _ole_type(data: bytes) -> str:
    try:
        file = OleFileIO(io.BytesIO(data))
    except (OSError, ValueError) as error:
        raise UnreadableError("damaged", "The Office or Outlook file is cut off or damaged.") from error
    if file.exists("EncryptedPackage"):
        raise UnreadableError("locked", "The Office file needs a password.")
    return next((_OLE_STREAMS[name] for name in _OLE_STREAMS if file.exists(name)), "application/x-ole-storage")


def text_type(text: str) -> str:
    """The media type of a decoded file."""
    start = text[:16_384].lstrip()
    if start.startswith("<"):
        tag = _HTML_START.match(start)
        if tag and (tag["whole"] or (_MORE_HTML.search(text) and not _FOREIGN_TAG.search(text))):
            return "text/html"
        if _XML_START.match(start) and text.rstrip().endswith(">"):
            return "application/xml"
    if _JSON_START.match(start) and text.rstrip().endswith(("}", "]")):
        return "application/json"
    if "\x1b[" in text:  # a log, whose colour codes are full of semicolons
        return "text/plain"
    if csv.delimiter_of(text):
        return "text/csv"
    return "text/markdown" if markdown.recognises(text) else "text/plain"
