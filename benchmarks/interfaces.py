"""One ingest of mixed files, small and large, through each interface and with each production part."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from datetime import date
from pathlib import Path
from statistics import median
from typing import Any

import httpx
from distributed import LocalCluster

from benchmarks import office
from benchmarks.bench import COMMAND, Bench, Figure
from dedup_assets import Corpus
from dedup_assets_tests.postgresql_server import postgresql_server

SIZES = (20, 4_000)

_ADD = """
import pathlib, sys, dedup_assets
dedup_assets.Corpus(sys.argv[1]).add_many(sorted(pathlib.Path(sys.argv[2]).iterdir()))
"""
_CONFIG = """
[fetching]
poll_seconds = 3600
[[feeds]]
name = "inbox"
location = "ui-inbox"
"""
_LAUNCH = """mutation($day: String!) { launchRun(executionParams: {
    selector: {repositoryLocationName: "dedup_assets", repositoryName: "__repository__", jobName: "dedup"},
    executionMetadata: {tags: [{key: "dagster/partition", value: $day}]}
}) { ... on LaunchRunSuccess { run { id } } } }"""
_STATUS = "query($id: ID!) { runOrError(runId: $id) { ... on Run { status } } }"
_TICKS = """{ sensorOrError(sensorSelector: {
    repositoryLocationName: "dedup_assets", repositoryName: "__repository__", sensorName: "days_with_work"
}) { ... on Sensor { sensorState { ticks(statuses: [SKIPPED]) { id } } } } }"""


def measure(bench: Bench) -> Iterator[Figure]:
    for size in SIZES:
        yield from _ingests(bench, office.fill(bench.fresh("office"), size), size)


def _ingests(bench: Bench, inbox: Path, size: int) -> Iterator[Figure]:
    def run(**settings: str) -> float:
        environment = {f"DEDUP_ASSETS_{name.upper()}": value for name, value in settings.items()}
        return bench.ours(bench.fresh("home"), "run", inbox, environment=environment)

    def figure(what: str, once: Callable[[], float]) -> Figure:
        return Figure(f"{size:,} texts: {what}", median(once() for _ in range(bench.repeats)), "s")

    yield figure("the command", run)
    yield figure("add_many", lambda: bench.seconds(sys.executable, "-c", _ADD, bench.fresh("home"), inbox))
    yield figure("a run launched in the UI", lambda: _in_the_ui(bench, inbox))
    with postgresql_server(durable=True) as server:
        yield figure("the command, on PostgreSQL", lambda: run(database_url=server.new_database()))
    with LocalCluster(n_workers=os.cpu_count(), threads_per_worker=1, dashboard_address="127.0.0.1:0") as dask:
        yield figure("the command, on Dask", lambda: run(dask_scheduler=dask.scheduler_address))


def _in_the_ui(bench: Bench, inbox: Path) -> float:
    """From the request that the Materialize button sends until the run shows as a success."""
    home, watched = bench.fresh("home"), bench.fresh("ui-inbox")
    watched.mkdir()
    with _ui(bench, home) as ask:
        # The sensor has looked once, and will not again, so the launched run does all of the work.
        _until(lambda: ask(_TICKS)["sensorOrError"]["sensorState"]["ticks"])
        time.sleep(5)
        for path in inbox.iterdir():
            (watched / path.name).hardlink_to(path)
        began = time.perf_counter()
        run = ask(_LAUNCH, day=str(date.today()))["launchRun"]["run"]["id"]
        _until(lambda: ask(_STATUS, id=run)["runOrError"]["status"] == "SUCCESS")
        took = time.perf_counter() - began
    with Corpus(home) as corpus:
        if not corpus.table("documents").num_rows:
            raise SystemExit("the run launched in the UI loaded nothing")
    return took


@contextmanager
def _ui(bench: Bench, home: Path) -> Iterator[Callable[..., Any]]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    (config := bench.work / "ui.toml").write_text(_CONFIG)
    command = [COMMAND, "--home", home, "--config", config, "ui", "--port", str(port)]
    with (
        (bench.work / "last.log").open("w") as log,
        subprocess.Popen(command, stdout=log, stderr=log) as process,
        httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60, trust_env=False) as client,
    ):
        try:
            yield lambda query, **given: client.post("/graphql", json={"query": query, "variables": given}).json()[
                "data"
            ]
        finally:
            process.terminate()


def _until(condition: Callable[[], object], seconds: float = 600) -> None:
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline:
        with suppress(httpx.TransportError, KeyError):
            if condition():
                return
        time.sleep(0.25)
    raise SystemExit("the UI did not get there: see last.log")
