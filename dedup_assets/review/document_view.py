"""A document as the site lays it out: its invoice fields, and its pages with the places where they were read."""

import re
from datetime import date
from typing import NamedTuple

from sqlalchemy import Connection

from dedup_assets.actions import stacks
from dedup_assets.formats import type_name
from dedup_assets.home import Home
from dedup_assets.invoices import FIELDS, Invoice, InvoiceMatcher
from dedup_assets.invoices.corrections import DETAILS
from dedup_assets.invoices.invoice import Details
from dedup_assets.invoices.numbers import is_iban
from dedup_assets.records import Box, DocumentState
from dedup_assets.reports.entities import best_invoice, documents_from_rows
from dedup_assets.reports.queries.document_parts import deliveries_of
from dedup_assets.review import wording
from dedup_assets.review.file_names import file_name
from dedup_assets.store import blobs
from dedup_assets.store.views import DocumentRow

MAX_PAGES = 500
"""Pictures of later pages are not offered."""
_MAX_DIFFERENCES = 8
_PARTIES = ("supplier_tax_id", "buyer", "buyer_tax_id")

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

    def __init__(self, home: Home, connection: Connection, row: DocumentRow) -> None:
        self.row, self.id = row, row.document_id
        self.document = documents_from_rows(home, connection, {row.id: row}, (), text=False)[row.id]
        first, self.copies = deliveries_of(connection, row.id, 0, 1)
        self.first = next(iter(first), None)
        """Its first delivery. `document.sources` is empty, since there can be any number."""
        self.name = file_name(self.first) if self.first else self.id
        self.live = self.document.state == DocumentState.LIVE
        self.type = type_name(self.document.media_type)
        self.invoice = best_invoice(row.invoices)
        self.fields = [_field(self.invoice or Invoice(), name) for name in FIELDS]
        details = [_detail(self.invoice or Invoice(), name) for name in Details.__struct_fields__ if name != "lines"]
        self.details = [each for each in details if each.value]
        self.correctable_details = [each for each in details if each.name.removesuffix("_minor") in DETAILS]
        self.compared_details = self.correctable_details + [each for each in details if each.name in _PARTIES]
        self.can_be_split = self.live and stacks.can_be_split(row.media_type, row.pages)
        self.is_stack = "stack" in self.document.held
        self.suggested_pages = stacks.suggest_pages(connection, row.content) if self.is_stack else ""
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
    for x, y in zip(left.compared_details, right.compared_details, strict=True):
        if x.value or y.value:
            # An amount due that follows its total says nothing more.
            differs = x.value != y.value and x.name != "amount_due_minor"
            found.append(FieldPair(wording.label(x.name), x.name, x, y, differs))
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
    typed, shown = _spell(name, value, invoice.currency)
    origin = invoice.places[name].origin if name in invoice.places else ""
    printed = _field(invoice.printed, name).shown if invoice.printed and name in invoice.conflicts else ""
    return FieldView(name, typed, shown, name in invoice.unsure or name in invoice.conflicts, origin, printed)


def _detail(invoice: Invoice, name: str) -> FieldView:
    value = getattr(invoice.details, name)
    return FieldView(name, "", "") if value is None else FieldView(name, *_spell(name, value, invoice.currency))


def _spell(name: str, value: str | int | date, currency: str | None) -> tuple[str, str]:
    """Returns a value as it would be typed, and as it is shown."""
    if isinstance(value, int):
        amount = wording.amount(value, currency)
        return str(amount), f"{amount:,}"
    if isinstance(value, date):
        return str(value), wording.day(value)
    if name == "bank_account" and is_iban(value):
        return value, " ".join(re.findall(".{1,4}", value))
    return str(value), wording.label(value) if name == "kind" else value


def _pages(connection: Connection, content: int, invoice: Invoice | None) -> list[PageView]:
    places = invoice.places.items() if invoice else ()
    pages = []
    for number, size in enumerate(blobs.load_page_sizes(connection, content)[:MAX_PAGES], 1):
        marks = [(name, at.box) for name, at in places if at.box and at.page == number]
        pages.append(PageView(number, *(size if all(size) else _A4), marks))
    return pages
