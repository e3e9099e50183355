import os
import signal
import subprocess
import sys
import time
from datetime import date

import dagster as dg
import pytest
from sqlalchemy import inspect

from dedup_assets.defs import assets, instance
from dedup_assets.defs.in_process import Launch, run_days
from dedup_assets.settings import ConsumerSettings
from dedup_assets.stages import pipeline
from dedup_assets_tests.defs.ticking import forget_claims, status
from dedup_assets_tests.harness import Harness
from dedup_assets_tests.makers import edited, prose

DAYS = ["2001-05-06", "2026-03-01", "2026-03-02"]


def run(harness, *rows, file="feed.csv"):
    harness.list(harness.manifest(rows, file))
    return run_days(harness.home, Launch(pipeline.days_with_work(harness.home)))


def opened(home):
    return dg.DagsterInstance.from_config(str(instance.prepare(home)))


def test_one_run_covers_exactly_the_days_with_work(tmp_path, database_url, capfd, monkeypatch):
    monkeypatch.setenv(instance.URL_VARIABLE, "")
    outbox = ConsumerSettings(name="erp", kind="folder", target=str(tmp_path / "out"))
    harness = Harness(tmp_path, database_url=database_url, consumers=[outbox])
    texts = [prose(1), prose(1), edited(prose(1), 1, 4)]
    with harness.home as home:
        result = run(
            harness, *({"id": "secret name", "text": t, "received": d} for t, d in zip(texts, DAYS, strict=True))
        )
        assert result == (None, [])
        assert capfd.readouterr() == ("", "")
        with opened(home) as dagster:
            assert [(each.job_name, each.is_success) for each in dagster.get_runs()] == [("dedup", True)]
            shown = {}
            for asset in pipeline.STAGES:
                records = dagster.fetch_materializations(dg.AssetKey(asset), 10).records
                shown[asset] = {each.partition_key: each.asset_materialization.metadata for each in records}
                assert sorted(shown[asset]) == DAYS
        assert shown["extracted_structure"][DAYS[2]]["this_run"].value["extracted"] == 2
        assert shown["loaded_documents"][DAYS[2]]["this_run"].value["sent"] == 2
        assert [shown["unique_documents"][day]["same_bytes"].value for day in DAYS] == [0, 1, 0]
        assert "| 0.90 to 0.95 | 1 |" in shown["near_duplicate_groups"][DAYS[2]]["similarities"].value
        assert shown["loaded_documents"][DAYS[0]]["day_page"].value == "http://127.0.0.1:3001/days/2001-05-06"
        assert "secret name" not in repr(shown)
        if database_url:
            assert "127.0.0.1" not in (home.settings.home / "dagster/dagster.yaml").read_text()
            tables = inspect(home.ledger.engine)
            assert "runs" in tables.get_table_names(instance.SCHEMA) and not tables.get_table_names("public")


def test_a_blocking_check_fails_the_day_that_holds_its_offenders(harness):
    run(harness, {"id": "a", "text": prose(1), "received": DAYS[0]})
    forget_claims(harness)
    rows = {"id": "b", "text": prose(1), "received": DAYS[0]}, {"id": "c", "text": prose(2), "received": DAYS[2]}
    result = run(harness, *rows, file="more.csv")
    assert f"rejected documents ({DAYS[0]}: unique_bytes" in result.error
    assert [(each.name, len(each.offenders)) for each in result.failed_checks] == [("unique_bytes", 2)]
    assert harness.changes() == [("added", harness.id("a")), ("added", harness.id("c"))]
    with opened(harness.home) as dagster:
        assert status(dagster, "loaded_documents", [DAYS[0], DAYS[2]]) == ["FAILED", "MATERIALIZED"]


@pytest.mark.parametrize(("asset", "stage"), [("fetched_files", "fetch_files"), ("boilerplate", "learn_boilerplate")])
def test_an_error_fails_the_run_in_one_line(harness, monkeypatch, asset, stage):
    def full(home, scope):
        raise OSError(28, "No space left on device\nand more")

    monkeypatch.setattr(assets, stage, full)
    result = run(harness, {"id": "a", "text": prose(1)})
    assert result.error == f"the run failed: {asset}: OSError: [Errno 28] No space left on device"
    with opened(harness.home) as dagster:
        assert [each.status for each in dagster.get_runs()] == [dg.DagsterRunStatus.FAILURE]


STUCK_RUN = """
import sys, time
from pathlib import Path
from dedup_assets.home import Home
from dedup_assets.defs import assets
from dedup_assets.defs.in_process import Launch, run_days
from dedup_assets.settings import Settings
from dedup_assets.stages import pipeline

assets.extract_structure = lambda home, scope: time.sleep(600)
try:
    with Home(Settings(home=Path(sys.argv[1]))) as home:
        run_days(home, Launch(pipeline.days_with_work(home)))
except KeyboardInterrupt:
    sys.exit(130)
"""


@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT], ids=["killed", "interrupted"])
def test_a_run_that_is_ended_does_not_stay_started(tmp_path, how):
    harness = Harness(tmp_path)
    harness.list(harness.manifest([{"id": "a", "text": prose(1), "received": DAYS[0]}]))
    with harness.home as home, opened(home) as dagster:
        with subprocess.Popen([sys.executable, "-c", STUCK_RUN, home.settings.home], stderr=subprocess.PIPE) as stuck:
            while not dagster.get_materialized_partitions(dg.AssetKey("fetched_files")):
                assert stuck.poll() is None
                time.sleep(0.1)
            os.kill(stuck.pid, how)
            assert (stuck.wait(60), stuck.stderr.read()) in ((130, b""), (-signal.SIGKILL, b""))
        assert not run_days(home, Launch([date.fromisoformat(DAYS[0])])).error
        assert [(each.is_finished, each.is_success) for each in dagster.get_runs()] == [(True, True), (True, False)]
        assert len(harness.documents()) == 1
