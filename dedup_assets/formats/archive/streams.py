"""Tar, gzip, bzip2 and xz files. A compressed stream holds a tar archive, or else one file."""

import bz2
import gzip
import io
import lzma
import tarfile
from collections.abc import Callable
from typing import IO, Any

from dedup_assets.errors import UnreadableError
from dedup_assets.formats.archive.signatures import BZIP2, GZIP, TAR, XZ, archive_type, is_tar
from dedup_assets.formats.archive.tar import STREAM_ERRORS, unpack_tar
from dedup_assets.formats.base import ReadOptions
from dedup_assets.formats.members import ArchiveMembers, check_limits
from dedup_assets.records import Structure
from dedup_assets.settings import Limits

_OPENERS: dict[str, Callable[[IO[bytes]], Any]] = {
    TAR: lambda file: file,
    GZIP: gzip.open,
    BZIP2: bz2.open,
    XZ: lzma.open,
}
_CHUNK = 1 << 20
_GZIP_HEADER, _GZIP_HAS_EXTRA, _GZIP_HAS_NAME = 10, 0x4, 0x8
_NAMELESS = "contents"


def read(data: bytes, options: ReadOptions) -> Structure:
    media_type = archive_type(data)
    if media_type is None:
        raise UnreadableError("damaged", "The archive's first header is damaged.")
    members = ArchiveMembers(options.limits)
    try:
        with _OPENERS[media_type](io.BytesIO(data)) as stream:
            holds_tar = is_tar(stream.read(tarfile.BLOCKSIZE))
            stream.seek(0)
            if holds_tar:
                unpack_tar(stream, members)
            else:
                content = _whole(stream, options.limits)
                name = _gzip_name(data) if media_type == GZIP else ""
                members.add_file(name or _NAMELESS, lambda: content)
    except STREAM_ERRORS as error:
        raise UnreadableError("damaged", "The compressed file is cut off or damaged.") from error
    return members.structure(media_type)


def _whole(stream: IO[bytes], limits: Limits) -> bytes:
    """No size is declared that could be trusted, so it is measured first, and a bomb takes no memory."""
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
