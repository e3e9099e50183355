"""Tells apart the formats that share a wrapper: ZIP, OLE and lines of headers."""

import io
import re
import zipfile

from dedup_assets.errors import UnreadableError
from dedup_assets.formats.archive.zip import ZIP_ERRORS, declared_count, lacks_own_directory, unpack
from dedup_assets.formats.decoding import decode

ZIP = "application/zip"

_HEADER = rb"[!-9;-~]{1,76}:"
MBOX_SEPARATOR = re.compile(rb"^From (?:[^\n]{0,300}\d:\d\d[^\n]{0,60}|\S{0,300} ?\r?)\n(?=" + _HEADER + rb")", re.M)

_HEAD = 256 * 1024
_MAX_PARTS = 100_000
_MAX_INDEX_SIZE = 20_000_000
_OFFICE = "application/vnd.openxmlformats-officedocument."
_MAIN_PARTS = {
    _OFFICE + "wordprocessingml.document": rb"(?:wordprocessingml|ms-word)\.[\w.]{1,40}\.main\+xml",
    _OFFICE + "presentationml.presentation": rb"(?:presentationml|ms-powerpoint)\.[\w.]{1,40}\.main\+xml",
    _OFFICE + "spreadsheetml.sheet": rb"(?:spreadsheetml|ms-excel)\.[\w.]{1,40}\.main\+xml",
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
_HEADER_LINES = re.compile(rb"(?:" + _HEADER + rb"[^\n]*+(?:\n[ \t]++[^\s][^\n]*+)*+(?:\n|\Z)(?:[ \t]++\r?\n)?)++")
_MAIL_HEADER = re.compile(rb"^(from|to|cc|subject|date|received|message-id|mime-version|content-type):", re.I | re.M)
_SENT = re.compile(rb"^(?:(?:from|to):[^\n@]*+@|received:|message-id:|mime-version:)", re.I | re.M)


def media_type_of(data: bytes) -> str | None:
    """None for what is no container. Raises UnreadableError for an Office file that needs a password."""
    if data.startswith((b"PK\x03\x04", b"PK\x05\x06")):
        return _zip_type(data)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        return _ole_type(data)
    if MBOX_SEPARATOR.match(data):
        return "application/mbox"
    return "message/rfc822" if _is_mail(as_8_bit(data)[:_HEAD]) else None


def as_8_bit(mail: bytes) -> bytes:
    """A mail begins with a header's name, so its first bytes show whether an editor has saved it as UTF-16."""
    if mail.startswith((b"\xff\xfe", b"\xfe\xff")) or 0 in mail[:2]:
        mail = decode(mail).encode()
    if b"\n" not in mail[:_HEAD]:  # the line ends of the classic Mac OS
        mail = mail.replace(b"\r", b"\n")
    return mail.removeprefix(b"\xef\xbb\xbf").lstrip()


def _is_mail(head: bytes) -> bool:
    """A memo begins with From and To as well, but has no addresses there."""
    headers = _HEADER_LINES.match(head)
    if not headers:
        return False
    return len({name.lower() for name in _MAIL_HEADER.findall(headers[0])}) >= 2 and bool(_SENT.search(headers[0]))


def _zip_type(data: bytes) -> str:
    """A damaged or huge ZIP counts as an archive, whose reader says what is wrong with it."""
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
    from olefile import OleFileIO

    try:
        file = OleFileIO(io.BytesIO(data))
    except (OSError, ValueError) as error:
        raise UnreadableError("damaged", "The Office or Outlook file is cut off or damaged.") from error
    if file.exists("EncryptedPackage"):
        raise UnreadableError("locked", "The Office file needs a password.")
    return next((_OLE_STREAMS[name] for name in _OLE_STREAMS if file.exists(name)), "application/x-ole-storage")
