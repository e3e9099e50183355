"""Executes one run in this process, on the home's instance."""

import dagster as dg

from dedup_assets.orchestration import calendar
from dedup_assets.orchestration.asset_checks import build_checks
from dedup_assets.orchestration.assets import build_assets
from dedup_assets.orchestration.instance import open_instance
from dedup_assets.orchestration.session import Session
from dedup_assets.orchestration.steps import Wiring


def execute(session: Session) -> tuple[str, str | None]:
    """The run's id, and one line on why it failed, if it did."""
    settings = session.home.settings
    first, last = calendar.latest_stretch(session.days or ())
    wiring = Wiring(settings, calendar.daily_partitions(settings, first))
    job = dg.Definitions(
        assets=build_assets(wiring),
        asset_checks=build_checks(wiring),
        jobs=[dg.define_asset_job(wiring.job)],
        resources={wiring.resource: dg.ResourceDefinition.hardcoded_resource(session)},
    ).resolve_job_def(wiring.job)
    with open_instance(session.home) as instance:
        result = job.execute_in_process(
            instance=instance,
            tags=calendar.partition_tags(first, last),
            run_config={"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}},
            raise_on_error=False,
        )
    failures = [each.step_failure_data.error for each in result.get_step_failure_events()]
    return result.run_id, None if result.success else str((failures[0].cause or failures[0]).message).splitlines()[0]
