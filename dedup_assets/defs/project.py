"""Puts one home's assets, checks, job, resource, schedule and sensors together."""

from collections.abc import Iterator

import dagster as dg

from dedup_assets.defs import calendar, liveness
from dedup_assets.defs.asset_checks import build_checks
from dedup_assets.defs.assets import build_assets
from dedup_assets.defs.instance import keep_connected
from dedup_assets.defs.session import Session
from dedup_assets.defs.steps import Wiring
from dedup_assets.home import Home
from dedup_assets.settings import Settings


def definitions(settings: Settings, prefix: tuple[str, ...]) -> dg.Definitions:
    from dedup_assets.defs import alerts, launching, tracing

    with Home(settings) as home:
        wiring = Wiring(settings, calendar.daily_partitions(settings, calendar.first_day(home)), prefix)
    automation = dg.Definitions(
        schedules=[launching.daily_schedule(wiring)],
        sensors=[launching.work_sensor(wiring), tracing.trace_sensor(wiring), alerts.alert_sensor(wiring)],
    )
    return dg.Definitions.merge(pipeline_definitions(wiring, _session_resource(wiring)), automation)


def pipeline_definitions(wiring: Wiring, session: dg.ResourceDefinition) -> dg.Definitions:
    assets = build_assets(wiring)
    job = dg.define_asset_job(
        wiring.job,
        selection=assets,
        description="Takes the feeds' deliveries through to loaded documents.",
        # A process for each step would cost thirty times as much. The costly work has a pool of its own.
        executor_def=dg.in_process_executor,
    )
    return dg.Definitions(assets, asset_checks=build_checks(wiring), jobs=[job], resources={wiring.resource: session})


def _session_resource(wiring: Wiring) -> dg.ResourceDefinition:
    @dg.resource(description="The open home. A run waits here until no other is at work on it.")
    def session(context: dg.InitResourceContext) -> Iterator[Session]:
        instance, run = context.instance, context.run
        assert instance is not None and run is not None
        keep_connected(instance)
        with (
            Home(wiring.settings) as home,
            liveness.alive(wiring, home, instance, run.run_id),
            home.ledger.lock("run"),
        ):
            liveness.fail_dead_runs(wiring, home, instance)
            opened = Session(home, unattended=calendar.TAKES in run.tags)
            yield opened

    return session
