"""Puts one home's assets, checks, job, resources, schedule and sensors together."""

import warnings
from collections.abc import Sequence

import dagster as dg

from dedup_assets.defs.asset_checks import build_checks
from dedup_assets.defs.assets import build_assets
from dedup_assets.defs.names import Names
from dedup_assets.defs.partitions import daily_partitions, first_day
from dedup_assets.defs.resources import build_resources
from dedup_assets.home import Home
from dedup_assets.settings import Settings
from dedup_assets.stages.passages.stage import is_in_every_run
from dedup_assets.stages.versions import versions


def pipeline_definitions(settings: Settings, names: Names, daily: dg.DailyPartitionsDefinition) -> dg.Definitions:
    with warnings.catch_warnings(action="ignore", category=dg.BetaWarning):  # backfill_policy
        assets = build_assets(names, daily, versions(settings))
    job = dg.define_asset_job(
        names.job,
        selection=[each for each in assets if each.key != names.asset("passages") or is_in_every_run(settings)],
        description="Takes the feeds' deliveries through to loaded documents.",
        # A process for each step would cost thirty times as much. The costly work has a pool of its own.
        executor_def=dg.in_process_executor,
    )
    return dg.Definitions(
        assets, asset_checks=build_checks(names), jobs=[job], resources=build_resources(settings, names)
    )


def build_definitions(settings: Settings, key_prefix: str | Sequence[str] = ()) -> dg.Definitions:
    """The assets, checks, job, schedule and sensors, to merge into a Dagster project of one's own.

    `key_prefix` goes before each asset's key and each other name, so one project can hold several homes.
    """
    # The command line needs only `pipeline_definitions`.
    from dedup_assets.defs.schedule import daily_schedule
    from dedup_assets.defs.sensors.alerts import alert_sensor
    from dedup_assets.defs.sensors.trace import trace_sensor
    from dedup_assets.defs.sensors.work import work_sensor

    names = Names((key_prefix,) if isinstance(key_prefix, str) else tuple(key_prefix))
    with Home(settings) as home:
        daily = daily_partitions(home, first_day(home))
    automation = dg.Definitions(
        schedules=[daily_schedule(settings, names)],
        sensors=[work_sensor(settings, names), trace_sensor(settings, names), alert_sensor(settings, names)],
    )
    return dg.Definitions.merge(pipeline_definitions(settings, names, daily), automation)
