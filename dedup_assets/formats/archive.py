"""ZIP archives. Nothing is written to disk, so a member's name is only ever a label."""

import io
import lzma
import re
import shutil
import stat
import zipfile
import zlib
from contextlib import suppress

from dedup_assets.errors import UnreadableError
from dedup_assets.formats.base import ReadOptions
from dedup_assets.formats.members import Members, check_limits
from dedup_assets.records import Structure
from dedup_assets.settings import Limits

ZIP_ERRORS = (
    zipfile.BadZipFile,
    zlib.error,
    lzma.LZMAError,
    EOFError,
    OSError,
    OverflowError,
    RuntimeError,
    ValueError,
)
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)
_SYSTEM_FILE = re.compile(r"(?:^|/)(?:__MACOSX/|(?:\._[^/]*|~\$[^/]*|\.DS_Store|Thumbs\.db|desktop\.ini)$)", re.I)


def read(data: bytes, options: ReadOptions) -> Structure:
    """An archive with a member that cannot be read is a flagged document itself, so that the member is not missed."""
    archive = open_zip(data, options.limits)
    members = Members(options.limits)
    failures = []
    for entry in archive.infolist():
        name = _name_of(entry)
        if name.endswith("/") and not entry.file_size:
            continue
        if _SYSTEM_FILE.search(name):
            members.add(name, skip=("system_file", "The operating system or an editor left it in the archive."))
        elif stat.S_ISLNK(entry.external_attr >> 16):
            members.add(name, skip=("link", "It is a symbolic link, which is not followed."))
        else:
            try:
                content = unpack(archive, entry, options.passwords)
            except UnreadableError as error:
                failures.append(error)
                members.add(name, skip=(error.cause, str(error)))
            else:
                members.add(name, content)
    if not members.found:
        raise UnreadableError("empty", "The archive holds no files.")
    structure = Structure(media_type="application/zip", members=members.found, container=not failures)
    if failures:
        structure.flags = ["unreadable", *sorted({error.cause for error in failures})]
        structure.problem = f"{len(failures)} of the archive's {len(members.found)} files cannot be read. {failures[0]}"
        structure.partial = True
    return structure


def open_zip(data: bytes, limits: Limits) -> zipfile.ZipFile:
    """Checks the declared sizes against the limits; `unpack` then holds each member to its declared size."""
    check_limits(declared_count(data), 0, limits)
    try:
        archive = zipfile.ZipFile(io.BytesIO(data))
    except ZIP_ERRORS as error:
        raise UnreadableError("damaged", "The ZIP directory is cut off or damaged.") from error
    files = [entry for entry in archive.infolist() if entry.file_size or not entry.filename.endswith("/")]
    check_limits(len(files), sum(entry.file_size for entry in files), limits)
    return archive


def unpack(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, passwords: tuple[str, ...] = ()) -> bytes:
    if entry.flag_bits & _ENCRYPTED:
        for password in passwords:
            with suppress(*ZIP_ERRORS):
                return _content(archive, entry, password.encode())
        raise UnreadableError("locked", f"{entry.filename!r} needs a password.")
    if entry.compress_type not in _METHODS:
        raise UnreadableError("unknown_format", f"{entry.filename!r} is compressed by an unsupported method.")
    try:
        return _content(archive, entry, None)
    except ZIP_ERRORS as error:
        raise UnreadableError("damaged", f"{entry.filename!r} is cut off or damaged.") from error


def _content(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, password: bytes | None) -> bytes:
    # zipfile stops at the declared size, but only after a step. A step of bzip2 or LZMA is bounded by its input
    # alone, and 40 bytes of that can hold 45 MB.
    step = 64 if entry.compress_type in (zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA) else 1 << 20
    content = io.BytesIO()
    with archive.open(entry, pwd=password) as file:
        file.MIN_READ_SIZE = step  # type: ignore[attr-defined]
        shutil.copyfileobj(file, content, step)
    return content.getvalue()


def declared_count(data: bytes) -> int:
    """From the ZIP64 end record, because merely listing millions of members takes minutes."""
    start = data.rfind(b"PK\x06\x06", -200)
    return int.from_bytes(data[start + 32 : start + 40], "little") if start >= 0 else 0


def _name_of(entry: zipfile.ZipInfo) -> str:
    name = entry.filename.replace("\\", "/")
    if not entry.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):  # macOS writes UTF-8 without saying so
            return name.encode("cp437").decode()
    return name
