"""The keys and names of one home's definitions."""

from dataclasses import dataclass

import dagster as dg

from dedup_assets.stages.pipeline import ASSETS


@dataclass(frozen=True)
class Names:
    """Puts a prefix before every key and name, so that one Dagster project can hold several homes."""

    prefix: tuple[str, ...] = ()

    def __call__(self, name: str) -> str:
        return "_".join((*self.prefix, name)).replace("-", "_")

    def asset(self, name: str) -> dg.AssetKey:
        return dg.AssetKey([*self.prefix, name])

    @property
    def job(self) -> str:
        return self("dedup")

    @property
    def home(self) -> str:
        """The key of the resource that opens the ledger, the files and the workers."""
        return self("dedup_home")

    @property
    def days(self) -> str:
        return self("dedup_days")

    @property
    def feeds(self) -> str:
        return self("dedup_feeds")

    def owns(self, run: dg.DagsterRun) -> bool:
        """Whether a run is of this home's job, or materialises any of its assets."""
        return run.job_name == self.job or any(self.asset(name) in (run.asset_selection or ()) for name in ASSETS)
