"""How a stage becomes an asset: its key, partitions and resource, its days, and what it reports for each."""

import warnings
from collections.abc import Callable
from dataclasses import dataclass
from datetime import date

import dagster as dg

from dedup_assets.defs import calendar
from dedup_assets.defs.metadata import describe
from dedup_assets.defs.session import Session
from dedup_assets.records import Report
from dedup_assets.settings import Settings
from dedup_assets.stages import pipeline


@dataclass(frozen=True)
class Wiring:
    """What all definitions of one home share."""

    settings: Settings
    partitions: dg.DailyPartitionsDefinition
    prefix: tuple[str, ...] = ()

    def key(self, asset: str) -> dg.AssetKey:
        return dg.AssetKey([*self.prefix, asset])

    def name(self, name: str) -> str:
        return "_".join((*self.prefix, name)).replace("-", "_")

    @property
    def job(self) -> str:
        return self.name("dedup")

    @property
    def resource(self) -> str:
        return self.name("dedup_session")

    @property
    def lock_tag(self) -> str:
        """Every run that works on this home has it, whatever its job."""
        return f"dedup_assets/{self.name('lock')}"

    def session(self, context: dg.AssetExecutionContext | dg.AssetCheckExecutionContext) -> Session:
        return getattr(context.resources, self.resource)

    def asset(
        self, version: str, after: dg.AssetsDefinition | None = None
    ) -> Callable[[Callable[[Session], Report]], dg.AssetsDefinition]:
        """Makes a daily asset of a function, under its name and with its docstring."""

        def decorate(stage: Callable[[Session], Report]) -> dg.AssetsDefinition:
            with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):  # backfill_policy
                as_asset = dg.asset(
                    key=self.key(stage.__name__),
                    description=stage.__doc__,
                    deps=[after] if after else [],
                    code_version=version,
                    group_name=self.job,
                    partitions_def=self.partitions,
                    backfill_policy=dg.BackfillPolicy.single_run(),
                    required_resource_keys={self.resource},
                )

            def step(context: dg.AssetExecutionContext) -> None:
                session = self.session(context)
                if after:
                    settle_days(session, context.op_execution_context)
                report = stage(session)
                settle_days(session, context.op_execution_context)
                _report_days(context, session, report, version)

            return as_asset(step)

        return decorate


def settle_days(session: Session, context: dg.OpExecutionContext) -> None:
    """A run keeps to the days that it has once the feeds are listed."""
    if session.days is None:
        partitioned = context.has_partition_key or context.has_partition_key_range
        days = set(map(date.fromisoformat, context.partition_keys)) if partitioned else set()
        if context.get_tag(calendar.TAKES) == calendar.ALL_WORK:
            days.update(pipeline.days_with_work(session.home))
        session.days = sorted(days)


def _report_days(context: dg.AssetExecutionContext, session: Session, report: Report, version: str) -> None:
    for warning in session.warnings[session.logged :]:
        context.log.warning(warning)
    session.logged = len(session.warnings)
    own = set(context.partition_keys)
    for day, metadata in describe(session, context.asset_key.path[-1], report).items():
        if day in own:
            context.add_asset_metadata(metadata, partition_key=day)
        else:
            tags = {"dagster/code_version": version}
            context.log_event(dg.AssetMaterialization(context.asset_key, partition=day, metadata=metadata, tags=tags))
