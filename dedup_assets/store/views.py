"""Reading deliveries, documents and reviews for people and consumers, a page at a time."""

from collections.abc import Collection, Iterator
from datetime import date
from itertools import starmap
from operator import attrgetter
from typing import Any

from msgspec import Struct
from sqlalchemy import ColumnElement, Connection, Table, bindparam, func, select

from dedup_assets import ids
from dedup_assets.records import PURGED
from dedup_assets.store.documents import LIVE
from dedup_assets.store.schema.documents import documents, reviews
from dedup_assets.store.schema.intake import contents, deliveries, inline_bytes, sightings
from dedup_assets.store.schema.outbox import changes
from dedup_assets.store.sql.bulk import KEYS, for_keys


class Selection(Struct, frozen=True):
    owner: str | None = None
    first_day: date | None = None
    last_day: date | None = None

    def of(self, table: Table) -> list[ColumnElement[bool]]:
        conditions = [] if self.owner is None else [table.c.owner == self.owner]
        conditions += [table.c.day >= self.first_day.isoformat()] if self.first_day else []
        return conditions + ([table.c.day <= self.last_day.isoformat()] if self.last_day else [])


class Source(Struct, gc=False):
    """What is given out of a delivery. Reading a field of SQLAlchemy's own rows takes ten times as long."""

    id: int
    document: int | None
    delivery_id: str
    feed: str
    source_id: str
    revision: int
    location: str
    source_url: str | None
    owner: str
    day: str
    outcome: str
    reason: str | None
    detail: str | None
    current: bool
    flags: str
    metadata: str
    parent_id: str | None
    document_id: str | None
    sha256: bytes | None
    size: int | None


class SourceCount(Struct, gc=False):
    """How many deliveries a document has, and the row id of the first."""

    total: int
    first: int


class GroupMember(Struct, gc=False):
    """What decides whether a document stands for its group."""

    id: int
    principal: int
    day: str
    invoices: bytes | None
    length: int


class DocumentRow(Struct, gc=False):
    """What is given out of a document, with what its content adds."""

    id: int
    document_id: str
    owner: str
    day: str
    content: int
    state: str
    flags: str
    invoices: bytes | None
    principal: int | None
    similarity: float | None
    published: str | None
    principal_id: str | None
    successor_id: str | None
    media_type: str
    title: str
    pages: int
    problem: str
    length: int
    sha256: bytes


_parent, _principal, _successor, _member = deliveries.alias(), documents.alias(), documents.alias(), documents.alias()
_DELIVERIES = (
    select(
        deliveries,
        _parent.c.delivery_id.label("parent_id"),
        documents.c.document_id,
        *contents.c["sha256", "size"],
    )
    .outerjoin(_parent, _parent.c.id == deliveries.c.parent)
    .outerjoin(documents, documents.c.id == deliveries.c.document)
    .outerjoin(contents, contents.c.id == deliveries.c.content)
)
_DELIVERIES_BY_ID = _DELIVERIES.where(deliveries.c.id.in_(KEYS))
_DELIVERIES_OF = _DELIVERIES.where(deliveries.c.document.in_(KEYS))
_SOURCES = _DELIVERIES.with_only_columns(*_DELIVERIES.selected_columns[Source.__struct_fields__])
_SOURCES_BY_ID = _SOURCES.where(deliveries.c.id.in_(KEYS))
_SOURCES_OF = _SOURCES.where(deliveries.c.document.in_(KEYS))
_FATES = (
    select(
        *deliveries.c["id", "delivery_id", "outcome", "reason", "detail", "flags", "metadata", "unpacked"],
        *documents.c["document_id", "state", "principal", "similarity"],
        documents.c.flags.label("document_flags"),
        _principal.c.document_id.label("principal_id"),
        contents.c.problem,
    )
    .select_from(deliveries)
    .outerjoin(documents, documents.c.id == deliveries.c.document)
    .outerjoin(_principal, _principal.c.id == documents.c.principal)
    .outerjoin(contents, contents.c.id == deliveries.c.content)
)
_SIGHTED = _FATES.where(
    deliveries.c.id == select(sightings.c.delivery).filter_by(key=bindparam("key")).scalar_subquery()
)
_PARTS = _FATES.where(deliveries.c.root == bindparam("root"))
_MATES = (
    select(documents.c.document_id, documents.c.similarity)
    .where(documents.c.principal == bindparam("principal"), documents.c.id != documents.c.principal)
    .order_by(documents.c.id.desc())
    .limit(bindparam("most"))
)
_DELIVERY_NAMED = select(deliveries.c.id).filter_by(item=bindparam("item"), revision=bindparam("revision"))
_DOCUMENTS = (
    select(
        *documents.c[DocumentRow.__struct_fields__[:11]],
        _principal.c.document_id.label("principal_id"),
        _successor.c.document_id.label("successor_id"),
        *contents.c[DocumentRow.__struct_fields__[13:]],
    )
    .join_from(documents, contents, contents.c.id == documents.c.content)
    .outerjoin(_principal, _principal.c.id == documents.c.principal)
    .outerjoin(_successor, _successor.c.id == documents.c.successor)
    .where(documents.c.id.in_(KEYS), ~documents.c.flags.endswith(PURGED))
)
_NAMES = select(documents.c.id, documents.c.document_id).where(documents.c.id.in_(KEYS))
_NEWEST = select(_member.c.document_id).filter_by(principal=documents.c.principal).correlate(documents)
_GROUPS = (
    select(
        documents.c.principal,
        _NEWEST.order_by(_member.c.day.desc(), _member.c.id.desc()).limit(1).scalar_subquery(),
        func.count(),
    )
    .where(documents.c.principal.in_(KEYS))
    .group_by(documents.c.principal)
)
_ORIGINAL = (
    select(*documents.c["owner", "flags"], contents.c.sha256, inline_bytes.c.data.label("inline"))
    .join_from(documents, contents, contents.c.id == documents.c.content)
    .outerjoin(inline_bytes, inline_bytes.c.content == documents.c.content)
    .where(documents.c.document_id == bindparam("document_id"))
)
_SOURCE_COUNTS = (
    select(deliveries.c.document, func.count(), func.min(deliveries.c.id))
    .where(deliveries.c.document.in_(KEYS))
    .group_by(deliveries.c.document)
)
_LATEST_CURSOR = select(func.max(changes.c.cursor))


def delivery_rows(connection: Connection, row_ids: Collection[int]) -> list[Any]:
    return sorted(for_keys(connection, _DELIVERIES_BY_ID, row_ids), key=lambda row: row.id)


def delivery_rows_of(connection: Connection, row_ids: Collection[int]) -> list[Any]:
    """The deliveries of these documents."""
    return sorted(for_keys(connection, _DELIVERIES_OF, row_ids), key=lambda row: row.id)


def sources(connection: Connection, row_ids: Collection[int]) -> list[Source]:
    return sorted(starmap(Source, for_keys(connection, _SOURCES_BY_ID, row_ids)), key=attrgetter("id"))


def sources_of(connection: Connection, row_ids: Collection[int]) -> list[Source]:
    """Of these documents."""
    return sorted(starmap(Source, for_keys(connection, _SOURCES_OF, row_ids)), key=attrgetter("id"))


def source_counts(connection: Connection, row_ids: Collection[int]) -> dict[int, SourceCount]:
    """For each of these documents that has a delivery."""
    return {key: SourceCount(total, first) for key, total, first in for_keys(connection, _SOURCE_COUNTS, row_ids)}


def delivery_named(connection: Connection, delivery_id: str) -> int | None:
    parts = ids.item_and_revision(delivery_id)
    return connection.scalar(_DELIVERY_NAMED, {"item": parts[0], "revision": parts[1]}) if parts else None


def document_rows(connection: Connection, row_ids: Collection[int]) -> dict[int, DocumentRow]:
    """Purged ones are left out."""
    return {row.id: row for row in starmap(DocumentRow, for_keys(connection, _DOCUMENTS, row_ids))}


def original(connection: Connection, document_id: str) -> Any:
    """The document's `owner` and `flags`, and its file's `sha256` and `inline` bytes, if there is such a document."""
    return connection.execute(_ORIGINAL, {"document_id": document_id}).first()


def document_names(connection: Connection, row_ids: Collection[int]) -> dict[int, str]:
    return dict(for_keys(connection, _NAMES, row_ids))


def groups(connection: Connection, principals: Collection[int]) -> list[tuple[int, str, int]]:
    """Each one's principal, the id of its newest document, and its size. The cost grows with that size."""
    return for_keys(connection, _GROUPS, principals)


def latest_cursor(connection: Connection) -> int | None:
    return connection.scalar(_LATEST_CURSOR)


def group_mates(connection: Connection, principal: int, most: int) -> list[Any]:
    """The `document_id` and `similarity` of a group's latest members, without its principal."""
    return list(connection.execute(_MATES, {"principal": principal, "most": most}))


def sighted(connection: Connection, key: str) -> Any:
    """What has become of the delivery that a sighting names, if there is one."""
    return connection.execute(_SIGHTED, {"key": key}).first()


def parts_of(connection: Connection, root: int) -> list[Any]:
    """What has become of each delivery that was unpacked from this one."""
    return sorted(connection.execute(_PARTS, {"root": root}), key=lambda row: row.id)


def selected_deliveries(connection: Connection, selection: Selection) -> Iterator[int]:
    """Row ids, in order. A query for each page would sort a day's deliveries again for every one."""
    with connection.scalars(
        select(deliveries.c.id).where(*selection.of(deliveries)).order_by(deliveries.c.id)
    ) as found:
        yield from found


def selected_documents(connection: Connection, selection: Selection) -> Iterator[int]:
    """The row ids of live ones, in order."""
    statement = select(documents.c.id).where(LIVE, *selection.of(documents)).order_by(documents.c.id)
    with connection.scalars(statement) as found:
        yield from found


def selected_group_members(connection: Connection, selection: Selection) -> Iterator[GroupMember]:
    """The selected live documents that are in a group, principals too, one group after the other."""
    statement = (
        select(*documents.c["id", "principal", "day", "invoices"], contents.c.length)
        .join_from(documents, contents, contents.c.id == documents.c.content)
        .where(LIVE, documents.c.principal.is_not(None), *selection.of(documents))
        .order_by(documents.c.principal)
    )
    with connection.execute(statement) as found:
        yield from starmap(GroupMember, found)


def open_reviews(connection: Connection, selection: Selection, offset: int = 0, size: int | None = None) -> list[Any]:
    """The oldest first. A review's day is that of its later document."""
    statement = (
        select(reviews)
        .join(documents, documents.c.id == func.coalesce(reviews.c.second, reviews.c.first))
        .where(reviews.c.decision.is_(None), *selection.of(documents))
        .order_by(reviews.c.opened_at, reviews.c.review_id)
    )
    return list(connection.execute(statement.offset(offset).limit(size)))
