"""What the assets work on: the ledger, the files and the workers, which make up a home; and its feeds.

The settings are a dependency of each resource and not its config, since Dagster stores config and they hold secrets.
"""

from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager

import dagster as dg
from pydantic import Field

from dedup_assets.defs.connections import kept_open
from dedup_assets.defs.instance import folder_of
from dedup_assets.defs.names import Names
from dedup_assets.defs.partitions import UNATTENDED, DaysResource
from dedup_assets.defs.run_lock import run_lock
from dedup_assets.home import Home, open_ledger
from dedup_assets.settings import Settings
from dedup_assets.stages.deliveries.recording import Intent
from dedup_assets.stages.deliveries.stage import Listing, list_feeds
from dedup_assets.store.files import Storage, open_storage
from dedup_assets.store.ledger import Ledger
from dedup_assets.workers import Workers

ListFeeds = Callable[[Home], list[Listing]]


class LedgerResource(dg.ConfigurableResource):
    """The database of deliveries, documents and changes: SQLite in the home, or PostgreSQL at `database_url`."""

    settings: dg.ResourceDependency[Settings]

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Ledger]:
        with closing(open_ledger(self.settings)) as ledger:
            yield ledger


class FilesResource(dg.ConfigurableResource):
    """The original files and the Parquet: in the home, or in the object store at `storage_url`."""

    settings: dg.ResourceDependency[Settings]

    def create_resource(self, context: dg.InitResourceContext) -> Storage:
        return open_storage(self.settings.home, self.settings.storage_url)


class WorkersResource(dg.ConfigurableResource):
    """The processes that read and compare files: on this machine, or on the cluster at `dask_scheduler`."""

    settings: dg.ResourceDependency[Settings]
    files: dg.ResourceDependency[Storage]
    processes: int = Field(description="How many files are read at once on this machine.")

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Workers]:
        with closing(Workers(self.settings.model_copy(update={"workers": self.processes}), self.files)) as workers:
            yield workers


class HomeResource(dg.ConfigurableResource):
    """The ledger, the files and the workers together. A run waits here until no other is at work on them."""

    settings: dg.ResourceDependency[Settings]
    ledger: dg.ResourceDependency[Ledger]
    files: dg.ResourceDependency[Storage]
    workers: dg.ResourceDependency[Workers]

    @contextmanager
    def yield_for_execution(self, context: dg.InitResourceContext) -> Iterator[Home]:
        assert context.instance is not None and context.run is not None
        with (
            kept_open(folder_of(self.settings)),
            Home(self.settings, ledger=self.ledger, storage=self.files, workers=self.workers) as home,
            run_lock(home.ledger, context.instance, context.run.run_id),
        ):
            yield home


class FeedsResource(dg.ConfigurableResource):
    """Lists the standing feeds. A run that no person has launched leaves files that are still being written."""

    confirm_retirement: bool = Field(default=False, description="Let mirrors retire more than their max_retired_share.")

    def create_resource(self, context: dg.InitResourceContext) -> ListFeeds:
        unattended = context.run is not None and UNATTENDED in context.run.tags
        intent = Intent(confirm_retirement=self.confirm_retirement, wait_for_writers=unattended)
        return lambda home: list_feeds(home, home.settings.feeds, intent)


def build_resources(settings: Settings, names: Names) -> dict[str, object]:
    given = dg.ResourceDefinition.hardcoded_resource(settings, "The settings, from dedup.toml and the environment.")
    ledger = LedgerResource(settings=given)
    files = FilesResource(settings=given)
    workers = WorkersResource(settings=given, files=files, processes=settings.workers)
    return {
        names("dedup_settings"): given,
        names("dedup_ledger"): ledger,
        names("dedup_files"): files,
        names("dedup_workers"): workers,
        names.home: HomeResource(settings=given, ledger=ledger, files=files, workers=workers),
        names.feeds: FeedsResource(),
        names.days: DaysResource(),
    }
