"""The forms that change something. Each checks that the visitor may see what it names, and calls one action."""

from collections.abc import Callable
from typing import TypedDict
from urllib.parse import urlencode

from starlette.responses import Response

from dedup_assets.actions import decisions, lifecycle, stacks
from dedup_assets.actions.decision_log import Decision
from dedup_assets.errors import UsageError
from dedup_assets.invoices.corrections import CORRECTABLE
from dedup_assets.reports.queries import queue
from dedup_assets.review.paths import path_of
from dedup_assets.review.visit import Visit, on_this_site
from dedup_assets.store.views import delivery_rows

_ON_A_PAIR: dict[str, Callable[..., Decision]] = {
    "same": decisions.same,
    "both_stand": decisions.both_stand,
    "supersedes": decisions.supersedes,
}


class _Decider(TypedDict):
    by: str
    seen: str | None


def decide_on_pair(visit: Visit) -> Response:
    """Records a decision on two documents, of which `first` is the one that stays."""
    if (decide := _ON_A_PAIR.get(visit.field("decision"))) is None:
        raise UsageError(f"decide one of {', '.join(_ON_A_PAIR)}")
    first, second = (visit.document(visit.field(side)).document_id for side in ("first", "second"))
    return _done(visit, path_of(first), decided=decide(visit.home, first, second, **_decider(visit)).decision_id)


def correct(visit: Visit) -> Response:
    """Corrects the fields that were changed. An unsure one has no `was_` in the form, so saving confirms it."""
    name = visit.document().document_id
    # People type an amount as it is printed, not in minor units.
    inputs = {field: each for each in visit.form if (field := each.removesuffix("_minor")) in CORRECTABLE}
    typed = {field: visit.field(each).strip() for field, each in inputs.items()}
    changed = {field: value for field, value in typed.items() if value != visit.form.get(f"was_{inputs[field]}")}
    if not changed:
        raise UsageError("no field was changed")
    return _decided(visit, decisions.correct(visit.home, name, changed, **_decider(visit)))


def release(visit: Visit) -> Response:
    return _decided(visit, decisions.release(visit.home, visit.document().document_id, **_decider(visit)))


def reject(visit: Visit) -> Response:
    return _decided(visit, decisions.reject(visit.home, visit.document().document_id, **_decider(visit)))


def delete(visit: Visit) -> Response:
    return _decided(visit, decisions.delete(visit.home, visit.document().document_id, **_decider(visit)))


def split(visit: Visit) -> Response:
    return _decided(visit, decisions.split(visit.home, visit.delivery().delivery_id, **_decider(visit)))


def restore(visit: Visit) -> Response:
    restored = lifecycle.restore(visit.home, [visit.document().document_id], by=visit.visitor.name)
    return _done(visit, path_of(*restored.values()))


def split_stack(visit: Visit) -> Response:
    """Splits a stack. Outside the queue it goes to the search page, which shows what became of each part."""
    stack = visit.document()
    made = stacks.split_pages(visit.home, stack.document_id, visit.field("pages"), **_decider(visit))
    if visit.field("then"):
        return _decided(visit, made)
    with visit.home.ledger.read() as connection:
        (first,) = delivery_rows(connection, [stack.id])
    return _done(visit, "/search", q=first.delivery_id, decided=made.decision_id)


def undo(visit: Visit) -> Response:
    """Undoes a decision, and goes to what waits for one again, at its place in the queue."""
    made = visit.decision(min(visit.path("decision_id"), 2**62))
    decisions.undo(visit.home, made.decision_id, by=visit.visitor.name)
    sides = [visit.document(name) for name in made.document_ids]
    if visit.number("at") is not None:
        with visit.home.ledger.read() as connection:
            position = queue.position(connection, visit.owner, [row.id for row in sides])
        if position is not None:
            return _done(visit, f"/reviews/at/{position}", decided=made.decision_id)
    # In the queue's order. Were the sides to change places, the other key would make the same decision again.
    address = path_of(*(row.document_id for row in sorted(sides, key=lambda row: row.id)))
    return _done(visit, address, decided=made.decision_id)


def _decider(visit: Visit) -> _Decider:
    return {"by": visit.visitor.name, "seen": visit.field("seen") or None}


def _decided(visit: Visit, made: Decision) -> Response:
    return _done(visit, path_of(*made.document_ids), decided=made.decision_id)


def _done(visit: Visit, otherwise: str, **query: object) -> Response:
    """Tells consumers, and goes to where the form says or else to `otherwise`."""
    visit.request.app.state.hand_off.wake()
    if not visit.field("then"):
        return visit.redirect(visit.link(otherwise, **query))
    then = on_this_site(visit.field("then"))
    given = urlencode({name: value for name, value in query.items() if value is not None})
    return visit.redirect(f"{then}{'&' if '?' in then else '?'}{given}")
