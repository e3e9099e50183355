"""Copies Dagster's history of runs from a home's SQLite files to PostgreSQL."""

from datetime import UTC, datetime

import dagster as dg
from pydantic import SecretStr

from dedup_assets.defs.instance import keep_connected, prepare
from dedup_assets.home import Home
from dedup_assets.settings import Settings

_PAGE = 200


def copy_history(settings: Settings, database_url: str) -> int:
    """Copies the finished runs that the database lacks, and counts them. Sensors and schedules start afresh.

    Events are stored anew through Dagster, which rebuilds from them what the UI shows of assets and checks.
    """
    if not (settings.home / "dagster" / "history").exists():
        return 0
    copied, cursor = 0, None
    with _instance(settings, None) as old, _instance(settings, SecretStr(database_url)) as new:
        while records := old.get_run_records(limit=_PAGE, ascending=True, cursor=cursor):
            for record in records:
                there = new.get_run_by_id(record.dagster_run.run_id)
                if record.dagster_run.is_finished and not (there and there.is_finished):
                    _copy_run(old, new, record)
                    copied += 1
            cursor = records[-1].dagster_run.run_id
    return copied


def _instance(settings: Settings, database_url: SecretStr | None) -> dg.DagsterInstance:
    with Home(settings.model_copy(update={"database_url": database_url})) as home:
        instance = dg.DagsterInstance.from_config(str(prepare(home)))
    keep_connected(instance)
    return instance


def _copy_run(old: dg.DagsterInstance, new: dg.DagsterInstance, record: dg.RunRecord) -> None:
    """Its last event finishes it, so a run that was copied in part is known, and copied again."""
    run = record.dagster_run
    if new.has_run(run.run_id):
        new.delete_run(run.run_id)
    if run.job_snapshot_id and not new.has_job_snapshot(run.job_snapshot_id):
        new.run_storage.add_job_snapshot(old.get_job_snapshot(run.job_snapshot_id))
    if (plan := run.execution_plan_snapshot_id) and not new.run_storage.has_execution_plan_snapshot(plan):
        new.run_storage.add_execution_plan_snapshot(old.get_execution_plan_snapshot(plan))
    new.run_storage.add_historical_run(run.with_status(dg.DagsterRunStatus.NOT_STARTED), record.create_timestamp)
    for entry in old.all_logs(run.run_id):
        new.event_log_storage.store_event(entry)
        if entry.dagster_event and entry.dagster_event.is_job_event:
            at = datetime.fromtimestamp(entry.timestamp, UTC)
            new.run_storage.handle_run_event(run.run_id, entry.dagster_event, at)
