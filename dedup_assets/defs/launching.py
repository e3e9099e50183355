"""What launches runs: a daily schedule, and a sensor that watches the standing feeds."""

import threading
import time
from collections.abc import Callable
from functools import partial
from itertools import takewhile
from logging import Logger
from pathlib import Path

import dagster as dg

from dedup_assets.actions import handoff
from dedup_assets.defs import calendar, liveness
from dedup_assets.defs.steps import Wiring
from dedup_assets.errors import DedupError
from dedup_assets.home import Home
from dedup_assets.settings import FeedSettings, Settings
from dedup_assets.stages import pipeline
from dedup_assets.stages.deliveries.recording import Intent
from dedup_assets.stages.deliveries.stage import list_feeds

PATIENCE_SECONDS = 25
"""Dagster gives a tick 60 s. What takes longer than this goes on after the tick, and a later one finds its result."""

_LONGEST_PAUSE = 3_600
_ALL_WORK = {calendar.TAKES: calendar.ALL_WORK}

_chores: dict[tuple[Path, str], threading.Thread] = {}


def daily_schedule(wiring: Wiring) -> dg.ScheduleDefinition:
    @dg.schedule(
        name=wiring.name("daily"),
        cron_schedule="5 0 * * *",
        job_name=wiring.job,
        execution_timezone=wiring.settings.timezone.key,
        default_status=dg.DefaultScheduleStatus.RUNNING,
    )
    def daily(context: dg.ScheduleEvaluationContext) -> dg.RunRequest:
        """Lists the standing feeds, and takes the new day and all others with work, unchecked documents too."""
        return dg.RunRequest(partition_key=str(context.scheduled_execution_time.date()), tags=_ALL_WORK)

    return daily


def work_sensor(wiring: Wiring) -> dg.SensorDefinition:
    settings = wiring.settings

    @dg.sensor(
        name=wiring.name("days_with_work"),
        job_name=wiring.job,
        minimum_interval_seconds=settings.fetching.poll_seconds,
        default_status=dg.DefaultSensorStatus.RUNNING,
    )
    def days_with_work(context: dg.SensorEvaluationContext) -> dg.RunRequest | dg.SkipReason:
        """Launches the days with new, late or retryable deliveries, one run at a time."""
        with Home(settings) as home:
            if liveness.fail_dead_runs(wiring, home, context.instance):
                return dg.SkipReason("A run is in flight.")
            chores = {f"feed {feed.name}": partial(_list, feed) for feed in settings.feeds}
            # A consumer that is owed changes needs no run, and one that is down would get a run at every tick.
            owed = {"hand-off": _hand_off} if any(handoff.backlog(home).values()) else {}
            _do_chores(settings, {**chores, **owed}, context.log)
            days = pipeline.days_with_work(home, unchecked=False)
        if not days:
            return dg.SkipReason("No day has work.")
        if (pause := _pause_left(wiring, context.instance)) > 0:
            return dg.SkipReason(f"The last run did not succeed. The next is due in {pause:.0f} s.")
        return dg.RunRequest(tags=calendar.partition_tags(settings, days, wiring.partitions.start.date()) | _ALL_WORK)

    return days_with_work


def _list(feed: FeedSettings, home: Home) -> list[object]:
    return [each.problem for each in list_feeds(home, [feed], Intent(wait_for_writers=True)) if each.problem]


def _hand_off(home: Home) -> list[object]:
    return [f"{each.consumer}: {each.problem}" for each in handoff.hand_off(home) if each.problem]


def _do_chores(settings: Settings, chores: dict[str, Callable[[Home], list[object]]], log: Logger) -> None:
    """Side by side, and none twice at once. Each returns its problems."""
    problems: list[object] = []

    def do(chore: Callable[[Home], list[object]]) -> None:
        try:
            with Home(settings) as home:
                problems.extend(chore(home))
        except DedupError as error:
            problems.append(error)

    started = []
    for name, chore in chores.items():
        earlier = _chores.get((settings.home, name))
        if earlier is None or not earlier.is_alive():
            started.append(threading.Thread(target=do, args=(chore,), daemon=True))
            _chores[settings.home, name] = started[-1]
            started[-1].start()
    deadline = time.monotonic() + PATIENCE_SECONDS
    for thread in started:
        thread.join(max(0, deadline - time.monotonic()))
    for problem in list(problems):
        log.warning(str(problem))


def _pause_left(wiring: Wiring, instance: dg.DagsterInstance) -> float:
    """Pauses double while runs fail, so that a fault which needs a person does not fill the log meanwhile."""
    latest = instance.get_run_records(dg.RunsFilter(job_name=wiring.job), limit=12)
    failed = list(takewhile(lambda record: not record.dagster_run.is_success, latest))
    if len(failed) < 2:
        return 0
    pause = min(wiring.settings.fetching.poll_seconds << len(failed) - 1, _LONGEST_PAUSE)
    return failed[0].update_timestamp.timestamp() + pause - time.time()
