"""The sensor that traces each day that had input, and runs the checks that must not wait for a run."""

import time
from datetime import date, timedelta

import dagster as dg
import msgspec
from msgspec import Struct

from dedup_assets.checks import CHECKS
from dedup_assets.defs.asset_checks import evaluation
from dedup_assets.defs.metadata import Metadata, review_link, table
from dedup_assets.defs.names import Names
from dedup_assets.defs.sensors import TICK_SECONDS
from dedup_assets.home import Home
from dedup_assets.ids import digest
from dedup_assets.records import Scope
from dedup_assets.reports.trace import Trace, record_trace
from dedup_assets.settings import Settings
from dedup_assets.stages import work

_EVENTS_A_TICK = 500
_FOLLOWED = ("near_duplicate_groups", "loaded_documents")
"""The assets whose materialisation can change the trace of a day without new deliveries."""


class _TraceCursor(Struct):
    last_delivery: int = 0
    last_events: dict[str, int] = {}
    due: set[date] = set()
    ended: date | None = None
    """The last day that was traced after its end. Only then does a feed's silence mean something."""
    reported: dict[str, str] = {}
    """A digest of what each check last said, so that Dagster is told only of changes."""


def trace_sensor(settings: Settings, names: Names) -> dg.SensorDefinition:
    # An asset sensor sees only the latest event of a tick, and would drop the other days.
    @dg.sensor(name=names("trace"), minimum_interval_seconds=30, default_status=dg.DefaultSensorStatus.RUNNING)
    def trace(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        """Follows each day's deliveries through every filter and branch, and watches for feeds that fall silent."""
        cursor = msgspec.json.decode(context.cursor or "{}", type=_TraceCursor)
        traces, deadline = [], time.monotonic() + TICK_SECONDS
        with Home(settings) as home:
            for day in _due_days(home, names, context.instance, cursor):
                if time.monotonic() < deadline:
                    traces.append(record_trace(home, day))
                    cursor.due.remove(day)
            evaluations = _changed_checks(home, names, Scope(days=tuple(each.day for each in traces)), cursor)
        for each in traces:
            for warning in each.warnings:
                context.log.warning(f"{each.day}: {warning}")
        observations = [_observation(settings, names, each) for each in traces]
        return dg.SensorResult(asset_events=[*observations, *evaluations], cursor=msgspec.json.encode(cursor).decode())

    return trace


def _due_days(home: Home, names: Names, instance: dg.DagsterInstance, cursor: _TraceCursor) -> list[date]:
    """Adds to the cursor the days that have changed or ended. Returns those without pending work, the latest first."""
    for asset in _FOLLOWED:
        newer = dg.AssetRecordsFilter(names.asset(asset), after_storage_id=cursor.last_events.get(asset))
        for record in instance.fetch_materializations(newer, _EVENTS_A_TICK, ascending=True).records:
            cursor.last_events[asset] = record.storage_id
            cursor.due.update([date.fromisoformat(record.partition_key)] if record.partition_key else [])
    yesterday = home.settings.today() - timedelta(1)
    with home.ledger.read() as connection:
        cursor.due.update(work.days_delivered_after(connection, cursor.last_delivery))
        cursor.last_delivery = work.last_delivery(connection)
        if cursor.ended != yesterday and (work.earliest_day(connection) or date.max) <= yesterday:
            cursor.due.add(yesterday)
            cursor.ended = yesterday
        return sorted(cursor.due - work.days_pending(connection), reverse=True)


def _changed_checks(home: Home, names: Names, scope: Scope, cursor: _TraceCursor) -> list[dg.AssetCheckEvaluation]:
    changed = []
    for check in (each for each in CHECKS if each.watched):
        result = check.run(home, scope)
        if cursor.reported.get(check.name) != (said := digest(result.message)):
            cursor.reported[check.name] = said
            changed.append(evaluation(names.asset(check.asset), result))
    return changed


def _observation(settings: Settings, names: Names, trace: Trace) -> dg.AssetObservation:
    metadata: Metadata = {"trace_page": review_link(settings, f"days/{trace.day}")}
    if trace.steps:
        metadata["trace"] = table(
            [{"step": step.name, "in": step.entered, "taken": step.taken, "out": step.passed} for step in trace.steps]
        )
    if trace.warnings:
        metadata["trace_warnings"] = table([{"warning": warning} for warning in trace.warnings])
    return dg.AssetObservation(names.asset("loaded_documents"), partition=str(trace.day), metadata=metadata)
