"""What one command did: the outcomes of the deliveries that it recorded, and of earlier ones that it took up."""

import time
from collections.abc import Sequence
from typing import Any

from msgspec import Struct, field
from sqlalchemy import Connection, Select, func, select, union_all

from dedup_assets.feeds.filters import IGNORED_FILES
from dedup_assets.home import Home
from dedup_assets.records import NO_OWNER, Outcome, Report, Scope
from dedup_assets.stages.deliveries.stage import Listing
from dedup_assets.stages.fetched_files.queries import DUE
from dedup_assets.store.schema.documents import documents
from dedup_assets.store.schema.intake import contents, deliveries
from dedup_assets.store.sql.bulk import KEYS, for_keys
from dedup_assets.store.sql.scope import owned
from dedup_assets.store.views import Selection

_SHOWN = 5
_FAILURES = ["fetch_failed", "given_up", "not_found"]
_INTENDED = {
    "include",
    "exclude",
    "since",
    "until",
    "signature_logo",
    "not_an_invoice",
    *(each.name for each in IGNORED_FILES),
}
"""Reasons for skipping that need nobody's attention."""

_WITH_DOCUMENTS = deliveries.outerjoin(documents, documents.c.id == deliveries.c.id)
_KIND = deliveries.c.outcome, deliveries.c.reason, documents.c.flags, documents.c.principal.is_not(None)
_COUNTS = select(*_KIND, func.count()).select_from(_WITH_DOCUMENTS).group_by(*_KIND)
_PROBLEMS = (
    select(deliveries.c.location, func.coalesce(deliveries.c.detail, contents.c.problem))
    .select_from(_WITH_DOCUMENTS.outerjoin(contents, contents.c.id == deliveries.c.content))
    .limit(_SHOWN)
)
_OWNERS_OF_FILES = select(documents.c.owner).where(~documents.c.flags.contains("fields_only")).distinct()


class DeliveryProblem(Struct):
    kind: str
    location: str
    cause: str


class RunSummary(Struct, kw_only=True):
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
    troubles: list[DeliveryProblem] = []
    """The first few of each kind."""
    being_retried: int = 0
    """Failed fetches of this and earlier runs."""


class Checkpoint(Struct):
    """Where the ledger stood when a command began."""

    last_delivery: int
    pending: list[int] = []
    """Earlier deliveries that the command works on."""


def checkpoint(home: Home) -> Checkpoint:
    """Notes the latest delivery, before a command records more."""
    with home.ledger.read() as connection:
        return Checkpoint(connection.scalar(select(func.max(deliveries.c.id))) or 0)


def with_pending(home: Home, began: Checkpoint, selection: Selection) -> Checkpoint:
    """Adds the earlier deliveries that are pending or due. Call it after listing, which can make them pending again."""
    # Adding zero keeps the planner on the index of outcomes.
    earlier = select(deliveries.c.id).where(deliveries.c.id + 0 <= began.last_delivery, *selection.of(deliveries))
    statement = union_all(earlier.where(deliveries.c.outcome == Outcome.PENDING), earlier.where(DUE))
    with home.ledger.read() as connection:
        return Checkpoint(began.last_delivery, list(connection.scalars(statement, {"now": time.time()})))


def summarise(home: Home, began: Checkpoint, selection: Selection = Selection()) -> RunSummary:
    """Counts what has become of the deliveries since the mark."""
    own = owned(deliveries, Scope(owners=home.reservations.everyone() if home.reservations else None))
    retried = deliveries.c.outcome == Outcome.FAILED, deliveries.c.retry_at.is_not(None), *selection.of(deliveries)
    with home.ledger.read() as connection:
        made = RunSummary(being_retried=connection.execute(select(func.count()).where(own, *retried)).scalar_one())
        for row in _since(connection, began, _COUNTS.where(own)):
            _count(made, *row)
        unintended = sorted(made.skipped.keys() - _INTENDED)
        for kind, any_found, condition in (
            ("failed", made.outcomes[Outcome.FAILED], deliveries.c.reason.in_(_FAILURES)),
            ("skipped", unintended, deliveries.c.reason.in_(unintended)),
            ("unreadable", made.flags["unreadable"], documents.c.flags.contains("unreadable")),
        ):
            if any_found:
                rows = _since(connection, began, _PROBLEMS.where(own, condition))
                made.troubles += [DeliveryProblem(kind, *row) for row in rows[:_SHOWN]]
    return made


def unmatched_owners(home: Home, listings: Sequence[Listing]) -> list[str]:
    """Points out history that protects from nothing, because its owner is not the one under which invoices arrive."""
    loaded = {owner for each in listings if each.history for owner in each.history.invoices}
    histories = {each.feed for each in listings if each.history}
    standing = [feed for feed in home.settings.feeds if feed.name not in histories]
    fed = {feed.owner for feed in standing if not feed.owner_pattern}
    if loaded - fed:
        with home.ledger.read() as connection:
            fed.update(connection.scalars(_OWNERS_OF_FILES))
    groups = {company.group for company in home.settings.invoices.companies if company.owner in fed} - {None}
    grouped = {company.owner for company in home.settings.invoices.companies if company.group in groups}
    unknown = loaded - (fed - {NO_OWNER}) - grouped if fed else loaded & {NO_OWNER}
    others = f"feeds have {', '.join(map(repr, sorted(fed)[:_SHOWN]))}: give --owner" if fed else "give each row one"
    whose = [f"the owner {owner!r}, which no feed has" if owner else "no owner" for owner in sorted(unknown)]
    return [f"history is loaded under {each}, so no invoice is matched with it; {others}" for each in whose]


def _since(connection: Connection, began: Checkpoint, statement: Select[*tuple[Any, ...]]) -> list[Any]:
    earlier = for_keys(connection, statement.where(deliveries.c.id.in_(KEYS)), began.pending)
    return [*earlier, *connection.execute(statement.where(deliveries.c.id > began.last_delivery))]


def _count(made: RunSummary, outcome: str, reason: str, flags: str | None, grouped: bool, count: int) -> None:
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
