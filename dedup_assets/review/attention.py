"""What needs a person: failed checks, feeds that are down and consumers that are behind."""

from typing import NamedTuple

from starlette.responses import Response

from dedup_assets.actions.handoff.sending import backlog
from dedup_assets.checks import CHECKS, DEEP_CHECKS, Level, failures, intake, queries, symptoms
from dedup_assets.errors import NotFoundError
from dedup_assets.review.visit import Visit
from dedup_assets.store.origins import StoredFeed
from dedup_assets.store.views import document_rows

MOST_COUNTED = 10_000
"""Of the changes that a consumer is owed."""

_CHECKS = {check.name: check for check in CHECKS + DEEP_CHECKS}
_SHOWN_AS_THEY_ARE_NOW = (intake.feeds_listed.__name__, symptoms.consumers_reached.__name__)


class FailedCheck(NamedTuple):
    name: str
    expectation: str
    is_error: bool
    offenders: int


class LateConsumer(NamedTuple):
    name: str
    waiting: int | None
    """None where the count would tell of other owners' changes."""
    problem: str | None


class Attention(NamedTuple):
    checks: list[FailedCheck]
    feeds: list[StoredFeed]
    consumers: list[LateConsumer]


def needing_attention(visit: Visit) -> Attention:
    """Checks are as they last ran. A token for one owner learns only of what is that owner's alone."""
    home = visit.home
    names = [each.name for each in home.settings.consumers if _concerns(visit, each.owner)]
    with home.ledger.read() as connection:
        counts = failures.count_offenders(connection, visit.visitor.owner)
        problems = queries.consumer_problems(connection, names)
    waiting = backlog(home, MOST_COUNTED) if names else {}
    return Attention(
        [_failed(name, counts[name]) for name in _CHECKS if name in counts and name not in _SHOWN_AS_THEY_ARE_NOW],
        [each for each in intake.feeds_down(home) if _concerns(visit, each.feed.owner)],
        [
            LateConsumer(name, waiting[name] if visit.visitor.owner is None else None, problems.get(name))
            for name in names
            if name in problems or (waiting[name] and visit.visitor.owner is None)
        ],
    )


def _concerns(visit: Visit, owner: str | None) -> bool:
    return visit.may_see(owner) and (owner is None or visit.owner in (None, owner))


def _failed(name: str, offenders: int) -> FailedCheck:
    check = _CHECKS[name]
    return FailedCheck(name, (check.find.__doc__ or "").partition("\n")[0], check.level != Level.WARNING, offenders)


def show_check(visit: Visit) -> Response:
    name, owner = visit.path("check"), visit.visitor.owner
    if name not in _CHECKS:
        raise NotFoundError(f"there is no check {name}")
    with visit.home.ledger.read() as connection:
        check = _failed(name, failures.count_offenders(connection, owner).get(name, 0))
        offenders = failures.page_of_offenders(connection, name, owner, *visit.window)
        documents = document_rows(connection, (each.document for each in offenders))
    return visit.render("check.html", check=check, offenders=offenders, documents=documents)
