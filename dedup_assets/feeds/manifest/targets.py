"""What a manifest's location cells name, and which of those places the manifest may name."""

import os
from pathlib import Path
from urllib.parse import urljoin

from dedup_assets.feeds.credentials import redact
from dedup_assets.feeds.folder.disk import path_of_location, stat_or_none
from dedup_assets.feeds.locations import LocationKind, location_kind
from dedup_assets.feeds.options import ManifestOptions
from dedup_assets.settings import FeedSettings

LOCAL_FILE = ("local_file", "A remote manifest may name a local file only if its feed sets allow_local_files.")
OTHER_BUCKET = ("other_bucket", "A remote manifest may name only its own bucket and those in options.buckets.")
MAILBOX = ("bad_link", "A manifest cannot name a mailbox.")


class LocationResolver:
    def __init__(self, feed: FeedSettings, options: ManifestOptions) -> None:
        self._feed, self._place = feed, location_kind(feed.location)
        self._folder = path_of_location(feed.location).replace(os.sep, "/").rpartition("/")[0]
        self._site = "/".join([*feed.location.split("/")[:3], ""])
        own = [self._site] if self._place is LocationKind.BUCKET else []
        self._buckets = tuple(f"{each.rstrip('/')}/" for each in (*own, *options.buckets))

    def resolve(self, cell: str) -> str:
        """Returns the absolute path or link that a cell names. Raises ValueError for one that can be neither."""
        if "\0" in cell:
            raise ValueError("a NUL character")
        if location_kind(cell) is not LocationKind.DISK:
            return cell
        if cell[:7].lower() == "file://":
            return path_of_location(cell)
        with_slashes = cell.replace("\\", "/")
        if self._place is LocationKind.WEB:
            return urljoin(self._feed.location, with_slashes)
        if self._place is LocationKind.BUCKET and not with_slashes.startswith("/"):
            return f"{self._folder}/{with_slashes.removeprefix('./')}"
        # A backslash parts the folders of a Windows path, unless there is a file with one in its name.
        if with_slashes != cell and stat_or_none(self._absolute(cell)):
            return self._absolute(cell)
        return self._absolute(with_slashes)

    def with_login(self, location: str) -> str:
        """Gives a stored location beside a manifest in a bucket the manifest's password, which is not stored."""
        stored = redact(self._site)
        beside = self._place is LocationKind.BUCKET and location.startswith(stored)
        return self._site + location.removeprefix(stored) if beside else location

    def refusal(self, location: str) -> tuple[str, str] | None:
        """Returns why the manifest may not name this place. Private addresses are found only when a link is fetched."""
        place = location_kind(location)
        if place is LocationKind.MAILBOX:
            return MAILBOX
        if self._place is LocationKind.DISK:
            return None
        if place is LocationKind.DISK and not self._feed.allow_local_files:
            return LOCAL_FILE
        # A bucket is read with our own credentials, which may open far more than the manifest's author should see.
        if place is LocationKind.BUCKET and (not location.startswith(self._buckets) or "/../" in location):
            return OTHER_BUCKET
        return None

    def _absolute(self, path: str) -> str:
        if path.startswith("~/"):
            return str(Path(path).expanduser())
        path = path if os.path.isabs(path) else f"{self._folder}/{path}"  # noqa: PTH117
        # After a symbolic link, `..` does not lead where the text of the path suggests.
        return os.path.realpath(path) if "/../" in path else os.path.normpath(path)
