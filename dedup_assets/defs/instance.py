"""The home's Dagster instance: its folder, its dagster.yaml and its storage."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import dagster as dg

from dedup_assets.defs.connections import kept_open
from dedup_assets.home import Home
from dedup_assets.settings import Settings
from dedup_assets.store.sql.engines import postgresql_url

URL_VARIABLE = "DEDUP_DAGSTER_DATABASE_URL"
SCHEMA = "dedup_dagster"
"""Dagster's tables have names such as `runs` and `alembic_version`, which the user's database may have too."""

_HEADER = "# Written by dedup-assets, which replaces it whenever it differs.\n\n"
_ON_POSTGRESQL = f"""
storage:
  custom:
    module: dedup_assets.defs.postgresql_storage
    class: OwnSchemaStorage
    config:
      postgres_url:
        env: {URL_VARIABLE}
"""


def shipped(name: str) -> Path:
    """A file from the top of the checkout, which the wheel carries in this package."""
    here = Path(__file__).parent
    return here / name if (here / name).exists() else here.parents[1] / name


def folder_of(settings: Settings) -> Path:
    return settings.home / "dagster"


def prepare(home: Home) -> Path:
    """Returns the folder for DAGSTER_HOME. With PostgreSQL, it also sets URL_VARIABLE for this process."""
    folder, url = folder_of(home.settings), home.settings.database_url
    config = _HEADER + shipped("dagster.yaml").read_text("utf-8") + (_ON_POSTGRESQL if url else "")
    if url:
        os.environ[URL_VARIABLE] = postgresql_url(url.get_secret_value()).render_as_string(hide_password=False)
    with home.ledger.lock("dagster"):
        written = folder / "dagster.yaml"
        if not folder.exists():
            _create(folder, config, on_sqlite=not url)
        elif not written.exists() or written.read_text("utf-8") != config:
            _write(written, config)
        if url:
            home.ledger.create_schema(SCHEMA)
            _create_tables(folder)
    return folder


@contextmanager
def open_instance(home: Home) -> Iterator[dg.DagsterInstance]:
    """For runs in this process, whose output belongs to its terminal and not in Dagster's logs."""
    no_logs = {"module": "dagster.core.storage.noop_compute_log_manager", "class": "NoOpComputeLogManager"}
    folder = prepare(home)
    with kept_open(folder), dg.DagsterInstance.local_temp(str(folder), overrides={"compute_logs": no_logs}) as opened:
        yield opened


def _create(folder: Path, config: str, *, on_sqlite: bool) -> None:
    """Dagster takes half-made SQLite files for those of an old release, so they appear whole or not at all."""
    draft = folder.with_name("dagster.unfinished")
    shutil.rmtree(draft, ignore_errors=True)
    draft.mkdir()
    _write(draft / "dagster.yaml", config)
    if on_sqlite:
        _create_tables(draft)
    draft.rename(folder)


def _create_tables(folder: Path) -> None:
    with kept_open(folder), dg.DagsterInstance.local_temp(str(folder)):
        pass


def _write(path: Path, text: str) -> None:
    draft = path.with_suffix(".unfinished")
    draft.write_text(text, "utf-8")
    draft.replace(path)
