"""A document as the site lays it out: its invoice fields, and its pages with the places where they were read."""

from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection

from dedup_assets.formats import type_name
from dedup_assets.home import Home
from dedup_assets.invoices import FIELDS, Invoice, Matcher
from dedup_assets.records import Box, State
from dedup_assets.reports.views import Document, documents_at
from dedup_assets.review import wording
from dedup_assets.stages.unique_documents.rules import readings_of
from dedup_assets.store import blobs

MAX_PAGES = 500
"""Pictures of later pages are not offered."""
_MAX_DIFFERENCES = 8

_A4 = (595, 842)


class Page(NamedTuple):
    number: int
    width: int
    height: int
    marks: list[tuple[str, Box]]


class Field(NamedTuple):
    name: str
    value: str
    """As it would be typed; empty if it is unknown."""
    shown: str
    unsure: bool = False
    origin: str = ""
    printed: str = ""
    """What the page says instead, where the value comes from XML or a manifest."""


class Sheet(NamedTuple):
    row: Any
    document: Document
    invoice: Invoice | None
    pages: list[Page]

    @property
    def id(self) -> str:
        return self.document.document_id

    @property
    def name(self) -> str:
        return wording.file_name(self.document.sources[0].source_id) if self.document.sources else self.id

    @property
    def live(self) -> bool:
        return self.document.state == State.LIVE

    @property
    def type(self) -> str:
        return type_name(self.document.media_type)

    @property
    def fields(self) -> list[Field]:
        return [_field(self.invoice or Invoice(), name) for name in FIELDS]


class Difference(NamedTuple):
    label: str
    name: str
    left: Field
    right: Field
    differs: bool


def sheets(home: Home, connection: Connection, rows: Sequence[Any], *, text: bool = False) -> list[Sheet]:
    documents = documents_at(home, connection, [row.id for row in rows], text=text)
    made = []
    for row in rows:
        document, invoice = documents[row.id], next(iter(readings_of(row.invoices)), None)
        made.append(Sheet(row, document, invoice, _pages(connection, row.content, document, invoice)))
    return made


def differences(home: Home, left: Sheet, right: Sheet) -> list[Difference]:
    """The six fields, and what else is read from invoices where the two disagree on it."""
    if left.invoice is None and right.invoice is None:
        return []
    a, b = left.invoice or Invoice(), right.invoice or Invoice()
    matcher = Matcher(home.settings.invoices)
    differing = matcher.compare(left.row.owner, a, b).fields
    pairs = zip(left.fields, right.fields, strict=True)
    found = [Difference(wording.label(x.name), x.name, x, y, x.name in differing) for x, y in pairs]
    # Where a field differs much else does too, and the text below shows that better.
    for each in [] if differing else matcher.differences(left.row.owner, a, b)[:_MAX_DIFFERENCES]:
        if any(each.texts):
            one, other = (Field("", text, text) for text in each.texts)
            found.append(Difference(wording.label(each.review or "remark"), "", one, other, True))
    return found


def _field(invoice: Invoice, name: str) -> Field:
    value = getattr(invoice, name)
    if value is None:
        return Field(name, "", "")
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
    return Field(name, str(value), shown, name in invoice.unsure or name in invoice.conflicts, origin, printed)


def _pages(connection: Connection, content: int, document: Document, invoice: Invoice | None) -> list[Page]:
    if type_name(document.media_type) not in ("pdf", "image"):
        return []
    structure = blobs.load_structures(connection, [content]).get(content)
    sizes = structure.page_sizes[:MAX_PAGES] if structure else []
    places = invoice.places.items() if invoice else ()
    return [
        Page(
            number,
            *(size if all(size) else _A4),
            [(name, at.box) for name, at in places if at.box and at.page == number],
        )
        for number, size in enumerate(sizes, 1)
    ]
