"""The lists of documents, deliveries and decisions. All that chooses their rows is in the address."""

from collections.abc import Collection
from typing import NamedTuple

from sqlalchemy import Connection
from starlette.responses import Response

from dedup_assets.actions import decisions
from dedup_assets.records import DocumentState
from dedup_assets.reports.catalogue import paging
from dedup_assets.reports.catalogue.filters import TRAITS, Filters
from dedup_assets.reports.catalogue.paging import Cursor, Order, Page, SortKeys
from dedup_assets.review.file_names import file_name
from dedup_assets.review.visit import PAGE, Visit
from dedup_assets.store import views


def _file_names(connection: Connection, rows: Collection[int]) -> dict[int, str]:
    return {row.id: file_name(row).casefold() for row in paging.names(connection, rows)}


_SORT_KEYS: dict[str, SortKeys] = {"name": _file_names, "size": paging.sizes}


class Listing(NamedTuple):
    """One page of a list, as the macros of listing.html take it."""

    filters: Filters
    page: Page
    deliveries: list[views.JoinedDelivery]
    """In the page's order. In a list of documents, each one's first."""
    documents: dict[int, views.DocumentRow]
    """Of these deliveries, by row id."""
    sort: str
    """As the address has it, such as `-day`. It may be one that the list is too long for."""
    sorts: list[str]
    most_sorted: int


def _requested(visit: Visit, *, documents: bool) -> Listing:
    """Reads the page that the address asks for."""
    traits = {"state": DocumentState.LIVE.value} if documents else {}
    traits |= {name: value for name in TRAITS if (value := visit.query(name))}
    first, last = (visit.day(name) or visit.day("day") for name in ("from", "to"))
    filters = Filters(documents, views.Selection(visit.owner, first, last), visit.query("feed") or None, traits)
    sorts = [sign + name for name in (paging.ARRIVAL, paging.DAY, *_SORT_KEYS) for sign in ("-", "")]
    sort = visit.query("sort") if visit.query("sort") in sorts else sorts[0]
    order = Order(by := sort.removeprefix("-"), sort.startswith("-"), _SORT_KEYS.get(by))
    page = paging.read_page(visit.home.ledger, filters, PAGE, order, _cursor(visit))
    with visit.home.ledger.read() as connection:
        found = {row.id: row for row in views.delivery_rows(connection, page.rows)}
        rows = views.document_rows(connection, (row.document for row in found.values()) if not documents else found)
    shown = [found[row] for row in page.rows if row in (rows if documents else found)]
    return Listing(filters, page, shown, rows, sort, sorts, paging.MOST_SORTED)


def _cursor(visit: Visit) -> Cursor | None:
    """Finds the delivery beside which the page lies. With an unknown one, or another owner's, it is the first."""
    if not (name := visit.query("before") or visit.query("after")):
        return None
    with visit.home.ledger.read() as connection:
        rows = views.delivery_rows(connection, [views.find_delivery_id(connection, name) or 0])
    return next(
        (Cursor(row.id, row.day, bool(visit.query("before"))) for row in rows if visit.may_see(row.owner)), None
    )


def show_documents(visit: Visit) -> Response:
    return visit.render("documents.html", listed=_requested(visit, documents=True))


def show_deliveries(visit: Visit) -> Response:
    return visit.render("deliveries.html", listed=_requested(visit, documents=False))


def show_decisions(visit: Visit) -> Response:
    offset, size = visit.window
    made = decisions.history(visit.home, owner=visit.owner, limit=offset + size)[offset:]
    documents = visit.document_rows(name for each in made for name in each.document_ids)
    return visit.render("decisions.html", decisions=made, documents=documents)
