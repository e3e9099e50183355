"""Local files: their stamps, their names and their bytes."""

import os
import stat
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote_to_bytes

from dedup_assets.errors import FetchError, RefusedError
from dedup_assets.feeds.base import CHUNK_SIZE
from dedup_assets.feeds.locations import scheme_of

NOT_A_FILE = ("not_a_file", "It is a folder, pipe, socket or device, not a file.")
# Without O_NONBLOCK, opening a named pipe would wait for a writer. Without O_BINARY, Windows would change line ends.
_READ_FLAGS = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)


def stamp_of(status: os.stat_result) -> str:
    return f"{status.st_size}:{status.st_mtime_ns}:{status.st_ctime_ns}:{status.st_ino}"


def stat_or_none(path: str) -> os.stat_result | None:
    try:
        return os.stat(path)  # noqa: PTH116 - a Path for every row of a manifest would double the time
    except (OSError, ValueError):
        return None


def printable_path(path: str) -> str:
    """Returns the path with bytes that are not UTF-8 written as `\\xe9`. No two paths give the same result."""
    if "\\x" not in path and _is_unicode(path):
        return path
    return os.fsencode(path).replace(b"\\", b"\\\\").decode(errors="backslashreplace")


def location_of_path(path: str) -> str:
    """Returns an absolute path as it can be stored: itself, or a `file:` link if its bytes are not UTF-8."""
    return path if _is_unicode(path) else Path(path).as_uri()


def path_of_location(location: str) -> str:
    if scheme_of(location) != "file":
        return location
    return os.fsdecode(unquote_to_bytes(location[len("file://") :].removeprefix("localhost")))


def read_file(path: str) -> Iterator[bytes]:
    """Streams a regular file, and raises FetchError at the end if it changed meanwhile."""
    if "\0" in path:
        raise RefusedError(*NOT_A_FILE)
    try:
        descriptor = os.open(path, _READ_FLAGS)
        try:
            before = os.fstat(descriptor)
            if not stat.S_ISREG(before.st_mode):
                raise RefusedError(*NOT_A_FILE)
            while chunk := os.read(descriptor, min(CHUNK_SIZE, before.st_size + 4096)):
                yield chunk
            after = os.fstat(descriptor)
        finally:
            os.close(descriptor)
    except OSError as error:
        raise FetchError(f"{printable_path(path)}: {error.strerror}") from error
    if stamp_of(before) != stamp_of(after):
        raise FetchError(f"{printable_path(path)}: it changed while it was being read")


def _is_unicode(path: str) -> bool:
    return path.isascii() or not any("\ud800" <= character <= "\udfff" for character in path)
