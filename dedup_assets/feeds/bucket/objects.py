"""Objects in a bucket, or in whatever else fsspec can reach."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import fsspec

from dedup_assets.errors import DedupError, FetchError, GoneError, RefusedError, UsageError
from dedup_assets.feeds.base import CHUNK_SIZE, Download
from dedup_assets.feeds.credentials import redact, redact_text, secret_from
from dedup_assets.feeds.locations import scheme_of
from dedup_assets.feeds.options import StorageOptions
from dedup_assets.settings import Settings

S3_SCHEMES = ("s3", "s3a")
_PACKAGES = dict.fromkeys(S3_SCHEMES, "'dedup-assets[s3]'") | {"gs": "gcsfs", "gcs": "gcsfs", "sftp": "paramiko"}
_PACKAGES |= dict.fromkeys(("az", "abfs", "abfss"), "adlfs")
_CONTENT_TAGS = ("ETag", "etag", "generation", "md5Hash")
_TIMES = ("mtime", "LastModified", "last_modified", "updated", "modify", "created")

ObjectInfo = dict[str, Any]
"""What fsspec says of an object. The keys differ from one store to the next."""


def filesystem_class(location: str) -> type[fsspec.AbstractFileSystem]:
    scheme = scheme_of(location)
    try:
        return fsspec.get_filesystem_class(scheme)
    except ImportError as error:
        fix = f"pip install {_PACKAGES[scheme]}" if scheme in _PACKAGES else str(error)
        raise UsageError(f"{scheme}:// needs a package that is not installed: {fix}") from error
    except ValueError as error:
        raise UsageError(f"{redact(location)}: {scheme}:// is no known kind of location") from error


class ObjectClient:
    """Reads objects with one feed's credentials. Threads may share it."""

    def __init__(self, options: StorageOptions, settings: Settings) -> None:
        secrets = {name: secret_from(variable, UsageError) for name, variable in options.storage_env.items()}
        self._arguments = options.storage | secrets
        self._fetching = settings.fetching

    def open(self, location: str) -> tuple[fsspec.AbstractFileSystem, str]:
        """Returns the file system, which fsspec keeps for the next call, and the path in it."""
        arguments: dict[str, Any] = {"use_listings_cache": False}
        if scheme_of(location) in S3_SCHEMES:
            seconds = self._fetching.timeout
            arguments["config_kwargs"] = {"connect_timeout": seconds, "read_timeout": seconds}
        kind = filesystem_class(location)
        # Not fsspec.url_to_fs, to which a key with `::` in it is a chain of file systems, local ones included.
        filesystem = kind(**arguments | kind._get_kwargs_from_urls(location) | self._arguments)
        return filesystem, kind._strip_protocol(location)

    def get(self, location: str, validator: str | None) -> Download | None:
        """Returns an object's bytes, or None if its stamp is still `validator`."""
        with failing_as(FetchError, location):
            filesystem, path = self.open(location)
            details = filesystem.info(path)
        if details["type"] == "directory":
            raise RefusedError("not_a_file", "It is a folder, not a file.")
        stamp = stamp_of_object(details)
        if stamp and stamp == validator:
            return None
        return Download(_read(filesystem, path, details, location), stamp)


def stamp_of_object(details: ObjectInfo) -> str | None:
    if tag := next((details[key] for key in _CONTENT_TAGS if details.get(key)), None):
        return str(tag).strip('"')
    changed = next((details[key] for key in _TIMES if details.get(key)), None)
    return changed and f"{details['size']}:{changed}"


@contextmanager
def failing_as(error_class: type[DedupError], location: str) -> Iterator[None]:
    """Turns any error into one of this class that names the location, and shows no credential."""
    try:
        yield
    except FileNotFoundError:
        missing = GoneError if error_class is FetchError else error_class
        raise missing(f"{redact(location)}: not found") from None
    except Exception as error:  # Each store's client has errors of its own, with no common base.
        cause = redact_text(" ".join(str(error).split())) or type(error).__name__
        raise error_class(f"{redact(location)}: {cause}") from None


def _read(filesystem: fsspec.AbstractFileSystem, path: str, details: ObjectInfo, location: str) -> Iterator[bytes]:
    size = 0
    with failing_as(FetchError, location), filesystem.open(path, "rb", cache_type="none") as file:
        while chunk := file.read(8 * CHUNK_SIZE):
            size += len(chunk)
            yield chunk
        # s3fs reads every range on the condition that the ETag is the one it opened. Others have to be asked again.
        after = file.details if scheme_of(location) in S3_SCHEMES else filesystem.info(path)
    if stamp_of_object(after) != stamp_of_object(details) or size < (details["size"] or 0):
        raise FetchError(f"{redact(location)}: it changed while it was being read")
