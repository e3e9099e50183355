"""The stages in order, for callers that run them without Dagster, and the days on which they have work."""

import time
from collections.abc import Callable
from datetime import date

from dedup_assets.home import Home
from dedup_assets.records import Report, Scope
from dedup_assets.stages import work
from dedup_assets.stages.boilerplate.stage import learn_boilerplate
from dedup_assets.stages.extracted_structure.stage import extract_structure
from dedup_assets.stages.fetched_files.stage import fetch_files
from dedup_assets.stages.loaded_documents.screening import Screening
from dedup_assets.stages.loaded_documents.stage import load_documents, mark_unscreened
from dedup_assets.stages.near_duplicate_groups.stage import group_near_duplicates
from dedup_assets.stages.normalised_text.stage import normalise_texts
from dedup_assets.stages.unique_documents.stage import collapse_copies

Stage = Callable[[Home, Scope], Report]

AFTER_LISTING: dict[str, Stage] = {
    "fetched_files": fetch_files,
    "extracted_structure": extract_structure,
    "normalised_text": normalise_texts,
    "unique_documents": collapse_copies,
    "boilerplate": learn_boilerplate,
    "near_duplicate_groups": group_near_duplicates,
    "loaded_documents": load_documents,
}
STAGES = ("deliveries", *AFTER_LISTING)
ASSETS = (*STAGES, "passages")
"""Passages are cut only for those who ask, so `process` leaves them out."""


def process(
    home: Home, scope: Scope = Scope(), *, start: str = "fetched_files", end: str = "loaded_documents"
) -> dict[str, Report]:
    names = list(AFTER_LISTING)
    return {name: AFTER_LISTING[name](home, scope) for name in names[names.index(start) : names.index(end) + 1]}


def reserve_owners(home: Home) -> None:
    """Waits for the owners that a run has listed, and takes over what others have left and no run is at work on."""
    if home.reservations:
        home.reservations.wait()
        mark_unscreened(home)
        with home.ledger.read() as connection:
            home.reservations.take_over(work.owners_with_work(connection, time.time()))


def days_with_work(home: Home, *, unchecked: bool = True) -> list[date]:
    """A sensor leaves `unchecked` documents out: one that always breaks would launch a run at every tick."""
    with home.ledger.read() as connection:
        days = work.days_with_work(connection, time.time(), unchecked=unchecked)
        unscreened = Screening(connection, home.settings).stale_day()
    return sorted(days | {unscreened} if unscreened else days)
