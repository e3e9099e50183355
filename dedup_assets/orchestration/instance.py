"""The home's Dagster instance: its dagster.yaml, its storage, and the runs that were killed on it."""

from pathlib import Path

import dagster as dg

from dedup_assets.home import Home


def shipped(name: str) -> Path:
    """A file from the top of the checkout, which the wheel carries in this package."""
    here = Path(__file__).parent
    return here / name if (here / name).exists() else here.parents[1] / name


def open_instance(home: Home) -> dg.DagsterInstance:
    folder = home.settings.home / "dagster"
    folder.mkdir(exist_ok=True)
    (folder / "dagster.yaml").write_text(shipped("dagster.yaml").read_text())
    return dg.DagsterInstance.from_config(str(folder))
