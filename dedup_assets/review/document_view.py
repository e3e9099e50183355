"""A document as the site lays it out: its invoice fields, and its pages with the places where they were read."""

from typing import NamedTuple

from sqlalchemy import Connection

from dedup_assets.formats import type_name
from dedup_assets.home import Home
from dedup_assets.invoices import FIELDS, Invoice, InvoiceMatcher
from dedup_assets.records import Box, DocumentState
from dedup_assets.reports.entities import best_invoice, documents_from_rows
from dedup_assets.review import wording
from dedup_assets.store import blobs
from dedup_assets.store.views import DocumentRow

MAX_PAGES = 500
"""Pictures of later pages are not offered."""
_MAX_DIFFERENCES = 8

_A4 = (595, 842)


class PageView(NamedTuple):
    number: int
    width: int
    height: int
    marks: list[tuple[str, Box]]


class FieldView(NamedTuple):
    name: str
    value: str
    """As it would be typed; empty if it is unknown."""
    shown: str
    unsure: bool = False
    origin: str = ""
    printed: str = ""
    """What the page says instead, where the value comes from XML or a manifest."""


class FieldPair(NamedTuple):
    label: str
    name: str
    left: FieldView
    right: FieldView
    differs: bool


class DocumentView:
    """What the templates show of one document."""

    def __init__(self, home: Home, connection: Connection, row: DocumentRow, *, text: bool = False) -> None:
        self.row, self.id = row, row.document_id
        self.document = documents_from_rows(home, connection, {row.id: row}, [row.id], text=text)[row.id]
        self.name = wording.file_name(self.document.sources[0].source_id) if self.document.sources else self.id
        self.live = self.document.state == DocumentState.LIVE
        self.type = type_name(self.document.media_type)
        self.invoice = best_invoice(row.invoices)
        self.fields = [_field(self.invoice or Invoice(), name) for name in FIELDS]
        self.pages = _pages(connection, row.content, self.invoice) if self.type in ("pdf", "image") else []


def field_pairs(home: Home, left: DocumentView, right: DocumentView) -> list[FieldPair]:
    """Pairs up the six fields, and what else is read from invoices where the two disagree on it."""
    if left.invoice is None and right.invoice is None:
        return []
    a, b = left.invoice or Invoice(), right.invoice or Invoice()
    matcher = InvoiceMatcher(home.settings.invoices)
    differing = matcher.compare(left.row.owner, a, b).fields
    pairs = zip(left.fields, right.fields, strict=True)
    found = [FieldPair(wording.label(x.name), x.name, x, y, x.name in differing) for x, y in pairs]
    # Where a field differs much else does too, and the text below shows that better.
    for each in [] if differing else matcher.differences(left.row.owner, a, b)[:_MAX_DIFFERENCES]:
        if any(each.texts):
            one, other = (FieldView("", text, text) for text in each.texts)
            found.append(FieldPair(wording.label(each.review or "remark"), "", one, other, True))
    return found


def _field(invoice: Invoice, name: str) -> FieldView:
    value = getattr(invoice, name)
    if value is None:
        return FieldView(name, "", "")
    shown = str(value)
    if name == "total_minor":
        value = wording.amount(value, invoice.currency)
        shown = f"{value:,}"
    elif name == "issued_on":
        shown = wording.day(value)
    elif name == "kind":
        shown = wording.label(value)
    origin = invoice.places[name].origin if name in invoice.places else ""
    printed = _field(invoice.printed, name).shown if invoice.printed and name in invoice.conflicts else ""
    return FieldView(name, str(value), shown, name in invoice.unsure or name in invoice.conflicts, origin, printed)


def _pages(connection: Connection, content: int, invoice: Invoice | None) -> list[PageView]:
    structure = blobs.load_structures(connection, [content]).get(content)
    places = invoice.places.items() if invoice else ()
    pages = []
    for number, size in enumerate(structure.page_sizes[:MAX_PAGES] if structure else [], 1):
        marks = [(name, at.box) for name, at in places if at.box and at.page == number]
        pages.append(PageView(number, *(size if all(size) else _A4), marks))
    return pages
