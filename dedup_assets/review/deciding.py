"""The forms that change something. Each checks that the visitor may see what it names, and calls one action."""

from urllib.parse import urlencode

from starlette.responses import Response

from dedup_assets.actions import decisions, lifecycle, stacks
from dedup_assets.errors import UsageError
from dedup_assets.invoices import FIELDS
from dedup_assets.records import Scope
from dedup_assets.review.paths import path_of
from dedup_assets.review.visit import Visit, on_this_site
from dedup_assets.stages import pipeline
from dedup_assets.store.views import deliveries_of_documents

_ON_A_PAIR = {"same": decisions.same, "both_stand": decisions.both_stand, "supersedes": decisions.supersedes}


def decide_on_pair(visit: Visit) -> Response:
    """Records a decision on two documents, of which `first` is the one that stays."""
    if (decide := _ON_A_PAIR.get(visit.field("decision"))) is None:
        raise UsageError(f"decide one of {', '.join(_ON_A_PAIR)}")
    first, second = (visit.document(visit.field(side)).document_id for side in ("first", "second"))
    return _done(visit, path_of(first), decided=decide(visit.home, first, second, by=visit.visitor.name).decision_id)


def correct(visit: Visit) -> Response:
    """Corrects the fields that were changed. An unsure one has no `was_` in the form, so saving confirms it."""
    name = visit.document().document_id
    typed = {field: visit.field(field).strip() for field in FIELDS if field in visit.form}
    changed = {field: value for field, value in typed.items() if value != visit.form.get(f"was_{field}")}
    if not changed:
        raise UsageError("no field was changed")
    # People type the amount as it is printed, not in minor units.
    fields = {field.removesuffix("_minor"): value for field, value in changed.items()}
    return _decided(visit, decisions.correct(visit.home, name, fields, by=visit.visitor.name))


def release(visit: Visit) -> Response:
    return _decided(visit, decisions.release(visit.home, visit.document().document_id, by=visit.visitor.name))


def delete(visit: Visit) -> Response:
    return _decided(visit, decisions.delete(visit.home, visit.document().document_id, by=visit.visitor.name))


def split(visit: Visit) -> Response:
    return _decided(visit, decisions.split(visit.home, visit.delivery().delivery_id, by=visit.visitor.name))


def restore(visit: Visit) -> Response:
    return _done(visit, path_of(*lifecycle.restore(visit.home, [visit.document().document_id]).values()))


def split_stack(visit: Visit) -> Response:
    """Splits a stack, runs its parts through the stages, and goes to the search page to show what became of each."""
    stack = visit.document()
    with visit.home.ledger.read() as connection:
        copies = deliveries_of_documents(connection, [stack.id])
    stacks.split_pages(visit.home, stack.document_id, visit.field("pages"))
    pipeline.process(visit.home, Scope(deliveries=tuple({copy.root or copy.id for copy in copies})))
    return _done(visit, "/search", q=copies[0].delivery_id)


def undo(visit: Visit) -> Response:
    made = visit.decision(min(visit.path("decision_id"), 2**62))
    decisions.undo(visit.home, made.decision_id, by=visit.visitor.name)
    # In the queue's order. Were the sides to change places, the other key would make the same decision again.
    sides = sorted(made.document_ids, key=lambda name: visit.document(name).id)
    return _done(visit, path_of(*sides), at=visit.number("at"), decided=made.decision_id)


def _decided(visit: Visit, made: decisions.Decision) -> Response:
    return _done(visit, path_of(*made.document_ids), decided=made.decision_id)


def _done(visit: Visit, otherwise: str, **query: object) -> Response:
    """Tells consumers, and goes to where the form says or else to `otherwise`."""
    visit.request.app.state.hand_off.wake()
    if not visit.field("then"):
        return visit.redirect(visit.link(otherwise, **query))
    then = on_this_site(visit.field("then"))
    given = urlencode({name: value for name, value in query.items() if value is not None})
    return visit.redirect(f"{then}{'&' if '?' in then else '?'}{given}")
