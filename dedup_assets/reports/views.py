"""Deliveries, documents and reviews in their public form, as exports, consumers and the API give them."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, date, datetime
from typing import Any

import msgspec
from msgspec import Struct
from sqlalchemy import Connection

from dedup_assets import ids
from dedup_assets.errors import NotFoundError
from dedup_assets.home import Home
from dedup_assets.invoices import Matcher
from dedup_assets.records import Outcome, State
from dedup_assets.stages.boilerplate.bodies import bodies
from dedup_assets.stages.unique_documents.rules import readings_of
from dedup_assets.store import documents as stored_documents
from dedup_assets.store import outbox, views
from dedup_assets.store.sql.bulk import batched
from dedup_assets.store.views import DocumentRow, Selection, Source

PAGE = 500
PAGE_CHARACTERS = 4_000_000
"""So much text ends a page early."""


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


class Document(Struct, kw_only=True):
    document_id: str
    owner: str | None
    day: date
    state: State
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


class Review(Struct, kw_only=True):
    review_id: str
    owner: str | None
    kind: str
    document_ids: list[str]
    detail: str
    opened_at: datetime


def delivery_of(row: Source) -> Delivery:
    return Delivery(
        delivery_id=row.delivery_id,
        feed=row.feed,
        source_id=row.source_id,
        revision=row.revision,
        location=row.location,
        source_url=row.source_url,
        owner=row.owner or None,
        day=date.fromisoformat(row.day),
        parent_id=row.parent_id,
        outcome=Outcome(row.outcome),
        reason=row.reason,
        detail=row.detail,
        document_id=row.document_id,
        sha256=row.sha256.hex() if row.sha256 else None,
        size=row.size,
        current=row.current,
        flags=row.flags.split(),
        metadata=msgspec.json.decode(row.metadata),
    )


def deliveries_at(connection: Connection, row_ids: Collection[int]) -> list[Delivery]:
    return [delivery_of(row) for row in views.sources(connection, row_ids)]


def documents_at(
    home: Home, connection: Connection, row_ids: Collection[int], *, text: bool = True
) -> dict[int, Document]:
    """By row id, in the order given, live or not. Without `text`, that and the body are left empty."""
    rows = views.document_rows(connection, row_ids)
    return documents_of(home, connection, {each: rows[each] for each in row_ids if each in rows}, text=text)


def documents_of(
    home: Home, connection: Connection, rows: Mapping[int, DocumentRow], *, text: bool = True, with_sources: bool = True
) -> dict[int, Document]:
    """As `documents_at`, for a caller that has read the rows, and may read their sources itself."""
    texts = bodies(connection, rows) if text else {}
    sources: dict[int | None, list[Delivery]] = {}
    for source in views.sources_of(connection, rows if with_sources else ()):
        sources.setdefault(source.document, []).append(delivery_of(source))
    matcher = Matcher(home.settings.invoices)
    return {key: _document(row, matcher, sources.get(key, []), *texts.get(key, ("", ""))) for key, row in rows.items()}


def _document(row: DocumentRow, matcher: Matcher, sources: list[Delivery], text: str, body: str) -> Document:
    readings = readings_of(row.invoices)
    return Document(
        document_id=row.document_id,
        owner=row.owner or None,
        day=date.fromisoformat(row.day),
        state=State(row.state),
        successor_id=row.successor_id,
        media_type=row.media_type,
        title=row.title,
        pages=row.pages,
        flags=row.flags.split(),
        problem=row.problem or None,
        held=outbox.parse(row.published).held if row.published else [],
        group_id=ids.group_id(row.principal_id) if row.principal_id else None,
        principal=row.principal in (None, row.id),
        principal_id=row.principal_id,
        similarity=1.0 if row.principal == row.id else row.similarity,
        invoice=matcher.public(row.owner, readings[0]) if readings else None,
        sources=sources,
        text=text,
        body=body,
    )


def reviews_of(connection: Connection, rows: Sequence[Any]) -> list[Review]:
    names = views.document_names(connection, {side for row in rows for side in (row.first, row.second) if side})
    return [
        Review(
            review_id=row.review_id,
            owner=row.owner or None,
            kind=row.kind,
            document_ids=[names[side] for side in (row.first, row.second) if side],
            detail=row.detail,
            opened_at=datetime.fromtimestamp(row.opened_at, UTC),
        )
        for row in rows
    ]


def find_documents(connection: Connection, document_ids: Iterable[str]) -> list[Any]:
    """The rows of `documents` with these public ids, in the order given."""
    wanted = list(document_ids)
    rows = stored_documents.rows_by_document_id(connection, wanted)
    if missing := [each for each in wanted if each not in rows]:
        raise NotFoundError(f"there is no document {missing[0]}")
    return [rows[each] for each in wanted]


def delivery_pages(home: Home, selection: Selection = Selection(), size: int = PAGE) -> Iterator[list[Delivery]]:
    """Each delivery once, from one snapshot, and every page full but the last."""
    with home.ledger.read() as connection:
        for page in batched(views.selected_deliveries(connection, selection), size):
            yield deliveries_at(connection, page)


def open_reviews(home: Home, selection: Selection = Selection()) -> list[Review]:
    with home.ledger.read() as connection:
        return reviews_of(connection, views.open_reviews(connection, selection))
