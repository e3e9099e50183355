"""A bucket, a prefix in one or a single object as a feed."""

from collections.abc import Iterator

import fsspec

from dedup_assets.errors import FeedError
from dedup_assets.feeds.base import Cursor, Download, Feed
from dedup_assets.feeds.bucket.objects import (
    S3_SCHEMES,
    ObjectClient,
    ObjectInfo,
    failing_as,
    filesystem_class,
    stamp_of_object,
)
from dedup_assets.feeds.credentials import redact
from dedup_assets.feeds.locations import scheme_of
from dedup_assets.feeds.options import StorageOptions, read_options
from dedup_assets.records import Item
from dedup_assets.settings import FeedSettings, Settings

PAGE_SIZE = 1000


class BucketFeed(Feed):
    def __init__(self, feed: FeedSettings, settings: Settings) -> None:
        kind = filesystem_class(feed.location)
        self._objects = ObjectClient(read_options(feed, StorageOptions), settings)
        self._location = feed.location.rstrip("/")
        self._public = redact(self._location)
        # What the pipeline writes must not come back in as deliveries.
        self._own_files = (f"{redact(settings.storage_url).rstrip('/')}/",) if settings.storage_url else ()
        self._is_s3 = scheme_of(feed.location) in S3_SCHEMES
        # FTP and its like have one connection, which threads cannot share.
        self.concurrency = settings.fetching.connections_per_host if kind.async_impl else 1

    def items(self, cursor: Cursor) -> Iterator[Item]:
        with failing_as(FeedError, self._location):
            filesystem, root = self._objects.open(self._location)
            for details in (_s3_pages if self._is_s3 else _walk)(filesystem, root):
                name = details["name"].removeprefix(root).removeprefix("/")
                location = f"{self._public}/{name}" if name else self._public
                is_folder_mark = details["name"].endswith("/") and not details["size"]
                if not is_folder_mark and not location.startswith(self._own_files):
                    stamp = stamp_of_object(details)
                    source_id = name or root.rpartition("/")[2]
                    yield Item(
                        source_id=source_id, location=location, stamp=stamp, size=details["size"], recheck=not stamp
                    )

    def fetch(self, item: Item, validator: str | None) -> Download | None:
        return self._objects.get(item.location.replace(self._public, self._location, 1), validator)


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
