"""The queue, and decisions on several of its items at once."""

from collections.abc import Callable, Iterable
from functools import partial
from typing import NamedTuple

from sqlalchemy import Connection
from starlette.responses import RedirectResponse, Response

from dedup_assets.actions import decision_log, decisions
from dedup_assets.actions.decision_log import Decision
from dedup_assets.errors import NotFoundError, UsageError
from dedup_assets.records import INVOICE_COPY
from dedup_assets.reports.queries import queue
from dedup_assets.reports.queries.queue import QueueItem
from dedup_assets.reports.wording import HOLDS
from dedup_assets.review import paths
from dedup_assets.review.visit import Visit
from dedup_assets.store.decisions import find_review
from dedup_assets.store.views import DocumentRow, document_rows

_AT_ONCE: dict[str, tuple[int, Callable[..., Decision]]] = {
    "same": (2, decisions.same),
    "both_stand": (2, decisions.both_stand),
    "supersedes": (2, lambda home, earlier, later, **decider: decisions.supersedes(home, later, earlier, **decider)),
    "release": (1, decisions.release),
    "reject": (1, decisions.reject),
}
"""Each decision, with the number of documents that it is about."""


class QueueRow(NamedTuple):
    item: QueueItem
    sides: list[DocumentRow]
    """Those that the visitor may see."""
    choice: str
    """What the form sends for it: the `seen` token and the ids. Empty if it has to be decided on its own page."""


class Verdict(NamedTuple):
    sides: list[DocumentRow]
    made: Decision | None
    refusal: str = ""


def show_queue(visit: Visit) -> Response:
    kind = visit.query("kind") or None
    with visit.home.ledger.read() as connection:
        items = queue.page(connection, visit.owner, *visit.window, kind=kind)
        documents = document_rows(connection, (side for item in items for side in (item.first, item.second)))
        rows = []
        for item in items:
            sides = visit.visible(documents[item.first], documents.get(item.second))
            rows.append(QueueRow(item, sides, _choice(connection, item, sides) if kind else ""))
        in_review = queue.review_kinds(connection, visit.owner)
    holds = [hold for hold in HOLDS if hold not in ("review", INVOICE_COPY)]
    return visit.render("queue.html", rows=rows, kind=kind, reasons=list(dict.fromkeys([*in_review, *holds])))


def _choice(connection: Connection, item: QueueItem, sides: list[DocumentRow]) -> str:
    """A stack cannot be chosen: any decision but a split would leave its further invoices unpaid."""
    if (item.second and len(sides) < 2) or any("stack" in side.last_published.held for side in sides):
        return ""
    return " ".join([decision_log.state_token(connection, sides), *(paths.segment(row.document_id) for row in sides)])


def decide_several(visit: Visit) -> Response:
    """Makes one decision for each chosen item, on the state that its row showed. A refusal stops no other."""
    if visit.field("decision") not in _AT_ONCE:
        raise UsageError(f"decide one of {', '.join(_AT_ONCE)}")
    count, decide = _AT_ONCE[visit.field("decision")]
    if not (choices := [each.split() for each in dict.fromkeys(visit.fields("chosen"))]):
        raise UsageError("tick at least one row")
    if any(len(each) != 1 + count for each in choices):
        raise UsageError(f"that decision is about {'two documents' if count == 2 else 'one document'}")
    steps = []
    for seen, *segments in choices:
        names = list(map(paths.document_id, segments))
        steps.append((names, partial(decide, visit.home, *names, by=visit.visitor.name, seen=seen)))
    return _carry_out(visit, steps, undone=False)


def undo_several(visit: Visit) -> Response:
    """Undoes decisions, the latest first."""
    numbers = {int(each) for each in visit.fields("decided") if each.isdecimal() and len(each) < 18}
    steps = [
        (made.document_ids, partial(decisions.undo, visit.home, made.decision_id, by=visit.visitor.name))
        for made in map(visit.decision, sorted(numbers, reverse=True))
    ]
    return _carry_out(visit, steps, undone=True)


def _carry_out(visit: Visit, steps: Iterable[tuple[list[str], Callable[[], Decision]]], *, undone: bool) -> Response:
    verdicts = []
    for names, step in steps:
        sides: list[DocumentRow] = []
        try:
            sides = [visit.document(name) for name in names]
            verdicts.append(Verdict(sides, step()))
            visit.request.app.state.hand_off.wake()
        except UsageError as error:
            verdicts.append(Verdict(sides, None, visit.with_names(str(error))))
    if not any(each.sides for each in verdicts):
        raise NotFoundError("there is no such document")
    return visit.render("several.html", verdicts=verdicts, undone=undone, kind=visit.query("kind") or None)


def go_to_position(visit: Visit) -> Response:
    """Redirects to an item of the queue. A decided item leaves it, so after a decision the position has the next."""
    decided = visit.number("decided")
    with visit.home.ledger.read() as connection:
        for position in (visit.path("position"), 0):
            for item in queue.page(connection, visit.owner, min(position, 2**31), 1):
                address = _address(visit, connection, item.first, item.second)
                return RedirectResponse(visit.link(address, at=position, decided=decided), 303)
    return RedirectResponse(visit.link("/reviews", decided=decided), 303)


def go_to_review(visit: Visit) -> Response:
    with visit.home.ledger.read() as connection:
        review = find_review(connection, visit.path("review_id"))
        if review is None or not visit.may_see(review.owner):
            raise NotFoundError(f"there is no review {visit.path('review_id')}; it may have been settled")
        return RedirectResponse(visit.link(_address(visit, connection, review.first, review.second)), 303)


def _address(visit: Visit, connection: Connection, first: int, second: int | None) -> str:
    """Of a review between two companies of a group, a visitor may be allowed to see one side alone."""
    rows = visit.visible(*document_rows(connection, [first, second]).values())
    return paths.path_of(*(row.document_id for row in rows))
