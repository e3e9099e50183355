"""Stored files: each owner's bytes under their SHA-256, in the home or in an object store."""

import hashlib
import io
import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import SpooledTemporaryFile, TemporaryFile
from typing import IO, Any, NamedTuple

from filelock import FileLock
from msgspec import Struct

from dedup_assets.errors import DedupError, UsageError
from dedup_assets.ids import digest
from dedup_assets.store.blobs import unpack_bytes

FOLDER = "files"

_IN_MEMORY = 4 << 20
_ONE_REQUEST = 32 << 20
_UNFINISHED = "unfinished"
_TOKEN = "storage-token"


class LocalStorage(Struct, frozen=True):
    """A folder of files that appear whole or not at all."""

    root: str

    def open(self, path: str) -> IO[bytes]:
        return Path(self.root, path).open("rb")

    @contextmanager
    def create(self, path: str) -> Iterator[IO[bytes]]:
        """Opens a new file, which takes its place at the end unless there is an error."""
        target = Path(self.root, path)
        target.parent.mkdir(parents=True, exist_ok=True)
        # Not `tempfile`, whose files other users cannot read, whatever the umask.
        with self._draft(secrets.token_hex(12), wait=True) as draft:
            with draft.open("xb") as file:
                yield file
                file.flush()
                # The ledger is about to say that we hold these bytes, and the feed may not keep them.
                os.fsync(file.fileno())
            draft.replace(target)

    def size(self, path: str) -> int | None:
        with suppress(FileNotFoundError):
            return Path(self.root, path).stat().st_size
        return None

    def find(self, folder: str) -> list[str]:
        found = Path(self.root, folder).rglob("*")
        return sorted(path.relative_to(self.root).as_posix() for path in found if path.is_file())

    def remove(self, path: str) -> None:
        Path(self.root, path).unlink(missing_ok=True)

    def remove_unfinished(self) -> None:
        """Removes the unfinished files of writers that were killed."""
        for path in Path(self.root, _UNFINISHED).glob("*"):
            with suppress(OSError), self._draft(path.stem, wait=False):
                pass

    @contextmanager
    def _draft(self, name: str, *, wait: bool) -> Iterator[Path]:
        """Locks the path of an unfinished file, and at the end removes the file if it is still there."""
        draft, lock = Path(self.root, _UNFINISHED, name), Path(self.root, _UNFINISHED, f"{name}.lock")
        with FileLock(lock, blocking=wait, thread_local=False, fallback_to_soft=False):
            try:
                yield draft
            finally:
                draft.unlink(missing_ok=True)
                with suppress(OSError):  # Windows refuses while it is held
                    lock.unlink()


class ObjectStorage(Struct, frozen=True):
    """The same in an object store, through fsspec."""

    url: str

    def open(self, path: str) -> IO[bytes]:
        """Reads the object whole, in one request."""
        with self._at(path) as (system, name):
            return io.BytesIO(system.cat_file(name))

    @contextmanager
    def create(self, path: str) -> Iterator[IO[bytes]]:
        # A TemporaryFile has no name, so a kill leaves nothing behind.
        with TemporaryFile() as file:
            yield file
            small = file.tell() <= _ONE_REQUEST
            file.seek(0)
            with self._at(path, may_be_missing=False) as (system, name):
                if small:
                    system.pipe_file(name, file.read())
                else:
                    with system.open(name, "wb", autocommit=False) as upload:
                        shutil.copyfileobj(file, upload, _IN_MEMORY)
                    upload.commit()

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

    def remove_unfinished(self) -> None:
        """An upload that is cut short leaves no object."""

    @contextmanager
    def _at(self, path: str, *, may_be_missing: bool = True) -> Iterator[tuple[Any, str]]:
        """Yields the file system and the full name of a path. fsspec gives a forked worker one of its own."""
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


Storage = LocalStorage | ObjectStorage


def open_storage(home: Path, url: str | None) -> Storage:
    """Opens `storage_url`, else the home. The URL may be a folder, such as a volume that several machines mount."""
    if url and "://" in url and not url.startswith("file://"):
        # These need folders made first, and show half of a file whose upload was cut short.
        if (scheme := url.partition("://")[0].rpartition("::")[2].lower()) in ("sftp", "ssh", "ftp"):
            raise UsageError(f"storage_url cannot be {scheme}://: give an object store, or a mounted folder's path")
        return ObjectStorage(url)
    return LocalStorage(str(Path(url.removeprefix("file://") if url else home).absolute()))


def stored_token(storage: Storage) -> bytes:
    """Returns the random bytes by which a storage is recognised, or none."""
    if storage.size(_TOKEN) is None:
        return b""
    with storage.open(_TOKEN) as file:
        return file.read()


def ensure_token(storage: Storage) -> bytes:
    if not (token := stored_token(storage)):
        with storage.create(_TOKEN) as file:
            file.write(token := secrets.token_hex(16).encode())
    return token


class StoredFile(NamedTuple):
    owner: str
    sha256: bytes
    size: int


class FileStore(Struct, frozen=True):
    """A content-addressed store with a folder for each owner."""

    storage: Storage

    @staticmethod
    def folder(owner: str) -> str:
        return f"{FOLDER}/{digest(owner)}"

    @classmethod
    def path(cls, owner: str, sha256: bytes) -> str:
        name = sha256.hex()
        return f"{cls.folder(owner)}/{name[:2]}/{name}"

    def put(self, owner: str, chunks: Iterable[bytes]) -> StoredFile:
        """Hashes the bytes as they pass, and stores them unless the owner has them already."""
        sha256 = hashlib.sha256()
        with SpooledTemporaryFile(_IN_MEMORY) as spool:
            for chunk in chunks:
                sha256.update(chunk)
                spool.write(chunk)
            stored = StoredFile(owner, sha256.digest(), spool.tell())
            path = self.path(owner, stored.sha256)
            if self.storage.size(path) != stored.size:
                spool.seek(0)
                with self.storage.create(path) as file:
                    shutil.copyfileobj(spool, file, _IN_MEMORY)
        return stored

    def read(self, owner: str, sha256: bytes, inline: bytes | None = None) -> bytes:
        """Returns a content's bytes. `inline` is its row of `inline_bytes`, if it has one."""
        if inline is not None:
            return unpack_bytes(inline)
        with self.storage.open(self.path(owner, sha256)) as file:
            return file.read()
