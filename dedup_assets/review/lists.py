"""The pages that list things: the queue, groups and decisions."""

from sqlalchemy import Connection
from starlette.responses import RedirectResponse, Response

from dedup_assets import ids
from dedup_assets.actions import decisions
from dedup_assets.errors import NotFoundError
from dedup_assets.reports.queries import browsing, queue
from dedup_assets.review import paths
from dedup_assets.review.visit import Visit
from dedup_assets.store.decisions import find_review
from dedup_assets.store.views import document_rows


def show_queue(visit: Visit) -> Response:
    with visit.home.ledger.read() as connection:
        items = queue.page(connection, visit.owner, *visit.window)
        documents = document_rows(connection, (side for item in items for side in (item.first, item.second)))
    return visit.render("queue.html", items=items, documents=documents)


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


def show_groups(visit: Visit) -> Response:
    with visit.home.ledger.read() as connection:
        principals = browsing.principals(connection, visit.owner, *visit.window)
        documents, sizes = document_rows(connection, principals), browsing.group_sizes(connection, principals)
    return visit.render("groups.html", groups=[(documents[each], *sizes[each]) for each in principals])


def show_group(visit: Visit) -> Response:
    """Lists a group, named by its own id or by that of any member."""
    name = paths.document_id(visit.path("name"))
    row = visit.document(name, *(ids.principal_ids(name) if name.startswith("grp_") else ()))
    principal = row.principal or row.id
    with visit.home.ledger.read() as connection:
        members = browsing.members(connection, principal, *visit.window)
        rows = document_rows(connection, [principal, *members])
    if principal not in rows:
        raise NotFoundError(f"there is no group {name}")
    return visit.render("group.html", principal=rows.pop(principal), members=list(rows.values()))


def show_decisions(visit: Visit) -> Response:
    offset, size = visit.window
    made = decisions.history(visit.home, owner=visit.owner, limit=offset + size)[offset:]
    documents = visit.document_rows(name for each in made for name in each.document_ids)
    return visit.render("decisions.html", decisions=made, documents=documents)
