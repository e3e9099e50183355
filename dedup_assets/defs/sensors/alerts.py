"""The sensor that tells a webhook of failed checks and runs, once for each fault.

Checks queue their alerts in the ledger. Failed runs come from Dagster's own record, which has those of the command
line too, and those that failed because the ledger was down.
"""

import time
from collections.abc import Iterator
from itertools import chain

import dagster as dg
import httpx
import msgspec
from msgspec import Struct

from dedup_assets.checks import failures
from dedup_assets.checks.failures import ALERT_SECONDS, Alert
from dedup_assets.defs.causes import cause_of
from dedup_assets.defs.names import Names
from dedup_assets.defs.sensors import TICK_SECONDS
from dedup_assets.home import Home
from dedup_assets.ids import digest
from dedup_assets.settings import Settings

_RUNS_A_TICK = 50
_TIMEOUT_SECONDS = 10
_SAME_FAULT_SECONDS = 3 * 3_600
"""A run that fails for the same cause within this time of the last is a retry. Retries are at most an hour apart."""


class _AlertCursor(Struct):
    event: int = 0
    """The last failure of a run that has been dealt with."""
    causes: dict[str, float] = {}
    """When a run last failed for each recent cause, by the cause's digest."""


def alert_sensor(settings: Settings, names: Names) -> dg.SensorDefinition:
    @dg.sensor(name=names("alerts"), minimum_interval_seconds=30, default_status=dg.DefaultSensorStatus.RUNNING)
    def alerts(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        """Sends each failed run and check to `alert_url`, and tries again while that is down."""
        if settings.alert_url is None:
            return dg.SkipReason("alert_url is not set.")
        cursor = msgspec.json.decode(context.cursor or "{}", type=_AlertCursor)
        sent, deadline = 0, time.monotonic() + TICK_SECONDS
        try:
            for key, alert in chain(_failed_runs(names, context.instance, cursor), _failed_checks(settings)):
                if time.monotonic() > deadline:
                    break
                _send(settings.alert_url.get_secret_value(), key, alert)
                sent += 1
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            # The error's own words hold the address, which is a secret.
            cause = error.response.status_code if isinstance(error, httpx.HTTPStatusError) else type(error).__name__
            return dg.SkipReason(f"The webhook took {sent} alerts, and then failed ({cause}). The next tick goes on.")
        finally:
            context.update_cursor(msgspec.json.encode(cursor).decode())
        return dg.SkipReason(f"Sent {sent} alerts.")

    return alerts


def _send(url: str, key: str, alert: Alert) -> None:
    headers = {"Content-Type": "application/json", "Idempotency-Key": key}
    httpx.post(url, content=msgspec.json.encode(alert), headers=headers, timeout=_TIMEOUT_SECONDS).raise_for_status()


def _failed_checks(settings: Settings) -> Iterator[tuple[str, Alert]]:
    """Yields each alert with its idempotency key. One leaves the queue when the next is asked for: it has been sent."""
    with Home(settings) as home:
        with home.ledger.read() as connection:
            queued = failures.queued_alerts(connection)
        for number, alert in queued.items():
            yield digest(str(number), alert.text, *alert.offenders), alert
            with home.ledger.write() as connection:
                failures.remove_alert(connection, number)


def _failed_runs(names: Names, instance: dg.DagsterInstance, cursor: _AlertCursor) -> Iterator[tuple[str, Alert]]:
    """Likewise, and the cursor moves on. A run that a check has failed is left out, as that check has alerted."""
    newer = dg.RunStatusChangeRecordsFilter(
        dg.DagsterEventType.RUN_FAILURE, after_storage_id=cursor.event, after_timestamp=time.time() - ALERT_SECONDS
    )
    for record in instance.fetch_run_status_changes(newer, _RUNS_A_TICK, ascending=True).records:
        run, cause = instance.get_run_by_id(record.run_id), cause_of(record.event_log_entry.get_dagster_event())
        if run and names.owns(run) and not cause.by_check:
            since = record.timestamp - _SAME_FAULT_SECONDS
            cursor.causes = {each: at for each, at in cursor.causes.items() if at > since}
            if (fault := digest(cause.step, cause.line)) not in cursor.causes:
                text = f"Run {run.run_id}{_days_of(run)} failed: {cause.step}: {cause.line}"
                yield digest(run.run_id), Alert("run_failed", text, run.run_id)
            cursor.causes[fault] = record.timestamp
        cursor.event = record.storage_id


def _days_of(run: dg.DagsterRun) -> str:
    first, last = (run.tags.get(f"dagster/asset_partition_range_{end}") for end in ("start", "end"))
    days = f"{first} to {last}" if first else run.tags.get("dagster/partition")
    return f" for {days}" if days else ""
