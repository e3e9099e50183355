"""The forms that change something. Each checks that the visitor may see what it names, and calls one action."""

from collections.abc import Callable
from urllib.parse import urlencode

from starlette.responses import Response

from dedup_assets.actions import decisions, lifecycle, stacks
from dedup_assets.actions.decisions import Decision, DecisionKind
from dedup_assets.errors import UsageError
from dedup_assets.invoices import FIELDS
from dedup_assets.records import Scope
from dedup_assets.reports.views import find_documents
from dedup_assets.review.paths import document_id, path_of
from dedup_assets.review.visit import Visit, form, on_this_site
from dedup_assets.stages import pipeline
from dedup_assets.store import views

_ON_A_PAIR: dict[str, Callable[..., Decision]] = {
    DecisionKind.SAME: decisions.same,
    DecisionKind.BOTH_STAND: decisions.both_stand,
    DecisionKind.SUPERSEDES: decisions.supersedes,
}


def decide_on_pair(visit: Visit) -> Response:
    """`first` is the one that stays."""
    if (decide := _ON_A_PAIR.get(visit.field("decision"))) is None:
        raise UsageError(f"decide one of {', '.join(_ON_A_PAIR)}")
    first, second = _own(visit, visit.field("first")), _own(visit, visit.field("second"))
    made = decide(visit.home, first, second, by=visit.visitor.name)
    return _done(visit, path_of(first), decided=made.decision_id)


def correct(visit: Visit) -> Response:
    """Only changed fields count. An unsure one has no `was_` in the form, so saving confirms it."""
    name = _named(visit)
    typed = {field: visit.field(field).strip() for field in FIELDS if field in visit.form}
    changed = {field: value for field, value in typed.items() if value != visit.form.get(f"was_{field}")}
    if not changed:
        raise UsageError("no field was changed")
    # People type the amount as it is printed, not in minor units.
    fields = {field.removesuffix("_minor"): value for field, value in changed.items()}
    made = decisions.correct(visit.home, name, fields, by=visit.visitor.name)
    return _done(visit, path_of(name), decided=made.decision_id)


def release(visit: Visit) -> Response:
    name = _named(visit)
    made = decisions.release(visit.home, name, by=visit.visitor.name)
    return _done(visit, path_of(name), decided=made.decision_id)


def delete(visit: Visit) -> Response:
    name = _named(visit)
    made = decisions.delete(visit.home, name, by=visit.visitor.name)
    return _done(visit, path_of(name), decided=made.decision_id)


def restore(visit: Visit) -> Response:
    name = _named(visit)
    return _done(visit, path_of(lifecycle.restore(visit.home, [name])[name]))


def split(visit: Visit) -> Response:
    with visit.home.ledger.read() as connection:
        delivery = visit.delivery(connection)
    made = decisions.split(visit.home, delivery.delivery_id, by=visit.visitor.name)
    return _done(visit, path_of(*made.document_ids), decided=made.decision_id)


def split_stack(visit: Visit) -> Response:
    """The parts are read and judged at once, and the search page shows what became of each."""
    with visit.home.ledger.read() as connection:
        stack = visit.named(connection)
        copies = views.delivery_rows_of(connection, [stack.id])
    stacks.split_pages(visit.home, stack.document_id, visit.field("pages"))
    pipeline.process(visit.home, Scope(deliveries=tuple({copy.root or copy.id for copy in copies})))
    return _done(visit, "/search", q=copies[0].delivery_id)


def undo(visit: Visit) -> Response:
    made = visit.decision(min(visit.path("decision_id"), 2**62))
    decisions.undo(visit.home, made.decision_id, by=visit.visitor.name)
    # In the queue's order. Were the sides to change places, the other key would make the same decision again.
    with visit.home.ledger.read() as connection:
        sides = sorted(find_documents(connection, made.document_ids), key=lambda row: row.id)
    return _done(visit, path_of(*(row.document_id for row in sides)), at=visit.number("at"), decided=made.decision_id)


def _own(visit: Visit, name: str) -> str:
    with visit.home.ledger.read() as connection:
        return str(visit.document(connection, name).document_id)


def _named(visit: Visit) -> str:
    return _own(visit, document_id(visit.path("document_id")))


def _done(visit: Visit, otherwise: str, **query: object) -> Response:
    """Tells consumers, and goes to where the form says or else to `otherwise`."""
    visit.request.app.state.courier.wake()
    if not visit.field("then"):
        return visit.go_on(visit.link(otherwise, **query))
    then = on_this_site(visit.field("then"))
    given = urlencode({name: value for name, value in query.items() if value is not None})
    return visit.go_on(f"{then}{'&' if '?' in then else '?'}{given}")


ROUTES = [
    form("/decisions", decide_on_pair),
    form("/decisions/{decision_id:int}/undo", undo),
    form("/documents/{document_id}/correct", correct),
    form("/documents/{document_id}/release", release),
    form("/documents/{document_id}/delete", delete),
    form("/documents/{document_id}/restore", restore),
    form("/documents/{document_id}/parts", split_stack),
    form("/deliveries/{delivery_id}/split", split),
]
