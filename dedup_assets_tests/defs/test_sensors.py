"""Ticks and runs in this process, on a real instance. test_daemon.py has the daemon do the same."""

import json
import multiprocessing
from datetime import date, timedelta

import dagster as dg
import pytest
from sqlalchemy import insert

from dedup_assets.defs import assets
from dedup_assets.defs.sensors import work
from dedup_assets.reports.trace import recorded_trace
from dedup_assets.settings import ConsumerSettings, FeedSettings, FetchSettings
from dedup_assets.store.schema.monitoring import active_run
from dedup_assets_tests.defs import slow_feed
from dedup_assets_tests.defs.ticking import forget_claims, latest_check, status
from dedup_assets_tests.feeds.web_server import Reply, web_server
from dedup_assets_tests.makers import prose

OLD, DAYS = "2025-01-01", ["2026-03-01", "2026-03-02"]


@pytest.fixture
def webhook(ticking):
    """Ticks the sensor `alerts`, and returns all that the webhook has taken."""
    with web_server() as server:
        ticking.load(alert_url=server.serve("/hook-secret", Reply()))

        def taken():
            taken.said = ticking.tick("alerts").skip_message
            return [json.loads(each.body) for each in server.requests if each.status == 200]

        taken.server = server
        yield taken


def partitions(request):
    return [value for tag, value in request.tags.items() if "partition" in tag]


def test_each_run_is_labelled_with_days_that_have_files_and_they_are_traced(ticking):
    assert ticking.tick("days_with_work").skip_message == "No day has work."
    for day in (OLD, *DAYS):
        ticking.put(f"{day}/a.txt", prose(day))
    requests = ticking.tick("days_with_work").run_requests
    assert list(map(partitions, requests)) == [[OLD], DAYS]
    assert not [each for each in ticking.tick("trace").asset_events if each.partition == OLD]
    assert all(ticking.execute(request.tags).success for request in requests)
    assert ticking.instance.get_materialized_partitions(dg.AssetKey("loaded_documents")) == {OLD, *DAYS}
    assert not ticking.tick("days_with_work").run_requests

    assert {event.partition for event in ticking.tick("trace").asset_events} >= {OLD, *DAYS}
    assert recorded_trace(ticking.harness.home, date.fromisoformat(OLD)).delivered == 1
    assert not ticking.tick("trace").asset_events


def test_a_new_home_shows_the_days_of_files_that_are_still_being_written(ticking):
    ticking.harness.put(f"{DAYS[0]}/growing.txt", prose(1))
    ticking.load(fetching=FetchSettings(settle_seconds=60))
    assert ticking.defs.resolve_job_def("dedup").partitions_def.get_first_partition_key() == DAYS[0]
    assert not ticking.tick("days_with_work").run_requests
    assert not ticking.harness.deliveries()


def test_a_failing_day_is_the_day_shown_and_pauses_no_other(ticking, webhook, monkeypatch):
    real = assets.collapse_copies
    monkeypatch.setattr(
        assets, "collapse_copies", lambda home, scope: 1 / 0 if str(scope.days[0]) == DAYS[0] else real(home, scope)
    )
    today = str(ticking.harness.home.settings.today())
    for day in (*DAYS, today):
        ticking.put(f"{day}/a.txt", prose(day))
    assert [run.success for run in ticking.work()] == [False, True]
    assert [run.success for run in ticking.work()] == [False, True]
    assert status(ticking.instance, "loaded_documents", [*DAYS, today]) == ["FAILED", "MATERIALIZED", "MATERIALIZED"]
    assert "wait for their next try" in ticking.tick("days_with_work").skip_message
    ticking.put(f"{today}/b.txt", prose(2))
    assert list(map(partitions, ticking.tick("days_with_work").run_requests)) == [[today]]
    (alert,) = webhook()
    assert alert["kind"] == "run_failed"
    assert f"for {DAYS[0]} to {DAYS[1]} failed: unique_documents: ZeroDivisionError" in alert["text"]


def test_one_run_is_in_flight_until_its_process_is_dead(ticking):
    ticking.put("a.txt", prose(1))
    ledger, job = ticking.harness.home.ledger, ticking.defs.resolve_job_def("dedup")
    run = ticking.instance.create_run_for_job(job, status=dg.DagsterRunStatus.STARTED)
    with ledger.write() as connection:
        connection.execute(insert(active_run).values(run_id=run.run_id))
    with ledger.lock("run"):
        assert ticking.tick("days_with_work").skip_message == "A run is in flight."
    assert ticking.tick("days_with_work").run_requests
    assert ticking.instance.get_run_by_id(run.run_id).status == dg.DagsterRunStatus.FAILURE


def test_a_listing_that_outlasts_its_tick_is_finished_by_a_run(ticking, monkeypatch):
    done = ticking.harness.root / "done"
    ticking.load(feeds=[FeedSettings(name="slow", location=str(done), kind=slow_feed.KIND, options={"seconds": 600})])
    monkeypatch.setattr(work, "TICK_SECONDS", 2)
    (request,) = ticking.tick("days_with_work").run_requests
    assert not multiprocessing.active_children()
    done.touch()
    assert ticking.execute(request.tags).success
    assert len(ticking.harness.documents()) == 1


def test_a_consumer_that_was_down_is_served_without_a_run(ticking):
    blocked = ticking.harness.root / "out"
    blocked.write_text("a file where the folder should be")
    ticking.load(consumers=[ConsumerSettings(name="erp", kind="folder", target=str(blocked))])
    ticking.put("a.txt", prose(1))
    assert [run.success for run in ticking.work()] == [True]
    assert not latest_check(ticking.instance, "loaded_documents", "consumers_reached").passed
    blocked.unlink()
    assert not ticking.tick("days_with_work").run_requests
    assert any(blocked.rglob("*.txt"))
    ticking.tick("trace")
    assert latest_check(ticking.instance, "loaded_documents", "consumers_reached").passed


def test_one_fault_is_one_alert_that_waits_for_the_webhook(ticking, webhook):
    webhook.server.serve("/hook-secret", Reply(status=503), Reply())
    ticking.put(f"{OLD}/a.txt", prose(1))
    ticking.work()
    forget_claims(ticking.harness)
    ticking.put(f"{OLD}/b.txt", prose(1))
    failed = [*ticking.work(), *ticking.work()]
    assert [run.success for run in failed] == [False, False]
    assert webhook() == [] and "(503)" in webhook.said and "secret" not in webhook.said
    (alert,) = webhook()
    assert (alert["check"], alert["severity"], alert["run_id"]) == ("unique_bytes", "error", failed[0].run_id)
    assert OLD in alert["text"]
    assert len(webhook()) == 1


def down(ticking):
    ticking.harness.inbox.rename(ticking.harness.root / "renamed")


def quiet(ticking):
    today = ticking.harness.home.settings.today()
    rows = [{"text": prose(back), "received": today - timedelta(back)} for back in range(2, 6)]
    ticking.harness.run(ticking.harness.manifest(rows, name="daily"))


def strict(ticking):
    ticking.load(feeds=[ticking.harness.feed(name="inbox", include=["*.pdf"])])
    for number in range(30):
        ticking.put(f"{number}.txt", prose(number))


@pytest.mark.parametrize(
    ("fault", "asset", "check"),
    [
        (down, "deliveries", "feeds_listed"),
        (quiet, "deliveries", "feeds_delivering"),
        (strict, "loaded_documents", "filters_as_usual"),
    ],
)
def test_a_fault_that_causes_no_run_fails_a_check_and_alerts_once(ticking, webhook, fault, asset, check):
    ticking.tick("trace")
    assert latest_check(ticking.instance, asset, check).passed
    fault(ticking)
    for _ in range(2):
        assert not ticking.tick("days_with_work").run_requests
        ticking.tick("trace")
        assert not latest_check(ticking.instance, asset, check).passed
        assert [(each["check"], each["run_id"]) for each in webhook()] == [(check, None)]
