"""ZIP archives."""

import io
import lzma
import shutil
import stat
import struct
import zipfile
import zlib
from contextlib import suppress
from functools import partial

from dedup_assets.errors import UnreadableError
from dedup_assets.formats.base import ReadOptions
from dedup_assets.formats.members import Members, check_limits, damaged, locked, unsupported
from dedup_assets.records import Structure
from dedup_assets.settings import Limits

STREAM_ERRORS = (EOFError, OSError, zlib.error, lzma.LZMAError)
ZIP_ERRORS = (*STREAM_ERRORS, zipfile.BadZipFile, OverflowError, RuntimeError, ValueError)
_ENCRYPTED, _UTF8_NAME = 0x1, 0x800
_SEE_ZIP64 = 0xFFFF_FFFF
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2, zipfile.ZIP_LZMA)


def read(data: bytes, options: ReadOptions) -> Structure:
    archive = open_zip(data, options.limits)
    members = Members(options.limits)
    for entry in archive.infolist():
        name = _name_of(entry)
        if entry.file_size or not name.endswith("/"):
            is_link = stat.S_ISLNK(entry.external_attr >> 16)
            members.add_file(name, partial(unpack, archive, entry, options.passwords), is_link=is_link)
    if lacks_own_directory(data):
        members.failures.append(UnreadableError("damaged", "The archive is cut off, so files may be missing."))
    return members.as_archive("application/zip")


def lacks_own_directory(data: bytes) -> bool:
    """Whether the directory is not where the end record says.

    In an archive that is cut off, `zipfile` may find the end record of a ZIP or Office file that lies inside it.
    """
    end = data.rfind(b"PK\x05\x06", 0, -18)
    size, start = struct.unpack_from("<II", data, end + 12) if end >= 0 else (0, 0)
    return size > 0 and start != _SEE_ZIP64 and not data.startswith(b"PK\x01\x02", start)


def open_zip(data: bytes, limits: Limits) -> zipfile.ZipFile:
    """Opens a ZIP whose declared sizes are within the limits. `unpack` holds each member to its declared size."""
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
        raise locked(entry.filename)
    if entry.compress_type not in _METHODS:
        raise unsupported(entry.filename)
    try:
        return _content(archive, entry, None)
    except ZIP_ERRORS as error:
        raise damaged(entry.filename) from error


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
    """The number of members in the ZIP64 end record, if any. Merely listing millions of them takes minutes."""
    start = data.rfind(b"PK\x06\x06", -200)
    return int.from_bytes(data[start + 32 : start + 40], "little") if start >= 0 else 0


def _name_of(entry: zipfile.ZipInfo) -> str:
    name = entry.filename.replace("\\", "/")
    if not entry.flag_bits & _UTF8_NAME:
        with suppress(UnicodeError):  # macOS writes UTF-8 without saying so
            return name.encode("cp437").decode()
    return name
