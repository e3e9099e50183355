"""Faults under the whole command, with Dagster: no lock is left, no run stays started and no worker is orphaned."""

import os
import signal
from pathlib import Path

import dagster as dg
import pytest

from dedup_assets.corpus import Corpus
from dedup_assets.defs.instance import URL_VARIABLE, prepare
from dedup_assets_tests.faults.scene import DAYS, fill, result, start, succeed
from dedup_assets_tests.harness import Harness
from dedup_assets_tests.makers import prose
from dedup_assets_tests.postgresql_server import PASSWORD
from dedup_assets_tests.workers.hazards import FORMAT, eventually, hanging, has_ended

HAZARDS = {"DEDUP_ASSETS_READING__FORMATS": f'["{FORMAT}"]', "PYTHONPATH": str(Path(__file__).parents[2])}
SENSOR = """
import dagster as dg
from dedup_assets.home import Home
from dedup_assets import build_definitions
from dedup_assets.defs.instance import prepare
from dedup_assets.settings import load_settings

with Home(load_settings()) as home, dg.DagsterInstance.from_config(str(prepare(home))) as instance:
    definitions = build_definitions(home.settings)
    context = dg.build_sensor_context(instance=instance, definitions=definitions)
    for request in definitions.resolve_sensor_def("days_with_work").evaluate_tick(context).run_requests:
        definitions.resolve_job_def("dedup").execute_in_process(instance=instance, tags=request.tags)
"""


@pytest.fixture
def instance(harness, monkeypatch):
    monkeypatch.setenv(URL_VARIABLE, "")
    with dg.DagsterInstance.from_config(str(prepare(harness.home))) as instance:
        yield instance


def statuses(instance):
    return [run.status.value for run in instance.get_runs(ascending=True)]


def hang(harness, instance, name):
    """Starts a run, and returns it once Dagster has started it and a worker hangs on a file."""
    harness.put(name, f"hazard: hang-once {harness.root / name}")
    earlier = len(statuses(instance))
    run = start(harness, "run", harness.inbox / name, env=HAZARDS, start_new_session=True)
    worker, _ = hanging(harness.root / name)
    eventually(lambda: statuses(instance)[earlier:] == ["STARTED"])
    return run, worker


def test_ctrl_c_and_kill(harness, instance):
    harness.list(fill(harness))
    run, worker = hang(harness, instance, "interrupted")
    os.killpg(run.pid, signal.SIGINT)
    errors = run.communicate(timeout=60)[1]
    assert (run.returncode, errors.count("\n"), "interrupted" in errors) == (130, 1, True), errors
    eventually(lambda: has_ended(worker), seconds=5)
    assert "STARTED" not in statuses(instance)

    run, worker = hang(harness, instance, "killed")
    run.kill()
    run.communicate()
    eventually(lambda: has_ended(worker), seconds=5)

    succeed(start(harness, "run", env=HAZARDS))
    assert statuses(instance)[1:] == ["FAILURE", "SUCCESS"]
    assert [each.flags for each in harness.documents() if each.flags or not each.text] == [["invoice_copy"]]
    assert result(harness)["unfinished"] == []
    assert "pending" not in {each.outcome for each in harness.deliveries()}


def test_postgresql_goes_away_under_a_run(tmp_path, postgresql, postgresql_url, monkeypatch):
    harness = Harness(tmp_path, database_url=postgresql_url)
    monkeypatch.setenv(URL_VARIABLE, "")
    with harness.home, dg.DagsterInstance.from_config(str(prepare(harness.home))) as instance:
        run, worker = hang(harness, instance, "slow")
        postgresql.stop()
        try:
            worker.kill()
            errors = run.communicate(timeout=120)[1]
        finally:
            postgresql.start()
        assert (run.returncode, "Traceback" in errors, PASSWORD in errors) == (1, False, False), errors
        succeed(start(harness, "run", env=HAZARDS))
        assert statuses(instance) == ["FAILURE", "SUCCESS"]
        assert [(each.flags, len(each.sources)) for each in harness.documents()] == [([], 1)]


def test_a_backfill_races_the_sensor_and_the_api(harness, instance):
    texts = [prose(n, 80) for n in range(90)]
    rows = [{"id": n, "text": texts[n % 90], "received": DAYS[n % 4 % 3]} for n in range(270)]
    harness.list(harness.manifest(rows))
    racers = [start(harness, program=("-c", SENSOR)), start(harness, "run", "--from", DAYS[0], "--to", DAYS[1])]
    added = []
    with Corpus(settings=harness.home.settings) as corpus:
        eventually(lambda: statuses(instance) or any(each.poll() is not None for each in racers))
        while len(added) < 30 or (any(each.poll() is None for each in racers) and len(added) < 900):
            added.append(corpus.add(texts[len(added) * 7 % 90].encode(), name=f"added {len(added)}"))
    for each in racers:
        succeed(each)
    succeed(start(harness, "run"))

    documents = harness.documents()
    assert sorted(each.text for each in documents) == sorted(texts)
    assert sum(len(each.sources) for each in documents) == len(rows) + len(added)
    assert {each.document_id for each in added} <= {each.document_id for each in documents}
    assert sorted(name for kind, name in result(harness)["changes"] if kind == "added") == sorted(
        each.document_id for each in documents
    )
    assert set(statuses(instance)) == {"SUCCESS"}
