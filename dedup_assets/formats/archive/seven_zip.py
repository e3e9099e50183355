"""7z archives. Members are compressed in *blocks*, and one is read only by reading those before it in its block."""

import io
import zlib
from collections import defaultdict, deque
from contextlib import suppress
from functools import partial

from py7zr import FileInfo, SevenZipFile
from py7zr.exceptions import PasswordRequired, UnsupportedCompressionMethodError
from py7zr.io import Py7zBytesIO, Py7zIO, WriterFactory

from dedup_assets.errors import UnreadableError
from dedup_assets.formats.base import ReadOptions
from dedup_assets.formats.members import Members, check_limits, damaged, locked, unsupported
from dedup_assets.records import Structure

_MAX_BAD_BLOCKS = 10
"""Each costs another pass over the directory. After so many, the remaining members count as unreadable too."""


def read(data: bytes, options: ReadOptions) -> Structure:
    entries, passwords = _directory(data, options.passwords)
    files = [entry for entry in entries if not entry.is_directory]
    check_limits(len(files), sum(entry.uncompressed for entry in files), options.limits)
    extraction = _Extraction(data, files, encrypted=None not in passwords)
    for password in passwords or [None]:
        extraction.extract(password)
    members = Members(options.limits)
    for position, entry in enumerate(files):
        members.add_file(entry.filename, partial(extraction.content, position), is_link=entry.is_symlink)
    return members.as_archive("application/x-7z-compressed")


def _directory(data: bytes, passwords: tuple[str, ...]) -> tuple[list[FileInfo], list[str | None]]:
    """The entries, and the passwords to try on them: only None if the archive needs none."""
    try:
        with SevenZipFile(io.BytesIO(data)) as archive:
            return archive.list(), [*passwords] if archive.needs_password() else [None]
    except PasswordRequired:
        pass
    except MemoryError:
        raise
    except Exception as error:  # py7zr lets the errors of its parsers and codecs through
        raise UnreadableError("damaged", "The 7z directory is cut off or damaged.") from error
    for password in passwords:
        with suppress(Exception), SevenZipFile(io.BytesIO(data), password=password) as archive:
            if entries := archive.list():
                return entries, [password]
    raise UnreadableError("locked", "The archive needs a password.")


class _Outputs(WriterFactory):
    """Takes what py7zr extracts into memory, in order."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self.files: deque[Py7zBytesIO] = deque()

    def create(self, filename: str) -> Py7zIO:
        self.files.append(Py7zBytesIO(filename, self._limit))
        return self.files[-1]


class _Extraction:
    """The contents of an archive's files by position, gathered over several attempts."""

    def __init__(self, data: bytes, files: list[FileInfo], *, encrypted: bool) -> None:
        self._data, self._files, self._encrypted = data, files, encrypted
        self._contents = {position: b"" for position, entry in enumerate(files) if not entry.uncompressed}
        self._unsupported: set[int] = set()

    def content(self, position: int) -> bytes:
        name = self._files[position].filename
        if position in self._contents:
            return self._contents[position]
        if _leads_outside(name):
            raise UnreadableError("damaged", f"The name {name!r} leads out of the archive.")
        raise unsupported(name) if position in self._unsupported else locked(name) if self._encrypted else damaged(name)

    def extract(self, password: str | None) -> None:
        """Extracts what is still missing. py7zr stops at the first error, so it is restarted after each bad block."""
        wanted = [position for position, entry in enumerate(self._files) if not _leads_outside(entry.filename)]
        wanted = [position for position in wanted if position not in self._contents]
        for _ in range(_MAX_BAD_BLOCKS):
            error = self._attempt(wanted, password) if wanted else None
            if not (unread := [position for position in wanted if position not in self._contents]):
                return
            # Only the first file of a block has a compressed size.
            later = range(unread[0] + 1, len(self._files))
            next_block = next((position for position in later if self._files[position].compressed), len(self._files))
            if isinstance(error, UnsupportedCompressionMethodError):
                self._unsupported.update(range(unread[0], next_block))
            wanted = [position for position in unread if position >= next_block]

    def _attempt(self, wanted: list[int], password: str | None) -> Exception | None:
        outputs, failure = _Outputs(max(entry.uncompressed for entry in self._files)), None
        try:
            with SevenZipFile(io.BytesIO(self._data), password=password) as archive:
                archive.extract(targets={self._files[position].filename for position in wanted}, factory=outputs)
        except MemoryError:
            raise
        except Exception as error:  # as above, and a wrong password looks like any damage
            failure = error
        self._assign(outputs, wanted, complete=failure is None)
        return failure

    def _assign(self, outputs: _Outputs, wanted: list[int], *, complete: bool) -> None:
        """Matches outputs to entries by size and checksum, which also shows them to be whole. py7zr rewrites names."""
        expected: dict[tuple[int, int | None], deque[int]] = defaultdict(deque)
        for position in wanted:
            expected[self._files[position].uncompressed, self._files[position].crc32].append(position)
        while outputs.files:
            file = outputs.files.popleft()
            file.seek(0)
            content = file.read()
            positions = expected.get((len(content), zlib.crc32(content)))
            if not positions and complete and not self._encrypted:
                positions = expected.get((len(content), None))
            if positions:
                self._contents[positions.popleft()] = content


def _leads_outside(name: str) -> bool:
    """Whether a name leads out of the archive. py7zr extracts nothing at all if it is asked for such a member."""
    return ".." in name.split("/")
