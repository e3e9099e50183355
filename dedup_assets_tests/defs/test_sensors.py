"""Ticks and runs in this process, on a real instance. test_ui.py has the daemon do the same."""

import json
import os
import threading
import time
from datetime import UTC, date, datetime

import dagster as dg
import pytest
from sqlalchemy import text

from dedup_assets import build_definitions
from dedup_assets.defs import instance, launching, liveness
from dedup_assets.reports.trace import recorded_trace
from dedup_assets.settings import ConsumerSettings, Fetching
from dedup_assets.stages.deliveries import stage as deliveries
from dedup_assets_tests.feeds.web_server import Reply, web_server
from dedup_assets_tests.makers import prose


class Daemon:
    def __init__(self, harness, dagster):
        self.harness, self.instance, self.cursors = harness, dagster, {}
        self.load()

    def load(self, **settings):
        self.harness.reopen(**settings)
        self.defs = build_definitions(self.harness.home.settings)

    def tick(self, name):
        context = dg.build_sensor_context(self.instance, self.cursors.get(name), definitions=self.defs)
        tick = self.defs.resolve_sensor_def(name).evaluate_tick(context)
        self.cursors[name] = tick.cursor
        return tick

    def execute(self, request):
        job = self.defs.resolve_job_def("dedup")
        return job.execute_in_process(instance=self.instance, tags=request.tags, raise_on_error=False)

    def work(self):
        (request,) = self.tick("days_with_work").run_requests
        return self.execute(request)

    def put(self, name, content):
        os.utime(self.harness.put(name, content), (1e9, 1e9))


@pytest.fixture
def daemon(harness, monkeypatch):
    monkeypatch.setenv(instance.URL_VARIABLE, "")
    harness.reopen(feeds=[harness.feed(name="inbox", date_pattern="%Y-%m-%d")], fetching=Fetching(settle_seconds=0))
    with instance.open_instance(harness.home) as dagster:
        yield Daemon(harness, dagster)


def test_days_before_the_loaded_calendar_are_run_and_traced(daemon):
    days = ["2003-01-01", "2026-03-01", "2026-03-02"]
    assert daemon.tick("days_with_work").skip_message == "No day has work."
    for day in days:
        daemon.put(f"{day}/a.txt", prose(day))
    assert daemon.work().success
    assert len(daemon.harness.documents()) == 3
    assert set(days) <= daemon.instance.get_materialized_partitions(dg.AssetKey("loaded_documents"))
    assert not daemon.tick("days_with_work").run_requests

    assert set(days) <= {event.partition for event in daemon.tick("trace").asset_events}
    assert recorded_trace(daemon.harness.home, date(2003, 1, 1)).delivered == 1
    assert not daemon.tick("trace").asset_events

    daemon.load()
    assert daemon.defs.resolve_job_def("dedup").partitions_def.get_first_partition_key() == days[0]
    daemon.put(f"{days[1]}/late.txt", prose("late"))
    assert daemon.tick("days_with_work").run_requests[0].tags["dagster/partition"] == days[1]


def test_files_that_are_being_written_are_left_for_later(daemon):
    daemon.load(fetching=Fetching(settle_seconds=60))
    daemon.harness.put("growing.txt", prose(1))
    assert not daemon.tick("days_with_work").run_requests
    assert not daemon.harness.deliveries()


def test_the_schedule_lists_and_takes_every_day_with_work(daemon):
    daemon.put("2026-03-01/a.txt", prose(1))
    context = dg.build_schedule_context(
        daemon.instance, datetime.now(UTC), repository_def=daemon.defs.get_repository_def()
    )
    (request,) = daemon.defs.resolve_schedule_def("daily").evaluate_tick(context).run_requests
    assert daemon.execute(request).success
    assert daemon.harness.changes() == [("added", daemon.harness.id("2026-03-01/a.txt"))]


def test_one_run_is_in_flight_until_its_process_is_dead(daemon):
    daemon.put("a.txt", prose(1))
    job, tags = daemon.defs.resolve_job_def("dedup"), {"dedup_assets/lock": liveness.HELD}
    run = daemon.instance.create_run_for_job(job, status=dg.DagsterRunStatus.STARTED, tags=tags)
    with daemon.harness.home.ledger.lock(liveness.lock_of(run.run_id)):
        assert daemon.tick("days_with_work").skip_message == "A run is in flight."
    assert daemon.tick("days_with_work").run_requests
    assert daemon.instance.get_run_by_id(run.run_id).status == dg.DagsterRunStatus.FAILURE


def test_a_slow_feed_holds_up_no_tick_and_is_listed_once(daemon, monkeypatch):
    answered, calls, real = threading.Event(), [], deliveries.list_feeds
    monkeypatch.setattr(deliveries, "list_feeds", lambda *args: calls.append(1) or (answered.wait(60) and real(*args)))
    monkeypatch.setattr(launching, "PATIENCE_SECONDS", 0.2)
    daemon.put("a.txt", prose(1))
    assert not daemon.tick("days_with_work").run_requests and not daemon.tick("days_with_work").run_requests
    assert len(calls) == 1
    answered.set()
    while not daemon.harness.deliveries():
        time.sleep(0.05)
    assert daemon.tick("days_with_work").run_requests


def test_a_consumer_that_was_down_is_served_without_a_run(daemon):
    blocked = daemon.harness.root / "out"
    blocked.write_text("a file where the folder should be")
    daemon.load(consumers=[ConsumerSettings(name="erp", kind="folder", target=str(blocked))])
    daemon.put("a.txt", prose(1))
    assert daemon.work().success
    assert not daemon.tick("days_with_work").run_requests
    blocked.unlink()
    assert not daemon.tick("days_with_work").run_requests
    assert any(blocked.rglob("*.txt"))


def test_failures_are_alerted_once_each_and_runs_pause(daemon):
    with web_server() as server:
        daemon.load(alert_url=server.serve("/hook-secret", Reply(), Reply(status=503), Reply()))
        daemon.put("a.txt", prose(1))
        assert daemon.work().success
        with daemon.harness.home.ledger.write() as connection:
            connection.execute(text("DELETE FROM claims"))
            connection.execute(text("INSERT INTO reviews VALUES ('r1', 'default', 'x', 1, NULL, '', 0, NULL)"))
        daemon.put("b.txt", prose(1))
        failed = [daemon.work().run_id, daemon.work().run_id]
        assert "did not succeed" in daemon.tick("days_with_work").skip_message

        said = daemon.tick("alerts").skip_message
        assert "(503)" in said and "secret" not in said
        daemon.tick("alerts")
        assert daemon.tick("alerts").skip_message == "Sent 0 alerts."
    taken = [json.loads(each.body) for each in server.requests if each.status == 200]
    assert [(each.get("check"), each.get("severity"), each["run_id"]) for each in taken] == [
        ("unique_bytes", "error", failed[0]),
        ("open_reviews", "warn", failed[0]),
        (None, None, failed[0]),
        (None, None, failed[1]),
    ]
    assert taken[2]["offenders"] == ["r1"]
