"""The checks: plain functions that each test one property, and name the offenders.

To add one, write a function `(home, scope) -> Finding` with a docstring, and list it in `CHECKS`.
Work that another process has yet to finish is never a fault.
"""

from collections.abc import Callable
from datetime import date
from enum import Enum, auto
from typing import NamedTuple

from msgspec import Struct

from dedup_assets.checks import accounting, failures, intake, kernels, pairs, symptoms, uniqueness
from dedup_assets.checks.failures import Alert
from dedup_assets.checks.finding import Finding
from dedup_assets.home import Home
from dedup_assets.records import Scope

MOST_OFFENDERS = 1_000
_DAYS_NAMED = 5


class Level(Enum):
    BLOCKING = auto()
    """Fails `dedup-assets check` and the run. The offending documents are not published until it passes."""
    ERROR = auto()
    """Fails `dedup-assets check`, but holds no document back."""
    WARNING = auto()


class CheckResult(Struct):
    name: str
    blocking: bool
    """A failure fails `dedup-assets check`. Any other is a warning."""
    passed: bool
    message: str
    offenders: list[str]
    """Ids of documents, deliveries or reviews, or names of feeds; the first MOST_OFFENDERS of them."""
    days: list[str] = []
    """The days that hold the offenders."""


class Check(NamedTuple):
    find: Callable[[Home, Scope], Finding]
    asset: str
    """The asset after which it runs."""
    level: Level
    watched: bool = False
    """The sensor `trace` runs it too, as its fault may cause no run."""

    @property
    def name(self) -> str:
        return self.find.__name__

    @property
    def rejects(self) -> bool:
        """Whether it runs before the load, and so can keep its offenders from being published."""
        return self.level is Level.BLOCKING and self.asset != "loaded_documents"

    def run(self, home: Home, scope: Scope, run_id: str | None = None) -> CheckResult:
        """Runs the check, records its offenders in the ledger, and queues an alert if any of them is new."""
        with home.ledger.read() as connection:
            known = failures.offenders_of(connection, self.name)
        try:
            found = self.find(home, self._widened(home, scope))
        except Exception as error:
            if self.level is Level.BLOCKING:
                raise
            found = Finding(f"the check itself broke: {error!r}", [self.name])
        shown, is_error = list(found.offenders[:MOST_OFFENDERS]), self.level is not Level.WARNING
        with home.ledger.read() as connection:
            offenders = failures.locate(connection, found.offenders if self.rejects else shown)
        days = sorted({each.day for each in offenders if each.day})
        message = f"{found.message}, on {_listed(days)}" if days else found.message
        if known != set(found.offenders if self.rejects else shown):
            with home.ledger.write() as connection:
                # What a run beside this one has found meanwhile must not be erased by an older finding.
                is_outdated = failures.offenders_of(connection, self.name) != known
                if not is_outdated and failures.replace(connection, self.name, offenders, rejected=self.rejects):
                    text, severity = f"The check {self.name} failed: {message}", "error" if is_error else "warn"
                    failures.queue_alert(connection, Alert("check_failed", text, run_id, self.name, severity, shown))
            if is_outdated:
                return self.run(home, scope, run_id)
        return CheckResult(self.name, is_error, not shown, message, shown, days)

    def _widened(self, home: Home, scope: Scope) -> Scope:
        """Adds the days on which it has failed before, and those of all documents that the load would publish."""
        if scope.days is None:
            return scope
        with home.ledger.read() as connection:
            days = failures.days_of(connection, self.name)
            days += failures.days_awaiting_load(connection) if self.rejects else []
        return Scope(days=tuple(sorted({*scope.days, *map(date.fromisoformat, days)})))


def _listed(days: list[str]) -> str:
    more = len(days) - _DAYS_NAMED
    return ", ".join(days[:_DAYS_NAMED]) + (f" and {more:,} more days" if more > 0 else "")


CHECKS = (
    Check(intake.feeds_listed, "deliveries", Level.WARNING, watched=True),
    Check(intake.feeds_delivering, "deliveries", Level.WARNING, watched=True),
    Check(uniqueness.unique_bytes, "unique_documents", Level.BLOCKING),
    Check(uniqueness.unique_text, "unique_documents", Level.BLOCKING),
    Check(uniqueness.unique_invoices, "unique_documents", Level.BLOCKING),
    Check(accounting.deliveries_accounted_for, "unique_documents", Level.BLOCKING),
    Check(symptoms.none_unchecked, "unique_documents", Level.WARNING),
    Check(symptoms.open_reviews, "unique_documents", Level.WARNING),
    Check(intake.filters_as_usual, "loaded_documents", Level.WARNING, watched=True),
    Check(intake.mirrors_up_to_date, "loaded_documents", Level.WARNING, watched=True),
    Check(symptoms.consumers_reached, "loaded_documents", Level.WARNING, watched=True),
    Check(symptoms.versions_current, "loaded_documents", Level.WARNING),
    Check(symptoms.similarities_spread, "loaded_documents", Level.WARNING),
    Check(pairs.known_pairs, "loaded_documents", Level.ERROR),
    Check(accounting.published_once, "loaded_documents", Level.BLOCKING),
)
DEEP_CHECKS = (
    Check(accounting.stored_bytes_intact, "fetched_files", Level.ERROR),
    Check(kernels.signatures_match_datasketch, "near_duplicate_groups", Level.ERROR),
)
"""Too slow for every run: only `check --deep` runs them."""


def reject_offenders(home: Home) -> list[CheckResult]:
    """Runs the checks that keep documents from being published, over all days, and returns those that fail."""
    results = (check.run(home, Scope()) for check in CHECKS if check.rejects)
    return [each for each in results if not each.passed]


def run_checks(home: Home, scope: Scope = Scope(), deep: bool = False) -> list[CheckResult]:
    return [check.run(home, scope) for check in CHECKS + (DEEP_CHECKS if deep else ())]
