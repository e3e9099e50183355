"""Copies Dagster's history of runs from a home's SQLite files to PostgreSQL, with Dagster's own commands."""

import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import dagster as dg
from pydantic import SecretStr

from dedup_assets.defs.instance import folder_of, prepare
from dedup_assets.errors import DedupError
from dedup_assets.home import Home
from dedup_assets.settings import Settings
from dedup_assets.store.sql.bulk import batched

_RUNS_AN_IMPORT = 50


def copy_history(settings: Settings, database_url: str) -> int:
    """Copies the finished runs that the database lacks, and counts them. Sensors and schedules start afresh."""
    if not (folder_of(settings) / "history").exists():
        return 0
    present = set(_finished_runs(_use(settings, SecretStr(database_url))))
    folder = _use(settings, None)
    missing = [run for run in _finished_runs(folder) if run not in present]
    with TemporaryDirectory(dir=settings.home) as exports, ThreadPoolExecutor(settings.workers) as threads:
        files = {run: Path(exports, run) for run in missing}
        list(threads.map(lambda run: _dagster_debug(folder, "export", run, files[run]), missing))
        _use(settings, SecretStr(database_url))
        for some in batched(files.values(), _RUNS_AN_IMPORT):
            _dagster_debug(folder, "import", *some)
    return len(missing)


def _use(settings: Settings, database_url: SecretStr | None) -> Path:
    """Points the home's instance at that database, and returns its folder."""
    with Home(settings.model_copy(update={"database_url": database_url})) as home:
        return prepare(home)


def _finished_runs(folder: Path) -> list[str]:
    with dg.DagsterInstance.local_temp(str(folder)) as instance:
        runs = [record.dagster_run for record in instance.get_run_records(ascending=True)]
    return [run.run_id for run in runs if run.is_finished]


def _dagster_debug(folder: Path, *arguments: str | Path) -> None:
    command = [sys.executable, "-m", "dagster", "debug", *map(str, arguments)]
    if subprocess.run(command, env=os.environ | {"DAGSTER_HOME": str(folder)}, capture_output=True).returncode:
        raise DedupError(f"the ledger is copied, but `dagster debug {arguments[0]}` failed on Dagster's runs")
