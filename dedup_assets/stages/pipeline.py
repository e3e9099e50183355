"""The stages in order, for callers that run them without Dagster, and the days on which they have work."""

import time
from collections.abc import Callable
from datetime import date

from dedup_assets.home import Home
from dedup_assets.records import Report, Scope
from dedup_assets.stages import (
    boilerplate,
    extracted_structure,
    fetched_files,
    loaded_documents,
    near_duplicate_groups,
    normalised_text,
    unique_documents,
)
from dedup_assets.store import work

Stage = Callable[[Home, Scope], Report]

AFTER_LISTING: dict[str, Stage] = {
    "fetched_files": fetched_files.run,
    "extracted_structure": extracted_structure.run,
    "normalised_text": normalised_text.run,
    "unique_documents": unique_documents.run,
    "boilerplate": boilerplate.run,
    "near_duplicate_groups": near_duplicate_groups.run,
    "loaded_documents": loaded_documents.run,
}


def process(
    home: Home, scope: Scope = Scope(), *, start: str = "fetched_files", end: str = "loaded_documents"
) -> dict[str, Report]:
    names = list(AFTER_LISTING)
    return {name: AFTER_LISTING[name](home, scope) for name in names[names.index(start) : names.index(end) + 1]}


def days_with_work(home: Home, *, unchecked: bool = True) -> list[date]:
    """A sensor leaves `unchecked` documents out: one that always breaks would launch a run at every tick."""
    with home.ledger.read() as connection:
        return sorted(map(date.fromisoformat, work.days(connection, time.time(), unchecked=unchecked)))
