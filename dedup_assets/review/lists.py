"""The pages that list things: the queue, groups and decisions."""

from collections.abc import Collection
from typing import Any, NamedTuple

from sqlalchemy import Connection
from starlette.responses import RedirectResponse, Response

from dedup_assets import ids
from dedup_assets.actions import decisions
from dedup_assets.actions.queries import decisions as stored_decisions
from dedup_assets.errors import NotFoundError
from dedup_assets.reports.queries import browsing, queue
from dedup_assets.reports.queries.browsing import Brief
from dedup_assets.review import paths
from dedup_assets.review.visit import Visit, page
from dedup_assets.store import documents as stored_documents
from dedup_assets.store import outbox, views


class Listed(NamedTuple):
    brief: Brief
    invoice: dict[str, Any] | None
    held: list[str]


def listed(connection: Connection, row_ids: Collection[int]) -> dict[int, Listed]:
    found = {}
    for row_id, brief in browsing.briefs(connection, row_ids).items():
        published = outbox.parse(brief.published or "{}")
        found[row_id] = Listed(brief, published.invoice, published.held)
    return found


def show_queue(visit: Visit) -> Response:
    with visit.home.ledger.read() as connection:
        items = queue.page(connection, visit.owner, *visit.window)
        documents = listed(connection, {side for item in items for side in (item.first, item.second) if side})
    return visit.render("queue.html", items=items, documents=documents)


def go_to_position(visit: Visit) -> Response:
    """A decided item leaves the queue and the next takes its position, so a decision returns to the same one."""
    decided = visit.number("decided")
    with visit.home.ledger.read() as connection:
        for position in (visit.path("position"), 0):
            for item in queue.page(connection, visit.owner, min(position, 2**31), 1):
                address = _address(connection, item.first, item.second)
                return RedirectResponse(visit.link(address, at=position, decided=decided), 303)
    return RedirectResponse(visit.link("/reviews", decided=decided), 303)


def go_to_review(visit: Visit) -> Response:
    with visit.home.ledger.read() as connection:
        review = stored_decisions.find_review(connection, visit.path("review_id"))
        if review is None or not visit.may_see(review.owner):
            raise NotFoundError(f"there is no review {visit.path('review_id')}; it may have been settled")
        return RedirectResponse(visit.link(_address(connection, review.first, review.second)), 303)


def _address(connection: Connection, first: int, second: int | None) -> str:
    names = views.document_names(connection, [first, second or first])
    return paths.path_of(*(names[side] for side in (first, second) if side))


def show_groups(visit: Visit) -> Response:
    with visit.home.ledger.read() as connection:
        principals = browsing.principals(connection, visit.owner, *visit.window)
        documents, sizes = listed(connection, principals), browsing.group_sizes(connection, principals)
    return visit.render("groups.html", groups=[(documents[each], *sizes[each]) for each in principals])


def show_group(visit: Visit) -> Response:
    """By the group's id, or by that of any member."""
    with visit.home.ledger.read() as connection:
        name = paths.document_id(visit.path("name"))
        names = [name, *ids.principal_ids(name)] if name.startswith("grp_") else [name]
        known = stored_documents.rows_by_document_id(connection, names)
        seen = (each for each in names if each in known and visit.may_see(known[each].owner))
        row = visit.document(connection, next(seen, name))
        principal = row.principal or row.id
        members = browsing.members(connection, principal, *visit.window)
        documents = listed(connection, [principal, *members])
    return visit.render("group.html", principal=documents[principal], members=[documents[each] for each in members])


def show_decisions(visit: Visit) -> Response:
    offset, size = visit.window
    made = decisions.history(visit.home, owner=visit.owner, limit=offset + size)[offset:]
    with visit.home.ledger.read() as connection:
        documents = listed_by_name(connection, {name for each in made for name in each.document_ids})
    return visit.render("decisions.html", decisions=made, documents=documents)


def listed_by_name(connection: Connection, document_ids: Collection[str]) -> dict[str, Listed]:
    rows = stored_documents.rows_by_document_id(connection, document_ids)
    return {each.brief.document_id: each for each in listed(connection, [row.id for row in rows.values()]).values()}


ROUTES = [
    page("/reviews", show_queue),
    page("/reviews/at/{position:int}", go_to_position),
    page("/reviews/{review_id}", go_to_review),
    page("/groups", show_groups),
    page("/groups/{name}", show_group),
    page("/decisions", show_decisions),
]
