"""A bucket, a prefix or a single object as a feed, in any store that fsspec can reach."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import fsspec

from dedup_assets.errors import DedupError, FeedError, FetchError, GoneError, RefusedError, UsageError
from dedup_assets.feeds.base import CHUNK_SIZE, Cursor, Download, Feed
from dedup_assets.feeds.credentials import redact, redact_text, secret_from_env
from dedup_assets.feeds.locations import scheme_of
from dedup_assets.feeds.options import StorageOptions, read_options
from dedup_assets.records import Item
from dedup_assets.settings import FeedSettings, Settings

PAGE_SIZE = 1000
_S3_SCHEMES = ("s3", "s3a")
_SSH_SCHEMES = ("sftp", "ssh")
_PACKAGES = dict.fromkeys(_S3_SCHEMES, "'dedup-assets[s3]'") | {"gs": "gcsfs", "gcs": "gcsfs"}
_PACKAGES |= dict.fromkeys(_SSH_SCHEMES, "'dedup-assets[sftp]'")
_PACKAGES |= dict.fromkeys(("az", "abfs", "abfss"), "adlfs")
_CONTENT_TAGS = ("ETag", "etag", "generation", "md5Hash")
_TIMES = ("mtime", "LastModified", "last_modified", "updated", "modify", "created")

ObjectInfo = dict[str, Any]
"""What fsspec says of an object. The keys differ from one store to the next."""


def filesystem_class(location: str) -> type[fsspec.AbstractFileSystem]:
    scheme = scheme_of(location)
    try:
        if scheme in _SSH_SCHEMES:
            from dedup_assets.feeds.sftp import SftpFileSystem

            return SftpFileSystem
        return fsspec.get_filesystem_class(scheme)
    except ImportError as error:
        fix = f"pip install {_PACKAGES[scheme]}" if scheme in _PACKAGES else str(error)
        raise UsageError(f"{scheme}:// needs a package that is not installed: {fix}") from error
    except ValueError as error:
        raise UsageError(f"{redact(location)}: {scheme}:// is no known kind of location") from error


class BucketFeed(Feed):
    def __init__(self, feed: FeedSettings, settings: Settings) -> None:
        kind = filesystem_class(feed.location)
        self._objects = ObjectClient(read_options(feed, StorageOptions), settings)
        self._location = feed.location.rstrip("/")
        self._public = redact(self._location)
        # What the pipeline writes must not come back in as deliveries.
        self._own_files = (f"{redact(settings.storage_url).rstrip('/')}/",) if settings.storage_url else ()
        # FTP and its like have one connection, which threads cannot share.
        self.concurrency = settings.fetching.connections_per_host if kind.async_impl else 1

    def items(self, cursor: Cursor) -> Iterator[Item]:
        with _failing_as(FeedError, self._location):
            filesystem, root = self._objects.open(self._location)
            list_objects = _s3_pages if scheme_of(self._location) in _S3_SCHEMES else _walk
            for details in list_objects(filesystem, root):
                name = details["name"].removeprefix(root).removeprefix("/")
                location = f"{self._public}/{name}" if name else self._public
                is_folder_mark = details["name"].endswith("/") and not details["size"]
                if not is_folder_mark and not location.startswith(self._own_files):
                    stamp = _stamp(details)
                    source_id = name or root.rpartition("/")[2]
                    yield Item(
                        source_id=source_id, location=location, stamp=stamp, size=details["size"], recheck=not stamp
                    )

    def fetch(self, item: Item, validator: str | None) -> Download | None:
        return self._objects.get(item.location.replace(self._public, self._location, 1), validator)


class ObjectClient:
    """Reads objects with one feed's credentials. Threads may share it."""

    def __init__(self, options: StorageOptions, settings: Settings) -> None:
        secrets = {name: secret_from_env(variable, UsageError) for name, variable in options.storage_env.items()}
        self._arguments = options.storage | secrets
        self._fetching = settings.fetching
        self._of_thread = threading.local()

    def open(self, location: str) -> tuple[fsspec.AbstractFileSystem, str]:
        """Returns the file system, which is kept for the next call, and the path in it."""
        scheme, seconds = scheme_of(location), self._fetching.timeout
        arguments: dict[str, Any] = {"timeout": seconds} if scheme in _SSH_SCHEMES else {"use_listings_cache": False}
        if scheme in _S3_SCHEMES:
            arguments["config_kwargs"] = {"connect_timeout": seconds, "read_timeout": seconds}
        kind = filesystem_class(location)
        path = kind._strip_protocol(location)
        if scheme in ("ftp", *_SSH_SCHEMES):
            # As a part of a link, a file's name would end at a `?`.
            _, _, server, *names = location.rstrip("/").split("/")
            location, path = f"{scheme}://{server}", "/" + "/".join(names)
        # Not fsspec.url_to_fs, to which a key with `::` in it is a chain of file systems, local ones included.
        arguments |= kind._get_kwargs_from_urls(location) | self._arguments
        if scheme not in _SSH_SCHEMES:
            return kind(**arguments), path
        servers = vars(self._of_thread)
        if location not in servers:
            servers[location] = kind(**arguments)
        return servers[location], path

    def get(self, location: str, validator: str | None) -> Download | None:
        """Returns an object's bytes, or None if its stamp is still `validator`."""
        with _failing_as(FetchError, location):
            filesystem, path = self.open(location)
            details = filesystem.info(path)
        if details["type"] == "directory":
            raise RefusedError("not_a_file", "It is a folder, not a file.")
        stamp = _stamp(details)
        if stamp and stamp == validator:
            return None
        return Download(_read(filesystem, path, details, location), stamp)


def _stamp(details: ObjectInfo) -> str | None:
    if tag := next((details[key] for key in _CONTENT_TAGS if details.get(key)), None):
        return str(tag).strip('"')
    changed = next((details[key] for key in _TIMES if details.get(key)), None)
    return changed and f"{details['size']}:{changed}"


@contextmanager
def _failing_as(error_class: type[DedupError], location: str) -> Iterator[None]:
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
    with _failing_as(FetchError, location), filesystem.open(path, "rb", cache_type="none") as file:
        while chunk := file.read(8 * CHUNK_SIZE):
            size += len(chunk)
            yield chunk
        # s3fs reads every range on the condition that the ETag is the one it opened. Others have to be asked again.
        after = file.details if scheme_of(location) in _S3_SCHEMES else filesystem.info(path)
    if _stamp(after) != _stamp(details) or size < (details["size"] or 0):
        raise FetchError(f"{redact(location)}: it changed while it was being read")


def _s3_pages(filesystem: fsspec.AbstractFileSystem, root: str) -> Iterator[ObjectInfo]:
    """Lists a page at a time: fsspec's own `find` would hold the whole bucket in memory."""
    bucket, _, prefix = root.partition("/")
    request = {"Bucket": bucket, "Prefix": prefix and f"{prefix}/", "MaxKeys": PAGE_SIZE, **filesystem.req_kw}
    page = filesystem.call_s3("list_objects_v2", **request)
    if prefix and not page.get("Contents") and not page.get("IsTruncated"):
        yield filesystem.info(root)  # A single object, or else not found.
    while True:
        for each in page.get("Contents", ()):
            yield {"name": f"{bucket}/{each['Key']}", "size": each["Size"], **each}
        if not page.get("IsTruncated"):
            return
        page = filesystem.call_s3("list_objects_v2", ContinuationToken=page["NextContinuationToken"], **request)


def _walk(filesystem: fsspec.AbstractFileSystem, root: str) -> Iterator[ObjectInfo]:
    """Lists a folder at a time. fsspec's own `find` passes over a folder that it cannot read."""
    waiting = [filesystem.info(root)]
    while waiting:
        details = waiting.pop()
        if details["type"] != "directory":
            yield details
            continue
        folder = details["name"].rstrip("/")
        inside = (each for each in filesystem.ls(details["name"], detail=True) if each["name"].rstrip("/") != folder)
        waiting += sorted(inside, key=lambda each: each["name"], reverse=True)
