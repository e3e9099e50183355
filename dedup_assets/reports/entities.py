"""Deliveries, documents and reviews in their public form, as exports, consumers and the API give them."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from datetime import UTC, date, datetime
from operator import itemgetter
from typing import Any

import msgspec
from msgspec import Struct
from sqlalchemy import Connection, func, select

from dedup_assets import ids
from dedup_assets.errors import NotFoundError
from dedup_assets.home import Home
from dedup_assets.invoices import Invoice, InvoiceMatcher
from dedup_assets.records import DocumentState, MailHeaders, Outcome
from dedup_assets.stages.boilerplate import mail_queries
from dedup_assets.stages.boilerplate.bodies import load_bodies
from dedup_assets.stages.unique_documents.rules import decode_invoices
from dedup_assets.store.documents import rows_by_document_id
from dedup_assets.store.schema.documents import documents, reviews
from dedup_assets.store.schema.intake import deliveries
from dedup_assets.store.sql.bulk import KEYS, for_keys
from dedup_assets.store.views import DELIVERIES, DocumentRow, Selection, document_rows

PAGE_SIZE = 500
PAGE_CHARACTERS = 4_000_000
"""So much text ends a page early."""
LATER_DOCUMENT = documents.c.id == func.coalesce(reviews.c.second, reviews.c.first)
"""Joins a review to the document whose day it has."""


class Delivery(Struct, kw_only=True):
    delivery_id: str
    feed: str
    source_id: str
    revision: int
    location: str
    source_url: str | None
    owner: str | None
    day: date
    parent_id: str | None
    outcome: Outcome
    reason: str | None
    detail: str | None
    document_id: str | None
    sha256: str | None
    size: int | None
    current: bool
    """False once a mirror's item has changed or gone."""
    flags: list[str]
    metadata: dict[str, Any]


class Mail(Struct, kw_only=True):
    """What a mail's headers say. Ids have their angle brackets."""

    message_id: str | None
    date: datetime | None
    sender: str | None
    in_reply_to: str | None
    thread: str | None
    """The Message-ID of the first mail of its conversation, which need not be in the corpus."""


class Document(Struct, kw_only=True):
    document_id: str
    owner: str | None
    day: date
    state: DocumentState
    successor_id: str | None
    media_type: str
    title: str
    pages: int
    flags: list[str]
    problem: str | None
    held: list[str]
    """Why it may not go to payables."""
    group_id: str | None
    principal: bool
    """Whether it is its group's principal, or stands alone."""
    principal_id: str | None
    similarity: float | None
    """To its group's principal."""
    invoice: dict[str, Any] | None
    sources: list[Delivery]
    text: str
    body: str
    mail: Mail | None = None


class Review(Struct):
    review_id: str
    owner: str | None
    kind: str
    document_ids: list[str]
    detail: str
    opened_at: datetime


class NearDuplicate(Struct, frozen=True):
    document_id: str
    similarity: float | None
    """None between two members of a group: each was compared with the principal, not with the other."""


_FIELDS = Delivery.__struct_fields__
_PUBLIC_COLUMNS = DELIVERIES.with_only_columns(*DELIVERIES.selected_columns[*_FIELDS, "id"])
_BY_COLUMN = {column: _PUBLIC_COLUMNS.where(deliveries.c[column].in_(KEYS)) for column in ("id", "document")}


def load_deliveries(connection: Connection, row_ids: Collection[int], column: str = "id") -> dict[int, Delivery]:
    """Loads the deliveries that have one of the row ids in `column`. They come by row id, in order of arrival."""
    found = {}
    for *values, row_id in sorted(for_keys(connection, _BY_COLUMN[column], row_ids), key=itemgetter(-1)):
        stored = dict(zip(_FIELDS, values, strict=True))
        stored["owner"] = stored["owner"] or None
        stored["sha256"] = stored["sha256"].hex() if stored["sha256"] else None
        stored["flags"] = stored["flags"].split()
        stored["metadata"] = msgspec.json.decode(stored["metadata"])
        found[row_id] = msgspec.convert(stored, Delivery)
    return found


def load_documents(
    home: Home, connection: Connection, row_ids: Collection[int], *, text: bool = True
) -> dict[int, Document]:
    """Loads documents by row id, in the order given, live or not. Without `text`, that and the body are empty."""
    return documents_from_rows(home, connection, document_rows(connection, row_ids), row_ids, text=text)


def documents_from_rows(
    home: Home, connection: Connection, rows: Mapping[int, DocumentRow], sourced: Collection[int], *, text: bool = True
) -> dict[int, Document]:
    """Makes documents of rows that have been read. Only those whose row ids are in `sourced` get their sources."""
    texts = load_bodies(connection, rows) if text else {}
    sources: dict[str | None, list[Delivery]] = {}
    for delivery in load_deliveries(connection, sourced, "document").values():
        sources.setdefault(delivery.document_id, []).append(delivery)
    matcher = InvoiceMatcher(home.settings.invoices)
    made = {
        key: _document(row, matcher, sources.get(row.document_id, []), *texts.get(key, ("", "")))
        for key, row in rows.items()
    }
    for key, (headers, thread) in mail_queries.threads(connection, rows).items():
        made[key].mail = _mail(headers, thread)
    return made


def _mail(headers: MailHeaders, thread: str | None) -> Mail:
    parent = headers.ancestors[-1] if headers.ancestors else None
    return Mail(
        message_id=headers.message_id, date=headers.date, sender=headers.sender, in_reply_to=parent, thread=thread
    )


def _document(row: DocumentRow, matcher: InvoiceMatcher, sources: list[Delivery], text: str, body: str) -> Document:
    invoice = best_invoice(row.invoices)
    return Document(
        document_id=row.document_id,
        owner=row.owner or None,
        day=date.fromisoformat(row.day),
        state=DocumentState(row.state),
        successor_id=row.successor_id,
        media_type=row.media_type,
        title=row.title,
        pages=row.pages,
        flags=row.flags.split(),
        problem=row.problem or None,
        held=row.last_published.held,
        group_id=ids.group_id(row.principal_id) if row.principal_id else None,
        principal=row.principal in (None, row.id),
        principal_id=row.principal_id,
        similarity=1.0 if row.principal == row.id else row.similarity,
        invoice=matcher.to_record(row.owner, invoice) if invoice else None,
        sources=sources,
        text=text,
        body=body,
    )


def best_invoice(invoices: bytes | None) -> Invoice | None:
    """Unpacks the reading that stands for a document from its `invoices` column."""
    return next(iter(decode_invoices(invoices)), None)


def find_documents(connection: Connection, document_ids: Iterable[str]) -> list[Any]:
    """Reads the rows of `documents` with these public ids, in the order given. An unknown id is an error."""
    wanted = list(document_ids)
    rows = rows_by_document_id(connection, wanted)
    if missing := [each for each in wanted if each not in rows]:
        raise NotFoundError(f"there is no document {missing[0]}")
    return [rows[each] for each in wanted]


def delivery_pages(home: Home, selection: Selection = Selection()) -> Iterator[list[Delivery]]:
    """Yields each selected delivery once, from one snapshot."""
    selected = select(deliveries.c.id).where(*selection.of(deliveries)).order_by(deliveries.c.id)
    with home.ledger.read() as connection, connection.scalars(selected) as row_ids:
        for page in row_ids.partitions(PAGE_SIZE):
            yield list(load_deliveries(connection, page).values())


def open_reviews(home: Home, selection: Selection = Selection()) -> list[Review]:
    """Loads the selected open reviews, the oldest first."""
    first, second = documents.alias(), documents.alias()
    statement = (
        select(
            *reviews.c["review_id", "owner", "kind", "detail", "opened_at"], first.c.document_id, second.c.document_id
        )
        .join(first, first.c.id == reviews.c.first)
        .outerjoin(second, second.c.id == reviews.c.second)
        .join(documents, LATER_DOCUMENT)
        .where(reviews.c.decision.is_(None), *selection.of(documents))
        .order_by(reviews.c.opened_at, reviews.c.review_id)
    )
    with home.ledger.read() as connection:
        return [
            Review(review_id, owner or None, kind, list(filter(None, sides)), detail, datetime.fromtimestamp(at, UTC))
            for review_id, owner, kind, detail, at, *sides in connection.execute(statement)
        ]
