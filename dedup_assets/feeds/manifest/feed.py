"""A manifest as a feed: a table, local or remote, in which each row is a delivery."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryFile
from typing import IO, TYPE_CHECKING, Any

from dedup_assets.errors import DedupError, FetchError, RefusedError
from dedup_assets.feeds.base import Cursor, Download, Feed
from dedup_assets.feeds.credentials import MARK, redact
from dedup_assets.feeds.folder.disk import path_of_location, read_file
from dedup_assets.feeds.locations import LocationKind, location_kind
from dedup_assets.feeds.manifest.columns import ManifestColumns
from dedup_assets.feeds.manifest.invoice_rows import InvoiceRows, LoadReport
from dedup_assets.feeds.manifest.received import ReceivedDateParser
from dedup_assets.feeds.manifest.rows import RowReader
from dedup_assets.feeds.manifest.targets import LocationResolver
from dedup_assets.feeds.options import ManifestOptions, read_options, wrong_setting
from dedup_assets.feeds.table_errors import naming_table
from dedup_assets.feeds.table_files import downloaded, unchanging
from dedup_assets.records import Item
from dedup_assets.settings import FeedSettings, Settings
from dedup_assets.tabular.opening import open_table
from dedup_assets.tabular.table import TableError

if TYPE_CHECKING:
    from dedup_assets.feeds.bucket import ObjectClient
    from dedup_assets.feeds.web.client import HttpClient


class ManifestFeed(Feed):
    def __init__(self, feed: FeedSettings, settings: Settings) -> None:
        self._feed, self._settings = feed, settings
        self._options = read_options(feed, ManifestOptions)
        self._name, self._place = redact(feed.location), location_kind(feed.location)
        self._resolver = LocationResolver(feed, self._options)
        self.concurrency = 2 * settings.fetching.connections_per_host
        self.load_report: LoadReport | None = None
        """How the last complete listing understood its invoices."""
        try:
            self._columns = ManifestColumns(self._options)
        except ValueError as error:
            raise wrong_setting(feed, str(error)) from error
        self._links: dict[str, str] = {}
        self._texts: dict[str | None, tuple[int, int]] = {}
        self._spool: IO[bytes] | None = None
        self._why_unread = ""
        self._lock = threading.Lock()
        if feed.headers_env and self._place is not LocationKind.WEB and not self._options.hosts:
            raise wrong_setting(feed, "headers_env needs options.hosts, to say which hosts may get the headers")
        if self._place is LocationKind.WEB or feed.headers_env:
            _ = self._web  # Checks the link and the headers now.
        if self._place is LocationKind.MAILBOX:
            raise wrong_setting(feed, "a mailbox is no manifest")
        if self._place is LocationKind.BUCKET:
            from dedup_assets.feeds.bucket import filesystem_class

            filesystem_class(feed.location)

    def items(self, cursor: Cursor) -> Iterator[Item]:
        with naming_table(self._name), self._local_copy() as path:
            table = open_table(path, self._columns, self._options.encoding)

            def received() -> Iterator[Any]:
                return (row.get("received") for _, row in table.rows() if isinstance(row, dict))

            days = ReceivedDateParser(self._settings.timezone, self._feed.locale, received)
            reader = RowReader(self._feed, self._options, self._resolver, days, self._links)
            invoices = InvoiceRows(table, self._options, self._locale())
            for line, row in invoices.rows():
                if item := reader.item(line, row):
                    invoices.count(item, self._feed.owner)
                    yield item
            self.load_report = invoices.report()

    def fetch(self, item: Item, validator: str | None) -> Download | None:
        if item.data is not None:
            return Download([item.data])
        if item.location.startswith(f"{self._name}#"):
            return Download([self._inline_text(item)])
        if refusal := self._resolver.refusal(self._resolver.with_login(item.location)):
            raise RefusedError(*refusal)
        place = location_kind(item.location)
        if place is LocationKind.DISK:
            return Download(read_file(path_of_location(item.location)))
        if place is LocationKind.BUCKET:
            return self._objects.get(self._real_link(item), validator)
        public_only = self._place is not LocationKind.DISK and not self._feed.allow_private_addresses
        return self._web.get(self._real_link(item), validator, public_only=public_only)

    def close(self) -> None:
        if "_web" in vars(self):
            self._web.close()
        if self._spool:
            self._spool.close()

    def _locale(self) -> str | None:
        """The feed's locale, or else the one on which its owner's standing feeds agree."""
        others = {each.locale for each in self._settings.feeds if each.owner == self._feed.owner} - {None}
        return self._feed.locale or (others.pop() if len(others) == 1 else None)

    @cached_property
    def _web(self) -> "HttpClient":
        from dedup_assets.feeds.web.client import HttpClient

        return HttpClient(self._feed, self._settings, self._options.hosts)

    @cached_property
    def _objects(self) -> "ObjectClient":
        from dedup_assets.feeds.bucket import ObjectClient

        return ObjectClient(self._options, self._settings)

    @contextmanager
    def _local_copy(self) -> Iterator[Path]:
        """Gives the manifest as a file that can be read more than once. A remote one is fetched whole first."""
        location = self._feed.location
        if self._place is LocationKind.DISK:
            path = Path(path_of_location(location))
            if path.exists() and not path.is_file():
                raise TableError("it is a folder or a pipe, not a manifest file")
            with unchanging(path):
                yield path
            return
        is_link = self._place is LocationKind.WEB
        download = self._web.get(location, document=False) if is_link else self._objects.get(location, None)
        assert download, "a request without a validator has a body"
        with downloaded(download, self._name, self._settings.limits) as path:
            yield path

    def _real_link(self, item: Item) -> str:
        if MARK not in item.location:
            return self._links.get(item.location) or self._resolver.with_login(item.location)
        if item.location not in self._links:
            self._read_again()
        if item.location not in self._links:
            raise self._gone(item)
        return self._links[item.location]

    def _inline_text(self, item: Item) -> bytes:
        spool = self._read_again()
        if item.stamp not in self._texts:
            raise self._gone(item)
        size, offset = self._texts[item.stamp]
        with self._lock:
            spool.seek(offset)
            return spool.read(size)

    def _read_again(self) -> IO[bytes]:
        """Finds, once, what the ledger does not keep: signed links, and inline texts, which wait in a file."""
        with self._lock:
            if self._spool is None:
                self._spool = spool = TemporaryFile()  # noqa: SIM115 - closed with the feed
                try:
                    for item in self.items(Cursor()):
                        if item.data is not None:
                            self._texts[item.stamp] = len(item.data), spool.tell()
                            spool.write(item.data)
                except DedupError as error:
                    self._why_unread = str(error)
            return self._spool

    def _gone(self, item: Item) -> FetchError:
        return FetchError(f"{item.location}: {self._why_unread or 'its row is no longer in the manifest'}")
