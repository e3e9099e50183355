"""The list of invoices."""

import re
from datetime import date

from starlette.responses import Response

from dedup_assets.errors import UsageError
from dedup_assets.records import DocumentState
from dedup_assets.reports.queries import invoices
from dedup_assets.review.visit import Visit
from dedup_assets.stages.loaded_documents.invoice_list import InvoiceStatus, status_of
from dedup_assets.store.views import document_rows

STATES = [*InvoiceStatus, *(state for state in DocumentState if state != DocumentState.LIVE)]
_SORTS = {"arrival": "document", "supplier": "supplier", "number": "number", "date": "issued_on", "total": "total"}
_AMOUNT = re.compile(r"-?[0-9]{1,15}(\.[0-9]{1,4})?")


def show_invoices(visit: Visit) -> Response:
    sort = visit.query("sort") if visit.query("sort").removeprefix("-") in _SORTS else "-arrival"
    query = invoices.InvoiceQuery(
        owner=visit.owner,
        words=visit.query("q").strip(),
        status=visit.query("state") or None,
        kind=visit.query("kind") or None,
        currency=visit.query("currency").strip().upper() or None,
        issued=dates_of_issue(visit),
        total=(_amount(visit.query("least")), _amount(visit.query("most"))),
        sort=_SORTS[sort.removeprefix("-")],
        descending=sort.startswith("-"),
    )
    with visit.home.ledger.read() as connection:
        rows = document_rows(connection, invoices.page(connection, query, *visit.window)).values()
    told = ((row, row.last_published) for row in rows)
    listed = [(row, published, status_of(published)) for row, published in told]
    return visit.render("invoices.html", invoices=listed, sort=sort, states=STATES)


def dates_of_issue(visit: Visit) -> tuple[date | None, date | None]:
    """Reads `from` and `to` in the address."""
    try:
        first, last = (date.fromisoformat(text) if text else None for text in map(visit.query, ("from", "to")))
    except ValueError:
        raise UsageError("write a date like 2026-08-14") from None
    return first, last


def _amount(text: str) -> float | None:
    if text and not _AMOUNT.fullmatch(text):
        raise UsageError("write a total like 1284.50")
    return float(text) if text else None
