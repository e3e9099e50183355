"""`dedup-assets ui` as a user runs it: the real webserver and daemon, driven in Chromium."""

import json
import os
import shutil
import subprocess
import sys
from datetime import timedelta

import dagster as dg
import httpx
import pytest
from playwright.sync_api import sync_playwright

from dedup_assets.defs import assets, instance
from dedup_assets.defs.in_process import Launch, run_days
from dedup_assets.reports.trace import recorded_trace
from dedup_assets.stages import pipeline
from dedup_assets_tests.defs.daemon import CHECKOUT, free_port, running, until
from dedup_assets_tests.feeds.web_server import Reply, web_server
from dedup_assets_tests.harness import Harness
from dedup_assets_tests.makers import prose

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
CONFIG = """
home = "home"
[fetching]
settle_seconds = 0
poll_seconds = 5
[[feeds]]
name = "inbox"
location = "inbox"
date_pattern = "%Y-%m-%d"
"""
CALENDAR = '{ assetNodeOrError(assetKey: {path: ["deliveries"]}) { ... on AssetNode { partitionKeys } } }'


def calendar(address):
    try:
        answer = httpx.post(f"{address}/graphql", json={"query": CALENDAR}, timeout=60, trust_env=False).json()
    except httpx.TransportError:
        return []
    return ((answer.get("data") or {}).get("assetNodeOrError") or {}).get("partitionKeys", [])


@pytest.fixture
def office(tmp_path):
    harness = Harness(tmp_path)
    (tmp_path / "dedup.toml").write_text(CONFIG)
    yield harness
    harness.home.close()


@pytest.fixture
def ui(office):
    """Its address, and a webhook for its alerts."""
    port = free_port()
    command = [sys.executable, "-c", "from dedup_assets.cli import main; main()", "ui", "--port", port]
    with web_server() as hook, running(*command, cwd=office.root, DEDUP_ASSETS_ALERT_URL=hook.serve("/a", Reply())):
        yield f"http://127.0.0.1:{port}", hook


@pytest.mark.skipif(CHROMIUM is None, reason="needs Chromium")
def test_the_daemon_works_and_the_ui_materialises(office, ui, monkeypatch):
    (address, hook), home = ui, office.home
    today = home.settings.today()
    days = [str(today - timedelta(back)) for back in (2, 1, 0)]
    with monkeypatch.context() as patch:
        patch.setattr(assets, "fetch_files", lambda *_: 1 / 0)
        assert run_days(home, Launch([today])).error
    assert until(lambda: calendar(address)) == days[-1:]

    office.put(f"{days[0]}/late.txt", prose(1))
    until(office.changes)
    until(lambda: calendar(address) == days)

    with dg.DagsterInstance.from_config(str(instance.prepare(home))) as dagster, sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM, args=[LOOPBACK_ONLY]).new_page(base_url=address)
        page.set_default_timeout(120_000)

        def materialise(path, partitions):
            """The assets and days that the run made."""
            known = {run.run_id for run in dagster.get_runs()}
            page.goto(path)
            page.get_by_role("button", name="Materialize").first.click()
            dialog = page.get_by_role("dialog")
            dialog.get_by_role("button", name=partitions, exact=True).click()
            dialog.get_by_role("button", name="Launch").click()
            dialog.wait_for(state="hidden")
            (run,) = until(lambda: [run for run in dagster.get_runs() if run.run_id not in known and run.is_finished])
            assert run.is_success
            records = dagster.get_records_for_run(run.run_id, of_type=dg.DagsterEventType.ASSET_MATERIALIZATION).records
            return {(each.asset_key.path[-1], each.partition_key) for each in records}

        failed = dagster.get_runs()[-1]
        page.goto("/locations/dedup_assets/jobs/dedup/runs")
        page.get_by_text(failed.run_id[:8]).wait_for()

        graph = "/locations/dedup_assets/asset-groups/dedup"
        assert materialise("/assets/boilerplate", "Latest") == {("boilerplate", days[-1])}
        assert materialise(graph, "Latest") == {(asset, days[-1]) for asset in pipeline.ASSETS}
        assert materialise(graph, "All") == {(asset, day) for asset in pipeline.ASSETS for day in days}

    assert office.changes() == [("added", office.id(f"{days[0]}/late.txt"))]
    assert until(lambda: recorded_trace(home, today - timedelta(2))).delivered == 1
    assert [json.loads(each.body)["run_id"] for each in until(lambda: hook.requests)] == [failed.run_id]


def test_dagsters_own_command_materialises_from_the_checkout(office):
    office.put("a.txt", prose(1))
    environment = os.environ | {"DEDUP_ASSETS_CONFIG": str(office.root / "dedup.toml")}
    today = str(office.home.settings.today())
    command = ["asset", "materialize", "-m", "dedup_assets.definitions", "--select", "*", "--partition", today]
    subprocess.run([sys.executable, "-m", "dagster", *command], cwd=CHECKOUT, env=environment, check=True)
    assert office.changes() == [("added", office.id("a.txt"))]
