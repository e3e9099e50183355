"""The sensor that tells a webhook of failed runs and checks, once each.

It reads the instance's own record of finished runs. Dagster's failure sensor would miss the runs of the command
line, and checks that do not block.
"""

import time
from collections.abc import Iterator
from typing import Any, Final

import dagster as dg
import httpx
import msgspec
from msgspec import Struct

from dedup_assets.defs import liveness
from dedup_assets.defs.launching import PATIENCE_SECONDS
from dedup_assets.defs.steps import Wiring
from dedup_assets.feeds import redact_text
from dedup_assets.ids import digest

_EVENT = dg.DagsterEventType
_ENDINGS: Final = (_EVENT.RUN_SUCCESS, _EVENT.RUN_FAILURE, _EVENT.RUN_CANCELED)
_RUNS_A_TICK = 50
_TIMEOUT_SECONDS = 10
_OLDEST_SECONDS = 7 * 86_400
"""When the sensor first starts, what is older than this is history."""


class Alert(Struct, omit_defaults=True):
    kind: str
    """`run_failed` or `check_failed`."""
    text: str
    """Under this name, chat services' incoming webhooks show it as it is."""
    run_id: str
    check: str | None = None
    severity: str | None = None
    offenders: list[str] = []


class _Cursor(Struct):
    since: float
    event: int = 0
    """The end of the last run whose alerts have all been sent."""
    failing: dict[str, str] = {}
    """For each check that is failing, a digest of the offenders that the webhook knows of."""


def alert_sensor(wiring: Wiring) -> dg.SensorDefinition:
    @dg.sensor(name=wiring.name("alerts"), minimum_interval_seconds=30, default_status=dg.DefaultSensorStatus.RUNNING)
    def alerts(context: dg.SensorEvaluationContext) -> dg.SkipReason:
        """Sends each failed run and check to `alert_url`, and tries again while that is down."""
        if wiring.settings.alert_url is None:
            return dg.SkipReason("alert_url is not set.")
        fresh = _Cursor(time.time() - _OLDEST_SECONDS)
        cursor = msgspec.json.decode(context.cursor, type=_Cursor) if context.cursor else fresh
        sent, deadline = 0, time.monotonic() + PATIENCE_SECONDS
        try:
            for alert in _due(wiring, context.instance, cursor):
                if time.monotonic() > deadline:
                    break
                _send(wiring.settings.alert_url.get_secret_value(), alert)
                sent += 1
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            # The error's own words hold the address, which is a secret.
            cause = error.response.status_code if isinstance(error, httpx.HTTPStatusError) else type(error).__name__
            return dg.SkipReason(f"The webhook took {sent} alerts, and then failed ({cause}). The next tick goes on.")
        finally:
            context.update_cursor(msgspec.json.encode(cursor).decode())
        return dg.SkipReason(f"Sent {sent} alerts.")

    return alerts


def _send(url: str, alert: Alert) -> None:
    headers = {"Content-Type": "application/json", "Idempotency-Key": digest(alert.run_id, alert.check or "")}
    httpx.post(url, content=msgspec.json.encode(alert), headers=headers, timeout=_TIMEOUT_SECONDS).raise_for_status()


def _due(wiring: Wiring, instance: dg.DagsterInstance, cursor: _Cursor) -> Iterator[Alert]:
    """The cursor moves past an alert only when the next one is asked for, that is, when it has been sent."""
    filters = (
        dg.RunStatusChangeRecordsFilter(ending, after_storage_id=cursor.event, after_timestamp=cursor.since)
        for ending in _ENDINGS
    )
    pages = [instance.fetch_run_status_changes(each, _RUNS_A_TICK, ascending=True).records for each in filters]
    for end in sorted((end for page in pages for end in page), key=lambda end: end.storage_id)[:_RUNS_A_TICK]:
        run = instance.get_run_by_id(end.run_id)
        if run and liveness.is_ours(wiring, run):
            events = instance.get_records_for_run(
                run.run_id, of_type={_EVENT.ASSET_CHECK_EVALUATION, _EVENT.STEP_FAILURE}
            )
            found = [each.event_log_entry.get_dagster_event() for each in events.records]
            checks = [each.event_specific_data for each in found if not each.is_step_failure]
            yield from _failed_checks(run.run_id, checks, cursor)
            if end.event_type == _EVENT.RUN_FAILURE:
                causes = [_cause(each) for each in found if each.is_step_failure] or [end.event_log_entry.message]
                yield Alert("run_failed", redact_text(f"Run {run.run_id} failed: {causes[0]}"), run.run_id)
        cursor.event = end.storage_id


def _failed_checks(run_id: str, evaluations: list[Any], cursor: _Cursor) -> Iterator[Alert]:
    """A check that goes on failing for the same offenders is one failure."""
    for each in evaluations:
        key = each.asset_check_key.to_user_string()
        if each.passed:
            cursor.failing.pop(key, None)
            continue
        offenders = list(each.metadata["offenders"].value) if "offenders" in each.metadata else []
        if cursor.failing.get(key) != (state := digest(*offenders)):
            text = f"The check {each.check_name} failed: {each.description}"
            yield Alert("check_failed", text, run_id, each.check_name, each.severity.value.lower(), offenders)
            cursor.failing[key] = state


def _cause(failure: dg.DagsterEvent) -> str:
    error = failure.step_failure_data.error
    said = (error.cause or error).message.strip().partition("\n")[0] if error else "no reason given"
    return f"{failure.step_key}: {said}"
