"""Runs per-file work in other processes, where a crash, a hang or a runaway costs that one file and no more."""

from dedup_assets.workers.dispatch import Workers, chunks
from dedup_assets.workers.pool import Failure
from dedup_assets.workers.schedule import Split

__all__ = ["Failure", "Split", "Workers", "chunks"]
