"""What the step of each asset shares: its home and its days, and the materialisation that it records for each day."""

import time
from collections.abc import Callable, Iterable, Mapping
from datetime import date
from typing import Concatenate, ParamSpec, TypeVar

import dagster as dg
from msgspec.structs import replace
from sqlalchemy import Connection

from dedup_assets.defs.metadata import describe_days
from dedup_assets.defs.names import Names
from dedup_assets.defs.partitions import RunDays
from dedup_assets.home import Home
from dedup_assets.records import Report, Scope

P = ParamSpec("P")
T = TypeVar("T")

REJECTED = "A blocking check has rejected documents"
"""How the failure of a day begins, if a check is its cause."""


class AssetStep:
    def __init__(self, context: dg.AssetExecutionContext, names: Names) -> None:
        self.home: Home = getattr(context.resources, names.home)
        self._days: RunDays = getattr(context.resources, names.days)
        self._context = context
        self._began = time.monotonic()

    @property
    def scope(self) -> Scope:
        scope = self._days.scope_of(self.home, self._context.partition_keys)
        return replace(scope, owners=self.home.reservations.everyone()) if self.home.reservations else scope

    def query(self, query: Callable[Concatenate[Connection, P], T], *args: P.args, **kwargs: P.kwargs) -> T:
        with self.home.ledger.read() as connection:
            return query(connection, *args, **kwargs)

    def record(
        self, report: Report, also_changed: Iterable[date] = (), rejected: Mapping[str, list[str]] | None = None
    ) -> None:
        """Records each of the run's days, and each day that the stage has `also_changed`, with its figures.

        `rejected` names the checks that have rejected documents of a day. Such a day is not materialised, and if it
        is one of the run's the step fails. Dagster then shows that day alone as failed.
        """
        context, rejected, own_days = self._context, rejected or {}, self.scope.days or ()
        counts = {name: count for name, count in report.items() if count}
        this_run = {**counts, "seconds": round(time.monotonic() - self._began, 3)}
        described = describe_days(self.home, context.asset_key.path[-1], sorted({*own_days, *also_changed}))
        described[str(own_days[-1])]["this_run"] = dg.MetadataValue.json(this_run)
        for day, metadata in described.items():
            if waiting := metadata["waiting"].value:
                context.log.warning(f"{day}: {waiting} deliveries wait for an earlier asset to be materialised.")

        failed = [f"{day}: {', '.join(rejected[day])}" for day in map(str, own_days) if day in rejected]
        # Dagster materialises the run's partitions when the step succeeds. Any other day needs an event of its own.
        partitions = set() if failed else set(context.partition_keys)
        tags = {"dagster/code_version": context.assets_def.get_asset_spec().code_version or ""}
        for day, metadata in described.items():
            if day in partitions:
                context.add_asset_metadata(metadata, partition_key=day)
            elif day not in rejected:
                context.log_event(dg.AssetMaterialization(context.asset_key, None, metadata, day, tags))
        if failed:
            raise dg.Failure(f"{REJECTED} ({'; '.join(failed)}). All others are published.", allow_retries=False)
