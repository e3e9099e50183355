"""Dagster's wiring: assets, checks, sensors and the instance. Importing this package does not yet import Dagster."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from dedup_assets.settings import Settings

if TYPE_CHECKING:
    from dagster import Definitions


def build_definitions(settings: Settings, key_prefix: str | Sequence[str] = ()) -> "Definitions":
    """The assets, checks, job, schedule and sensors, to merge into a Dagster project of one's own.

    `key_prefix` goes before each asset's key and each other name, so one project can hold several homes.
    """
    from dedup_assets.defs.project import definitions

    return definitions(settings, (key_prefix,) if isinstance(key_prefix, str) else tuple(key_prefix))
