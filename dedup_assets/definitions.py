"""What Dagster loads: the pipeline for the home and the dedup.toml that the environment names."""

import dagster as dg

from dedup_assets.cli import collect_garbage_rarely
from dedup_assets.defs.project import build_definitions
from dedup_assets.settings import load_settings

collect_garbage_rarely()
# The executor applies to what is materialised from the asset graph, outside the job.
defs = dg.Definitions.merge(build_definitions(load_settings()), dg.Definitions(executor=dg.in_process_executor))
