"""A home: the ledger, the file store and the workers that one set of settings names."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Self

from pydantic import ByteSize

from dedup_assets import proofs
from dedup_assets.errors import UsageError
from dedup_assets.feeds import open_feed, redact_settings
from dedup_assets.feeds.base import Feed
from dedup_assets.settings import FeedSettings, Limits, Settings
from dedup_assets.store import origins
from dedup_assets.store.files import FileStore, Storage, open_storage
from dedup_assets.store.ledger import Ledger
from dedup_assets.store.reservations import Reservations, reserving
from dedup_assets.store.storage_claim import claim_storage
from dedup_assets.workers import Workers

Progress = Callable[[str, int, int | None], None]
"""Is told a stage's name, how much of its work is done, and how much there is if that is known."""

_NO_LIMITS = Limits.model_construct(seconds=1e9, memory=ByteSize(1 << 50))
"""For writers. The user's limits are those of one file, and hold in the workers that a writer starts."""


def open_ledger(settings: Settings) -> Ledger:
    """Makes the home's folder too. It holds every document, so a new one is closed to other users."""
    try:
        settings.home.mkdir(mode=0o700, parents=True, exist_ok=True)
    except OSError as error:
        raise UsageError(f"{settings.home} cannot be the home: {error.strerror}") from error
    url = settings.database_url.get_secret_value() if settings.database_url else None
    return Ledger(settings.home, url, settings.invoices.companies)


class Home:
    """What every stage works on. It may be shared between threads."""

    def __init__(
        self,
        settings: Settings,
        progress: Progress = lambda stage, done, total: None,
        *,
        ledger: Ledger | None = None,
        storage: Storage | None = None,
        workers: Workers | None = None,
    ) -> None:
        """Opens the parts that it is not given."""
        self.settings = settings
        self.proofs = proofs.enabled(settings)
        self.progress = progress
        self.cache = settings.home / "cache"
        """For what can be rebuilt from the ledger."""
        self.storage = storage or open_storage(settings.home, settings.storage_url)
        self.files = FileStore(self.storage)
        self.ledger = ledger or open_ledger(settings)
        if not self.ledger.on_sqlite:
            try:
                claim_storage(self.ledger, self.storage)
            except BaseException:
                self.ledger.close()
                raise
        self.workers = workers or Workers(settings, self.storage)
        self.writers = Workers(
            settings.model_copy(update={"workers": settings.writers, "limits": _NO_LIMITS}), self.storage
        )
        self.reservations: Reservations | None = None
        self._settings_of_origin: dict[str, FeedSettings] = {}
        self._feeds: dict[str, Feed] = {}
        for feed in settings.feeds:
            self.use_feed(feed)

    @classmethod
    @contextmanager
    def scratch(cls, settings: Settings) -> Iterator[Self]:
        """Makes an empty, local home with the same rules, which hands nothing on and leaves nothing behind."""
        local = dict.fromkeys(("database_url", "storage_url", "dask_scheduler", "alert_url"))
        with (
            TemporaryDirectory(prefix="dedup-assets-") as folder,
            cls(settings.model_copy(update={**local, "home": Path(folder), "consumers": ()})) as home,
        ):
            yield home

    @contextmanager
    def beside_other_runs(self) -> Iterator[None]:
        """On PostgreSQL, has a run reserve the owners that its feeds list, and leave alone those of other runs."""
        with nullcontext() if self.ledger.on_sqlite else reserving(self.ledger) as self.reservations:
            try:
                yield
            finally:
                self.reservations = None

    def use_feed(self, feed: FeedSettings) -> str:
        """Puts these settings before the stored ones, which lack credentials. Returns the feed's origin."""
        origin = origins.origin_of(redact_settings(feed))
        if self._settings_of_origin.get(origin) != feed:
            self._settings_of_origin[origin] = feed
            self._close_feed(origin)
        return origin

    def feed_settings(self, origin: str) -> FeedSettings:
        """Returns the settings that this process was given for a feed, or else the stored ones."""
        if origin not in self._settings_of_origin:
            with self.ledger.read() as connection:
                self._settings_of_origin[origin] = origins.load_settings(connection, origin)
        return self._settings_of_origin[origin]

    def feed(self, origin: str, *, afresh: bool = False) -> Feed:
        """Opens a feed. It keeps its connections until it is asked for `afresh` or the home closes."""
        if afresh:
            self._close_feed(origin)
        if origin not in self._feeds:
            self._feeds[origin] = open_feed(self.feed_settings(origin), self.settings)
        return self._feeds[origin]

    def _close_feed(self, origin: str) -> None:
        if opened := self._feeds.pop(origin, None):
            opened.close()

    def close(self) -> None:
        for origin in list(self._feeds):
            self._close_feed(origin)
        self.workers.close()
        self.writers.close()
        self.ledger.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
