"""Stored files: each owner's bytes under their SHA-256, in the home or in an object store."""

import hashlib
import os
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import NamedTemporaryFile, SpooledTemporaryFile
from typing import IO, Any, NamedTuple, Protocol

from msgspec import Struct

from dedup_assets.errors import UsageError
from dedup_assets.ids import digest
from dedup_assets.store.blobs import unpack_bytes

_IN_MEMORY = 4 << 20


class Storage(Protocol):
    """A tree of files that appear whole or not at all."""

    def open(self, path: str) -> IO[bytes]: ...

    def create(self, path: str) -> Any:
        """A context manager for a binary file, which takes its place at the end unless there is an error."""

    def size(self, path: str) -> int | None: ...

    def find(self, folder: str) -> list[str]: ...

    def remove(self, path: str) -> None: ...


class LocalStorage(Struct, frozen=True):
    root: str

    def open(self, path: str) -> IO[bytes]:
        return Path(self.root, path).open("rb")

    @contextmanager
    def create(self, path: str) -> Iterator[IO[bytes]]:
        target, unfinished = Path(self.root, path), Path(self.root, "unfinished")
        for folder in (unfinished, target.parent):
            folder.mkdir(parents=True, exist_ok=True)
        with NamedTemporaryFile(dir=unfinished, delete=False) as file:
            try:
                yield file
                file.flush()
                # The ledger is about to say that we hold these bytes, and the feed may not keep them.
                os.fsync(file.fileno())
                Path(file.name).replace(target)
            except BaseException:
                Path(file.name).unlink(missing_ok=True)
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


class ObjectStorage(Struct, frozen=True):
    url: str

    def open(self, path: str) -> IO[bytes]:
        system, root = self._system()
        return system.open(f"{root}/{path}", "rb")

    @contextmanager
    def create(self, path: str) -> Iterator[IO[bytes]]:
        system, root = self._system()
        with NamedTemporaryFile() as file:
            yield file
            file.flush()
            system.put_file(file.name, f"{root}/{path}")

    def size(self, path: str) -> int | None:
        system, root = self._system()
        with suppress(FileNotFoundError):
            return system.size(f"{root}/{path}")
        return None

    def find(self, folder: str) -> list[str]:
        system, root = self._system()
        return sorted(name.removeprefix(f"{root}/") for name in system.find(f"{root}/{folder}"))

    def remove(self, path: str) -> None:
        system, root = self._system()
        with suppress(FileNotFoundError):
            system.rm_file(f"{root}/{path}")

    def _system(self) -> tuple[Any, str]:
        import fsspec

        try:
            system, root = fsspec.url_to_fs(self.url, use_listings_cache=False)
        except (ImportError, ValueError) as error:
            raise UsageError(f"storage_url: {error} (for S3: pip install 'dedup-assets[s3]')") from error
        return system, root.rstrip("/")


class Stored(NamedTuple):
    owner: str
    sha256: bytes
    size: int


class FileStore(Struct, frozen=True):
    storage: Storage

    @staticmethod
    def folder(owner: str) -> str:
        return f"files/{digest(owner)}"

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
