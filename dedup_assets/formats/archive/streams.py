"""Tar, gzip, bzip2 and xz files. A compressed stream holds a tar archive, or else one file."""

import bz2
import gzip
import io
import lzma
import tarfile
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import IO, Any, cast

from dedup_assets.errors import UnreadableError
from dedup_assets.formats.archive.zip import STREAM_ERRORS
from dedup_assets.formats.base import ReadOptions
from dedup_assets.formats.members import Members, check_limits, damaged
from dedup_assets.formats.registry import detect
from dedup_assets.formats.sniffing import is_tar
from dedup_assets.records import Structure
from dedup_assets.settings import Limits

_OPENERS: dict[str, Callable[[IO[bytes]], Any]] = {
    "application/x-tar": lambda file: file,
    "application/gzip": gzip.open,
    "application/x-bzip2": bz2.open,
    "application/x-xz": lzma.open,
}
_TAR_ERRORS = (*STREAM_ERRORS, tarfile.TarError, ValueError, IndexError, OverflowError, RecursionError)
_CHUNK = 1 << 20
_MAX_HEADER = 1 << 20
"""With its long names and extended attributes. `tarfile` would read one of any declared size into memory."""
_MAX_PADDING = 16 << 20
_GZIP_HEADER, _GZIP_HAS_EXTRA, _GZIP_HAS_NAME = 10, 0x4, 0x8


def read(data: bytes, options: ReadOptions) -> Structure:
    media_type = detect(data).media_type
    members = Members(options.limits)
    try:
        with _OPENERS[media_type](io.BytesIO(data)) as stream:
            holds_tar = is_tar(stream.read(tarfile.BLOCKSIZE))
            stream.seek(0)
            if holds_tar:
                _unpack_tar(stream, members)
            elif media_type == "application/x-tar":
                raise UnreadableError("damaged", "The archive's first header is damaged.")
            else:
                content = _decompress(stream, options.limits)
                name = _gzip_name(data) if isinstance(stream, gzip.GzipFile) else ""
                members.add_file(name or "contents", lambda: content)
    except STREAM_ERRORS as error:
        raise UnreadableError("damaged", "The compressed file is cut off or damaged.") from error
    return members.as_archive(media_type)


def _decompress(stream: IO[bytes], limits: Limits) -> bytes:
    """Reads a stream to its end. No declared size can be trusted, so it is measured first: a bomb takes no memory."""
    size = 0
    while chunk := stream.read(_CHUNK):
        check_limits(1, size := size + len(chunk), limits)
    stream.seek(0)
    return stream.read(size)


def _gzip_name(data: bytes) -> str:
    """The original name, which RFC 1952 puts in the header and the `gzip` module passes over."""
    flags, start = data[3], _GZIP_HEADER
    if flags & _GZIP_HAS_EXTRA:
        start += 2 + int.from_bytes(data[start : start + 2], "little")
    name = data[start : data.find(b"\0", start)] if flags & _GZIP_HAS_NAME else b""
    try:
        return name.decode()
    except UnicodeDecodeError:
        return name.decode("latin-1")


def _unpack_tar(stream: IO[bytes], members: Members) -> None:
    """Adds a tar's members in one pass. A tar has no directory, so damage ends the reading; those before it stay."""
    source = _ForwardReader(stream)
    with suppress(*_TAR_ERRORS):
        with tarfile.open(fileobj=cast(IO[bytes], source), mode="r:", encoding="utf-8") as archive:
            _add_entries(archive, source, members)
        # `tarfile` ends without a word at a header that is cut off or corrupt.
        if source.last_read == bytes(tarfile.BLOCKSIZE):
            rest = stream.read(_MAX_PADDING)  # Reading to the end also verifies a compressed stream's checksum.
            if len(rest) < _MAX_PADDING and not rest.strip(b"\0"):
                return
    members.failures.append(UnreadableError("damaged", "The archive is cut off or damaged, so files may be missing."))


def _add_entries(archive: tarfile.TarFile, source: "_ForwardReader", members: Members) -> None:
    folders = size = 0
    for entry in archive:
        if entry.size < 0:
            raise tarfile.ReadError("a negative size")
        # Headers and skipped members have to be decompressed too.
        folders, size = folders + entry.isdir(), size + entry.size + source.header_excess()
        check_limits(folders, size, members.limits)
        source.allow(entry.size)
        name = entry.name.removeprefix("./")
        if entry.isreg() or entry.issym() or entry.islnk():
            members.add_file(name, partial(_content, archive, entry), is_link=not entry.isreg())
        elif not entry.isdir():
            members.add(name, skip=("not_a_file", "It is a pipe, a device or the like."))
        source.seek(max(archive.offset - 1, source.tell()))
        source.allow(0)


def _content(archive: tarfile.TarFile, entry: tarfile.TarInfo) -> bytes:
    try:
        return cast(IO[bytes], archive.extractfile(entry)).read()
    except _TAR_ERRORS as error:
        raise damaged(entry.name) from error


class _ForwardReader:
    """Gives `tarfile` no more than a header and the declared size, and never goes back, which would decompress anew."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._position = 0
        self.last_read = b""
        self.allow(0)

    def allow(self, size: int) -> None:
        self._start, self._end = self._position, self._position + size + _MAX_HEADER

    def header_excess(self) -> int:
        """The bytes read since `allow`, beyond what ordinary headers take."""
        return max(0, self._position - self._start - 8 * tarfile.BLOCKSIZE)

    def read(self, size: int) -> bytes:
        if not 0 <= size <= self._end - self._position:
            raise tarfile.ReadError("a header is too long")
        self.last_read = self._stream.read(size)
        self._position += len(self.last_read)
        return self.last_read

    def seek(self, position: int) -> None:
        if position < self._position:
            raise tarfile.ReadError("a header points backwards")
        while position > self._position and self.read(min(position - self._position, _CHUNK)):
            pass

    def tell(self) -> int:
        return self._position

    def seekable(self) -> bool:
        return True
