"""What one command did: the fate of the deliveries that it recorded, and of earlier ones that it took up."""

from msgspec import Struct, field

from dedup_assets.feeds.filters import CLUTTER
from dedup_assets.home import Home
from dedup_assets.records import Outcome, Report
from dedup_assets.reports.queries import receipts
from dedup_assets.store.views import Selection

_SHOWN = 5
_FAILURES = ["fetch_failed", "given_up", "not_found"]
_INTENDED = {"include", "exclude", "since", "until", "signature_logo", *(each.name for each in CLUTTER)}
"""Reasons for skipping that need nobody's attention."""


class Trouble(Struct):
    kind: str
    location: str
    cause: str


class Receipt(Struct, kw_only=True):
    delivered: int = 0
    outcomes: Report = field(default_factory=Report)
    duplicates: Report = field(default_factory=Report)
    """By proof."""
    skipped: Report = field(default_factory=Report)
    """By reason."""
    grouped: int = 0
    """New documents that are in a group."""
    flagged: int = 0
    flags: Report = field(default_factory=Report)
    troubles: list[Trouble] = []
    """The first few of each kind."""
    being_retried: int = 0
    """Failed fetches of this and earlier runs."""


class Mark(Struct):
    """Where the ledger stood when a command began."""

    last_delivery: int
    unsettled: list[int] = []


def mark(home: Home) -> Mark:
    with home.ledger.read() as connection:
        return Mark(receipts.last_delivery(connection))


def with_unsettled(home: Home, began: Mark, selection: Selection) -> Mark:
    """Call it between listing and processing, since a listing can make earlier deliveries pending again."""
    with home.ledger.read() as connection:
        return Mark(began.last_delivery, receipts.unsettled(connection, began.last_delivery, selection))


def receipt(home: Home, began: Mark, selection: Selection = Selection()) -> Receipt:
    span = began.last_delivery, began.unsettled
    with home.ledger.read() as connection:
        made = Receipt(being_retried=receipts.being_retried(connection, selection))
        for row in receipts.counts(connection, *span):
            _count(made, *row)
        found = {}
        if made.outcomes[Outcome.FAILED]:
            found["failed"] = receipts.with_reason(connection, *span, _FAILURES, _SHOWN)
        if unintended := sorted(made.skipped.keys() - _INTENDED):
            found["skipped"] = receipts.with_reason(connection, *span, unintended, _SHOWN)
        if made.flags["unreadable"]:
            found["unreadable"] = receipts.unreadable(connection, *span, _SHOWN)
    made.troubles = [Trouble(kind, *row) for kind, rows in found.items() for row in rows]
    return made


def _count(made: Receipt, outcome: str, reason: str, flags: str | None, grouped: bool, count: int) -> None:
    made.delivered += count
    made.outcomes[outcome] += count
    if outcome == Outcome.DUPLICATE:
        made.duplicates[reason] += count
    elif outcome == Outcome.SKIPPED:
        made.skipped[reason] += count
    elif outcome == Outcome.NEW:
        made.grouped += count * grouped
        made.flagged += count * bool(flags)
        made.flags.update(dict.fromkeys((flags or "").split(), count))
