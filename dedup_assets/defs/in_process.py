"""Executes one run in this process, on the home's instance, under the same job and assets as the UI has."""

import uuid

import dagster as dg

from dedup_assets.checks import CHECKS
from dedup_assets.defs import calendar, liveness
from dedup_assets.defs.instance import open_instance
from dedup_assets.defs.project import pipeline_definitions
from dedup_assets.defs.session import Session
from dedup_assets.defs.steps import Wiring
from dedup_assets.errors import DedupError
from dedup_assets.feeds import redact_text

_BLOCKING = {check.name for check in CHECKS if check.level == "blocking"}
_OF_OUR_LOCATION = {".dagster/repository": "__repository__@dedup_assets"}
"""The job's page in the UI lists only runs with this tag, which names the location in workspace.yaml."""
_QUIET = {"loggers": {"console": {"config": {"log_level": "CRITICAL"}}}}


def execute(session: Session) -> tuple[str, str | None]:
    """The run's id, and one line on why it failed, if it did. Ctrl-C ends the run, and is then raised."""
    home, days = session.home, session.days or []
    wiring = Wiring(home.settings, calendar.daily_partitions(home.settings, min([*days, home.settings.today()])))
    job = pipeline_definitions(wiring, dg.ResourceDefinition.hardcoded_resource(session)).resolve_job_def(wiring.job)
    run_id = str(uuid.uuid4())
    tags = {**calendar.partition_tags(home.settings, days), wiring.lock_tag: liveness.HELD, **_OF_OUR_LOCATION}
    if len(days) > 1:
        tags["dedup_assets/days"] = f"{len(days)} from {days[0]} to {days[-1]}"
    try:
        with open_instance(home) as instance, home.ledger.lock(liveness.lock_of(run_id)):
            liveness.fail_dead_runs(wiring, home, instance)
            try:
                job.execute_in_process(_QUIET, instance=instance, tags=tags, run_id=run_id)
            except (KeyboardInterrupt, dg.DagsterExecutionInterruptedError):
                if (run := instance.get_run_by_id(run_id)) and not run.is_finished:
                    instance.report_run_failed(run, "It was interrupted.")
                raise KeyboardInterrupt from None
    except Exception as error:
        return run_id, _one_line(error, session)
    return run_id, None


def _one_line(error: Exception, session: Session) -> str:
    if stoppers := [each.name for each in session.failed_checks if each.name in _BLOCKING]:
        return f"the run stopped at the check {', '.join(stoppers)}"
    cause = getattr(error, "orig", None) or error
    said = next(iter(str(cause).strip().splitlines()), "")
    return redact_text(said if isinstance(cause, DedupError) else f"the run failed: {type(cause).__name__}: {said}")
