"""A Dagster component, so that a `dg` project adds a home with a few lines of YAML."""

import dagster as dg
from pydantic import Field

from dedup_assets.defs.project import build_definitions
from dedup_assets.settings import load_settings


class DedupComponent(dg.Component, dg.Model, dg.Resolvable):
    """Takes documents from feeds and hands each on once: eight daily assets, with their checks, job and sensors."""

    config: str | None = Field(default=None, description="The dedup.toml, relative to the component's folder.")
    home: str | None = Field(default=None, description="The home, likewise, if not that of the settings.")
    key_prefix: list[str] = Field(default=[], description="Goes before each asset's key and each other name.")

    def build_defs(self, context: dg.ComponentLoadContext) -> dg.Definitions:
        home, config = (context.path / each if each else None for each in (self.home, self.config))
        return build_definitions(load_settings(home, config), self.key_prefix)
