"""The checks: plain functions that each test one property, and name the offenders.

They run inside every run, on its days against the whole history, and on everything for `dedup-assets check`.
Work that another process has yet to finish is never a fault.
"""

from collections.abc import Callable
from typing import Literal, NamedTuple

from msgspec import Struct

from dedup_assets.checks import accounting, mirrors, pairs, symptoms, uniqueness
from dedup_assets.checks.finding import Finding
from dedup_assets.home import Home
from dedup_assets.records import Scope

MOST_OFFENDERS = 1_000


class Result(Struct):
    name: str
    blocking: bool
    """A failure fails `dedup-assets check`. Any other is a warning."""
    passed: bool
    message: str
    offenders: list[str]
    """Ids of documents, deliveries or reviews; the first MOST_OFFENDERS of them."""


class Check(NamedTuple):
    find: Callable[[Home, Scope], Finding]
    asset: str
    """The asset after which it runs."""
    level: Literal["blocking", "error", "warning"]
    """An error fails `dedup-assets check`, but holds no document back."""

    @property
    def name(self) -> str:
        return self.find.__name__

    def run(self, home: Home, scope: Scope) -> Result:
        try:
            found = self.find(home, scope)
        except Exception as error:
            if self.level == "blocking":
                raise
            found = Finding(f"the check itself broke: {error!r}", [self.name])
        offenders = list(found.offenders[:MOST_OFFENDERS])
        return Result(self.name, self.level != "warning", not offenders, found.message, offenders)


CHECKS = (
    Check(uniqueness.unique_bytes, "unique_documents", "blocking"),
    Check(uniqueness.unique_text, "unique_documents", "blocking"),
    Check(uniqueness.unique_invoices, "unique_documents", "blocking"),
    Check(accounting.deliveries_accounted_for, "unique_documents", "blocking"),
    Check(symptoms.none_unchecked, "unique_documents", "warning"),
    Check(symptoms.open_reviews, "unique_documents", "warning"),
    Check(accounting.published_once, "loaded_documents", "blocking"),
    Check(pairs.known_pairs, "loaded_documents", "error"),
    Check(symptoms.feeds_listed, "loaded_documents", "warning"),
    Check(mirrors.mirrors_up_to_date, "loaded_documents", "warning"),
    Check(symptoms.versions_current, "loaded_documents", "warning"),
    Check(symptoms.similarities_spread, "loaded_documents", "warning"),
)
DEEP_CHECKS = (Check(accounting.stored_bytes_intact, "fetched_files", "error"),)


def run_checks(home: Home, scope: Scope = Scope(), deep: bool = False) -> list[Result]:
    """`deep` also reads every stored file."""
    return [check.run(home, scope) for check in CHECKS + (DEEP_CHECKS if deep else ())]
