"""The sensor that records a day's trace once the day is loaded."""

import time
from datetime import date, timedelta

import dagster as dg
import msgspec
from msgspec import Struct

from dedup_assets.defs.launching import PATIENCE_SECONDS
from dedup_assets.defs.metadata import review_link, table
from dedup_assets.defs.steps import Wiring
from dedup_assets.home import Home
from dedup_assets.reports.trace import Trace, record_trace

_EVENTS_A_TICK = 500


class _Cursor(Struct):
    event: int = 0
    due: list[date] = []
    ended: date | None = None
    """The last day that was traced after its end. Only then does a feed's silence mean something."""


def trace_sensor(wiring: Wiring) -> dg.SensorDefinition:
    # An asset sensor sees only the latest event of a tick, and would drop the other days.
    @dg.sensor(name=wiring.name("trace"), minimum_interval_seconds=30, default_status=dg.DefaultSensorStatus.RUNNING)
    def trace(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        """Walks each loaded day's deliveries through every filter and branch, and warns where they stop."""
        cursor = msgspec.json.decode(context.cursor or "{}", type=_Cursor)
        loaded = dg.AssetRecordsFilter(wiring.key("loaded_documents"), after_storage_id=cursor.event)
        records = context.instance.fetch_materializations(loaded, _EVENTS_A_TICK, ascending=True).records
        due = {*cursor.due, *(date.fromisoformat(each.partition_key) for each in records if each.partition_key)}
        yesterday = wiring.settings.today() - timedelta(1)
        if cursor.ended != yesterday and yesterday >= wiring.partitions.start.date():
            due.add(yesterday)
        left, traces, deadline = sorted(due), [], time.monotonic() + PATIENCE_SECONDS
        with Home(wiring.settings) as home:
            while left and time.monotonic() < deadline:
                traces.append(record_trace(home, left.pop()))
        for each in traces:
            for warning in each.warnings:
                context.log.warning(f"{each.day}: {warning}")
        moved = _Cursor(records[-1].storage_id if records else cursor.event, left, yesterday)
        return dg.SensorResult(
            asset_events=[_observation(wiring, each) for each in traces], cursor=msgspec.json.encode(moved).decode()
        )

    return trace


def _observation(wiring: Wiring, trace: Trace) -> dg.AssetObservation:
    metadata: dict[str, dg.MetadataValue] = {"trace_page": review_link(wiring.settings, f"days/{trace.day}")}
    if rows := [
        {"step": step.name, "in": step.entered, "taken": step.taken, "out": step.passed} for step in trace.steps
    ]:
        metadata["trace"] = table(rows)
    if trace.warnings:
        metadata["trace_warnings"] = table([{"warning": warning} for warning in trace.warnings])
    return dg.AssetObservation(wiring.key("loaded_documents"), partition=str(trace.day), metadata=metadata)
