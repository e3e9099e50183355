"""Why a run failed, in one line."""

import re
from typing import NamedTuple

import dagster as dg

from dedup_assets.defs.step import REJECTED
from dedup_assets.feeds import redact_text


class Cause(NamedTuple):
    step: str
    line: str
    by_check: bool
    """A blocking check failed it."""


def cause_of(run_failure: dg.DagsterEvent) -> Cause:
    """Takes the event that ends a failed run."""
    event = getattr(run_failure.event_specific_data, "first_step_failure_event", None) or run_failure
    error = getattr(event.event_specific_data, "error", None)
    while error and error.cause and error.cls_name.startswith("Dagster"):  # Dagster wraps what a step raises
        error = error.cause
    line = (error.message if error else event.message or "").strip().partition("\n")[0]
    line = re.sub(r"^(\w+\.)+(?=\w+: )", "", line)  # the module of the error's class
    by_check = REJECTED in line or "DagsterAssetCheckFailedError" in line
    return Cause(event.step_key or "the run", redact_text(line), by_check)
