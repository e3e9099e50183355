"""Stored files: each owner's bytes under their SHA-256, in the home or in an object store."""

import fcntl
import hashlib
import io
import os
import secrets
import shutil
from collections.abc import Hashable, Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import SpooledTemporaryFile, TemporaryFile
from typing import IO, Any, NamedTuple, Protocol

from msgspec import Struct

from dedup_assets.errors import DedupError, UsageError
from dedup_assets.ids import digest
from dedup_assets.store.blobs import unpack_bytes

FOLDER = "files"

_IN_MEMORY = 4 << 20
_UNFINISHED = "unfinished"


class Storage(Hashable, Protocol):
    """A tree of files that appear whole or not at all."""

    def open(self, path: str) -> IO[bytes]: ...

    def create(self, path: str) -> Any:
        """A context manager for a binary file, which takes its place at the end unless there is an error."""

    def size(self, path: str) -> int | None: ...

    def find(self, folder: str) -> list[str]: ...

    def remove(self, path: str) -> None: ...

    def sweep(self) -> None:
        """Removes what killed writers have left, unless some writer is at work."""


class LocalStorage(Struct, frozen=True):
    root: str

    def open(self, path: str) -> IO[bytes]:
        return Path(self.root, path).open("rb")

    @contextmanager
    def create(self, path: str) -> Iterator[IO[bytes]]:
        target, unfinished = Path(self.root, path), Path(self.root, _UNFINISHED)
        for folder in (unfinished, target.parent):
            folder.mkdir(parents=True, exist_ok=True)
        # Not `tempfile`, whose files other users cannot read, whatever the umask.
        draft = unfinished / secrets.token_hex(12)
        with _locked(unfinished, fcntl.LOCK_SH), draft.open("xb") as file:
            try:
                yield file
                file.flush()
                # The ledger is about to say that we hold these bytes, and the feed may not keep them.
                os.fsync(file.fileno())
                draft.replace(target)
            except BaseException:
                draft.unlink(missing_ok=True)
                raise

    def size(self, path: str) -> int | None:
        with suppress(FileNotFoundError):
            return Path(self.root, path).stat().st_size
        return None

    def find(self, folder: str) -> list[str]:
        found = Path(self.root, folder).rglob("*")
        return sorted(path.relative_to(self.root).as_posix() for path in found if path.is_file())

    def remove(self, path: str) -> None:
        Path(self.root, path).unlink(missing_ok=True)

    def sweep(self) -> None:
        unfinished = Path(self.root, _UNFINISHED)
        with suppress(OSError), _locked(unfinished, fcntl.LOCK_EX | fcntl.LOCK_NB):
            for path in unfinished.iterdir():
                path.unlink()


@contextmanager
def _locked(folder: Path, how: int) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        fcntl.flock(descriptor, how)
        yield
        fcntl.flock(descriptor, fcntl.LOCK_UN)
    finally:
        os.close(descriptor)


class ObjectStorage(Struct, frozen=True):
    url: str

    def open(self, path: str) -> IO[bytes]:
        """Reads it whole, in one request."""
        with self._at(path) as (system, name):
            return io.BytesIO(system.cat_file(name))

    @contextmanager
    def create(self, path: str) -> Iterator[IO[bytes]]:
        # It has no name, so a kill leaves nothing behind.
        with TemporaryFile() as file:
            yield file
            file.seek(0)
            with self._at(path, may_be_missing=False) as (system, name):
                system.put_file(f"/dev/fd/{file.fileno()}", name)

    def size(self, path: str) -> int | None:
        with suppress(FileNotFoundError), self._at(path) as (system, name):
            return system.size(name)
        return None

    def find(self, folder: str) -> list[str]:
        with self._at(folder) as (system, name):
            return sorted(folder + found.removeprefix(name) for found in system.find(name))

    def remove(self, path: str) -> None:
        with suppress(FileNotFoundError), self._at(path) as (system, name):
            system.rm_file(name)

    def sweep(self) -> None:
        """An upload that is cut short leaves no object."""

    @contextmanager
    def _at(self, path: str, *, may_be_missing: bool = True) -> Iterator[tuple[Any, str]]:
        """fsspec keeps one file system for each process and thread, so a forked worker gets its own."""
        import fsspec

        try:
            system, root = fsspec.url_to_fs(self.url, use_listings_cache=False)
        except (ImportError, ValueError) as error:
            raise UsageError(f"storage_url: {error} (for S3: pip install 'dedup-assets[s3]')") from error
        try:
            yield system, f"{root.rstrip('/')}/{path}"
        except Exception as error:  # each store's client has errors of its own
            if isinstance(error, MemoryError) or (may_be_missing and isinstance(error, FileNotFoundError)):
                raise
            raise DedupError(f"storage_url cannot be used: {' '.join(str(error).split())}") from error


def open_storage(home: Path, url: str | None) -> Storage:
    """`url` may also be the path of a folder, such as a volume that several machines mount."""
    if url and "://" in url and not url.startswith("file://"):
        return ObjectStorage(url)
    return LocalStorage(str(Path(url.removeprefix("file://") if url else home).absolute()))


class Stored(NamedTuple):
    owner: str
    sha256: bytes
    size: int


class FileStore(Struct, frozen=True):
    storage: Storage

    @staticmethod
    def folder(owner: str) -> str:
        return f"{FOLDER}/{digest(owner)}"

    def path(self, owner: str, sha256: bytes) -> str:
        name = sha256.hex()
        return f"{self.folder(owner)}/{name[:2]}/{name}"

    def put(self, owner: str, chunks: Iterable[bytes]) -> Stored:
        """Hashes the bytes as they pass, and stores them unless the owner has them already."""
        sha256 = hashlib.sha256()
        with SpooledTemporaryFile(_IN_MEMORY) as spool:
            for chunk in chunks:
                sha256.update(chunk)
                spool.write(chunk)
            stored = Stored(owner, sha256.digest(), spool.tell())
            path = self.path(owner, stored.sha256)
            if self.storage.size(path) != stored.size:
                spool.seek(0)
                with self.storage.create(path) as file:
                    shutil.copyfileobj(spool, file, _IN_MEMORY)
        return stored

    def read(self, owner: str, sha256: bytes, inline: bytes | None = None) -> bytes:
        """`inline` is the content's row of `inline_bytes`, if it has one."""
        if inline is not None:
            return unpack_bytes(inline)
        with self.storage.open(self.path(owner, sha256)) as file:
            return file.read()
