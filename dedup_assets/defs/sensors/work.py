"""The sensor that watches the standing feeds, and launches a run for the days that have work."""

import multiprocessing
import time
from datetime import date

import dagster as dg
import msgspec
from msgspec import Struct

from dedup_assets import backoff
from dedup_assets.actions.polling import poll
from dedup_assets.defs.names import Names
from dedup_assets.defs.partitions import ALL_DAYS, ALSO_TAKES, UNATTENDED, plan_runs, run_tags
from dedup_assets.defs.run_lock import KILLED, fail_run, is_idle
from dedup_assets.defs.sensors import TICK_SECONDS
from dedup_assets.home import Home
from dedup_assets.settings import Settings
from dedup_assets.stages import work
from dedup_assets.stages.pipeline import days_with_work

_STATUS = dg.DagsterRunStatus
_UNFINISHED = [_STATUS.QUEUED, _STATUS.NOT_STARTED, _STATUS.STARTING, _STATUS.STARTED, _STATUS.CANCELING]
_GRACE_SECONDS = 600
"""A run of the job is without the lock for a moment at its start and at its end. This long is no moment."""
_LONGEST_DELAY = 3_600


class _Launches(Struct):
    """The runs that a day has had without running out of work."""

    count: int
    next_at: float


class _WorkCursor(Struct):
    last_delivery: int = 0
    launched: dict[date, _Launches] = {}


def work_sensor(settings: Settings, names: Names) -> dg.SensorDefinition:
    @dg.sensor(
        name=names("days_with_work"),
        job_name=names.job,
        minimum_interval_seconds=settings.fetching.poll_seconds,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def launch_days(context: dg.SensorEvaluationContext) -> dg.SensorResult:
        """Polls the feeds, and launches the days with new, late or retryable deliveries."""
        cursor = msgspec.json.decode(context.cursor or "{}", type=_WorkCursor)
        with Home(settings) as home:
            if _run_in_flight(home, names, context.instance):
                return dg.SensorResult(skip_reason="A run is in flight.")
            polled = _poll_within_the_tick(settings)
            runs = [run_tags(days, settings.today()) for days in _due_runs(home, cursor)]
        if not polled:
            # A run has no time limit, so its `deliveries` finishes the listing, and may find work for any day.
            runs.append(run_tags([], settings.today()) | {ALSO_TAKES: ALL_DAYS})
        waiting = f"{len(cursor.launched)} days have failed, and wait for their next try."
        return dg.SensorResult(
            run_requests=[dg.RunRequest(tags=tags | {UNATTENDED: "true"}) for tags in runs],
            skip_reason=None if runs else waiting if cursor.launched else "No day has work.",
            cursor=msgspec.json.encode(cursor).decode(),
        )

    return launch_days


def _run_in_flight(home: Home, names: Names, instance: dg.DagsterInstance) -> bool:
    if not is_idle(home.ledger, instance):
        return True
    for record in instance.get_run_records(dg.RunsFilter(statuses=_UNFINISHED)):
        run, age = record.dagster_run, time.time() - record.update_timestamp.timestamp()
        if run.job_name == names.job and run.status == _STATUS.STARTED and age > _GRACE_SECONDS:
            fail_run(instance, run.run_id, KILLED)
        elif names.owns(run):
            return True
    return False


def _poll_within_the_tick(settings: Settings) -> bool:
    """Polls in a process of its own, which can be ended whatever a feed is waiting for. Returns whether it finished."""
    if not settings.feeds and not settings.consumers:
        return True
    process = multiprocessing.get_context("spawn").Process(target=poll, args=(settings,))
    process.start()
    process.join(TICK_SECONDS)
    process.kill()
    process.join()
    return process.exitcode == 0


def _due_runs(home: Home, cursor: _WorkCursor) -> list[list[date]]:
    """The days of each run to launch now. It notes them in the cursor.

    A day that still has work after a run gets a run of its own, so that it alone is shown as failed. Its pauses
    double, unless it gets new deliveries, which must not wait.
    """
    with home.ledger.read() as connection:
        renewed = work.days_delivered_after(connection, cursor.last_delivery)
        cursor.last_delivery = work.last_delivery(connection)
    days, now = days_with_work(home, unchecked=False), time.time()
    earlier = cursor.launched = {day: each for day, each in cursor.launched.items() if day in days}
    due = [day for day in days if day in renewed or day not in earlier or earlier[day].next_at <= now]
    runs = plan_runs(due, alone=earlier.keys())
    for day in due:
        count = earlier[day].count + 1 if day in earlier and day not in renewed else 1
        delay = backoff.delay(count - 1, home.settings.fetching.poll_seconds, _LONGEST_DELAY)
        cursor.launched[day] = _Launches(count, now + delay)
    return runs
