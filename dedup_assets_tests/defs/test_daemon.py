"""The sensors and the schedule under Dagster's real daemon, with no run by hand."""

import json
import subprocess
import sys
import zoneinfo
from datetime import timedelta
from pathlib import Path

import dagster as dg
import pytest

from dedup_assets.defs import instance
from dedup_assets.reports.trace import recorded_trace
from dedup_assets_tests.defs import slow_feed
from dedup_assets_tests.defs.daemon import CHECKOUT, DAGSTER, free_port, running, until, write_time_zone
from dedup_assets_tests.defs.ticking import forget_claims, latest_check, status
from dedup_assets_tests.feeds.web_server import Reply, web_server
from dedup_assets_tests.harness import Harness
from dedup_assets_tests.makers import prose

DAEMON = (Path(sys.executable).with_name("dagster-daemon"), "run", "--log-level", "warning")
OLD = "2025-01-01"
FEEDS = """
home = "home"
fetching = { settle_seconds = 0, poll_seconds = 5 }
feeds = [
    { name = "inbox", location = "inbox", date_pattern = "%Y-%m-%d", owner_pattern = "{owner}/**" },
    { name = "strict", location = "strict", include = ["*.pdf"] },
    { name = "share", location = "share" },
]
"""


@pytest.fixture(autouse=True)
def database_variable(monkeypatch):
    monkeypatch.setenv(instance.URL_VARIABLE, "")


def configure(harness, settings):
    """The environment in which Dagster's processes find this home."""
    (harness.root / "dedup.toml").write_text(settings)
    return {"DEDUP_ASSETS_CONFIG": harness.root / "dedup.toml", "DAGSTER_HOME": instance.prepare(harness.home)}


def test_under_dagster_dev_each_fault_is_red_alerts_once_and_holds_up_nothing_else(tmp_path):
    harness = Harness(tmp_path)
    today = str(harness.home.settings.today())
    (tmp_path / "strict").mkdir()
    for number in range(30):
        (tmp_path / f"strict/{number}.txt").write_text(prose(number))
    harness.run(harness.manifest([{"id": "first", "text": prose(1), "owner": "acme", "received": "2025-06-01"}]))
    forget_claims(harness)
    with harness.home, web_server() as hook, instance.open_instance(harness.home) as dagster:
        environment = configure(harness, FEEDS) | {"DEDUP_ASSETS_ALERT_URL": hook.serve("/alerts", Reply())}
        with running(*DAGSTER, "dev", "--port", free_port(), "--log-level", "warning", **environment):
            # The day is older than the calendar that has been loaded.
            until(lambda: latest_check(dagster, "deliveries", "feeds_listed"))
            harness.put(f"acme/{OLD}/copy.txt", prose(1))
            harness.put(f"globex/{OLD}/other.txt", prose(1))
            harness.put(f"acme/{today}/new.txt", prose(2))
            until(lambda: status(dagster, "loaded_documents", [OLD, today]) == ["FAILED", "MATERIALIZED"])
            until(lambda: len(dagster.get_run_records(dg.RunsFilter(statuses=[dg.DagsterRunStatus.FAILURE]))) > 1)
            until(lambda: len(hook.requests) >= 3)
            assert until(lambda: recorded_trace(harness.home, harness.home.settings.today())).warnings
        failing = {
            "feeds_listed": "deliveries",
            "filters_as_usual": "loaded_documents",
            "unique_bytes": "unique_documents",
        }
        assert not any(latest_check(dagster, asset, check).passed for check, asset in failing.items())
        assert sorted(json.loads(each.body).get("check") for each in hook.requests) == list(failing)
        published = ("first", f"globex/{OLD}/other.txt", f"acme/{today}/new.txt")
        assert sorted(harness.changes()) == sorted(("added", harness.id(name)) for name in published)


def test_on_postgresql_the_schedule_runs_an_ended_day_is_traced_and_a_slow_listing_finishes(tmp_path, postgresql_url):
    write_time_zone(tmp_path / "Early", minutes_after_midnight=3)
    with (tmp_path / "Early").open("rb") as file:
        harness = Harness(tmp_path, database_url=postgresql_url, timezone=zoneinfo.ZoneInfo.from_file(file, "Early"))
    today = harness.home.settings.today()
    rows = [{"text": prose(back), "received": today - timedelta(back)} for back in (2, 3, 4)]
    harness.run(harness.manifest(rows, name="daily"))
    slow = f'{{ location = "{tmp_path / "done"}", kind = "{slow_feed.KIND}", options.seconds = 30 }}'
    environment = configure(harness, f'home = "home"\ntimezone = "Early"\nfeeds = [{slow}]')
    environment |= {"DEDUP_ASSETS_DATABASE_URL": postgresql_url, "PYTHONTZPATH": f"{tmp_path}:{zoneinfo.TZPATH[0]}"}
    with harness.home, instance.open_instance(harness.home) as dagster, running(*DAEMON, **environment):

        def successes(tag, name):
            return dagster.get_run_records(dg.RunsFilter(statuses=[dg.DagsterRunStatus.SUCCESS], tags={tag: name}))

        until(lambda: successes("dagster/sensor_name", "days_with_work"))
        assert harness.document("slow").text == "It was worth the wait."
        (scheduled,) = until(lambda: successes("dagster/schedule_name", "daily"))
        assert scheduled.dagster_run.tags["dagster/partition"] == str(today)
        ended = until(lambda: recorded_trace(harness.home, today - timedelta(1)))
        assert ended.warnings == ["daily: it usually delivers, and is silent"]
        assert not latest_check(dagster, "deliveries", "feeds_delivering").passed
    assert not (tmp_path / "home/dagster/history").exists()


def test_a_component_adds_a_home_whose_assets_run_each_in_a_process_of_its_own(tmp_path):
    folder = tmp_path / "project/defs/inbox"
    folder.mkdir(parents=True)
    (tmp_path / "project/__init__.py").touch()
    (folder / "dedup.toml").write_text(
        f'home = "{tmp_path / "home"}"\nfeeds = [{{ location = "{tmp_path / "inbox"}" }}]'
    )
    (folder / "defs.yaml").write_text(component_in_the_manual())
    (tmp_path / "pyproject.toml").write_text('[tool.dg]\ndirectory_type = "project"\nproject.root_module = "project"\n')
    (tmp_path / "project/definitions.py").write_text(
        "from pathlib import Path\nimport dagster as dg\n"
        "defs = dg.load_from_defs_folder(path_within_project=Path(__file__).parent)\n"
    )
    harness = Harness(tmp_path)
    with harness.home:
        harness.put("a.txt", prose(1))
        harness.put("b.txt", prose(1))
        today = str(harness.home.settings.today())
        command = ["asset", "materialize", "-m", "project.definitions", "--select", "*", "--partition", today]
        # Each step's process is forked from one that has done the imports, which take most of a step's time.
        forked = {"start_method": {"forkserver": {"preload_modules": ["dedup_assets.defs.project"]}}}
        command += ["--config-json", json.dumps({"execution": {"config": {"multiprocess": forked}}})]
        log = subprocess.run([*DAGSTER, *command], cwd=tmp_path, check=True, capture_output=True, text=True).stderr
        assert "multiprocess executor" in log and "inbox__loaded_documents" in log
        assert harness.copies() == {frozenset({"a.txt", "b.txt"})}


def component_in_the_manual():
    return (CHECKOUT / "docs/dagster.md").read_text().partition("```yaml\n")[2].partition("```")[0]
