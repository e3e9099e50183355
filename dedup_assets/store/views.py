"""Rows of deliveries and documents, joined with the public ids and facts that their readers need."""

from collections.abc import Collection, Iterable
from datetime import date
from itertools import starmap
from operator import attrgetter
from typing import Any

from msgspec import Struct
from sqlalchemy import ColumnElement, Connection, Row, Table, bindparam, select

from dedup_assets import ids
from dedup_assets.records import PURGED
from dedup_assets.store.documents import LIVE
from dedup_assets.store.publishing import outbox
from dedup_assets.store.schema.documents import documents
from dedup_assets.store.schema.intake import contents, deliveries, sightings
from dedup_assets.store.schema.monitoring import REJECTED
from dedup_assets.store.sql.bulk import KEYS, for_keys

JoinedDelivery = Row[*tuple[Any, ...]]
"""A row of `DELIVERIES`."""


EXPORTED = LIVE & (documents.c.published.is_not(None) | documents.c.id.not_in(REJECTED))
"""The live documents, but for those that a check has kept from being published."""


class Selection(Struct, frozen=True):
    """An owner and a range of days. None selects all."""

    owner: str | None = None
    first_day: date | None = None
    last_day: date | None = None

    @property
    def days(self) -> tuple[str, str]:
        """The first and the last day as the ledger spells them."""
        return str(self.first_day or date.min), str(self.last_day or date.max)

    def of(self, table: Table) -> list[ColumnElement[bool]]:
        conditions = [] if self.owner is None else [table.c.owner == self.owner]
        conditions += [table.c.day >= self.first_day.isoformat()] if self.first_day else []
        return conditions + ([table.c.day <= self.last_day.isoformat()] if self.last_day else [])


class DocumentRow(Struct, gc=False):
    """A document with the facts of its content and of its first delivery."""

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
    source_id: str
    feed: str
    location: str

    @property
    def last_published(self) -> outbox.Published:
        return outbox.parse(self.published or "{}")


_parent, _principal, _successor = deliveries.alias(), documents.alias(), documents.alias()
DELIVERIES = (
    select(
        deliveries,
        _parent.c.delivery_id.label("parent_id"),
        *documents.c["document_id", "state", "principal", "similarity"],
        documents.c.flags.label("document_flags"),
        _principal.c.document_id.label("principal_id"),
        *contents.c["sha256", "size", "problem"],
    )
    .outerjoin(_parent, _parent.c.id == deliveries.c.parent)
    .outerjoin(documents, documents.c.id == deliveries.c.document)
    .outerjoin(_principal, _principal.c.id == documents.c.principal)
    .outerjoin(contents, contents.c.id == deliveries.c.content)
)
_SIGHTED = DELIVERIES.where(
    deliveries.c.id == select(sightings.c.delivery).filter_by(key=bindparam("key")).scalar_subquery()
)
_DOCUMENTS = (
    select(
        *documents.c["id", "document_id", "owner", "day", "content", "state", "flags", "invoices"],
        *documents.c["principal", "similarity", "published"],
        _principal.c.document_id,
        _successor.c.document_id,
        *contents.c["media_type", "title", "pages", "problem", "length", "sha256"],
        *deliveries.c["source_id", "feed", "location"],
    )
    .join_from(documents, contents, contents.c.id == documents.c.content)
    .outerjoin(_principal, _principal.c.id == documents.c.principal)
    .outerjoin(_successor, _successor.c.id == documents.c.successor)
    .outerjoin(deliveries, deliveries.c.id == documents.c.id)
    .where(~documents.c.flags.endswith(PURGED))
)
_DOCUMENTS_BY = {column: _DOCUMENTS.where(documents.c[column].in_(KEYS)) for column in ("id", "document_id")}


def delivery_rows(connection: Connection, row_ids: Collection[int], column: str = "id") -> list[JoinedDelivery]:
    """Reads the deliveries that have one of the row ids in `column`, in order of arrival."""
    return sorted(for_keys(connection, DELIVERIES.where(deliveries.c[column].in_(KEYS)), row_ids), key=attrgetter("id"))


def deliveries_of_documents(connection: Connection, row_ids: Collection[int]) -> list[JoinedDelivery]:
    """Reads the deliveries of these documents."""
    return delivery_rows(connection, row_ids, "document")


def unpacked_deliveries(connection: Connection, root: int) -> list[JoinedDelivery]:
    """Reads the deliveries that were unpacked from this one."""
    return delivery_rows(connection, [root], "root")


def last_listed_delivery(connection: Connection, key: str) -> Any:
    """Reads the delivery that a sighting names, or gives None."""
    return connection.execute(_SIGHTED, {"key": key}).first()


def find_delivery_id(connection: Connection, delivery_id: str) -> int | None:
    """Finds the row id of the delivery with this public id."""
    parts = ids.item_and_revision(delivery_id)
    return connection.scalar(select(deliveries.c.id).filter_by(item=parts[0], revision=parts[1])) if parts else None


def document_rows(connection: Connection, keys: Iterable[Any], column: str = "id") -> dict[Any, DocumentRow]:
    """Reads documents by row id or by `document_id`, in the order given. Purged ones are left out."""
    wanted = [key for key in dict.fromkeys(keys) if key is not None]
    rows = starmap(DocumentRow, for_keys(connection, _DOCUMENTS_BY[column], wanted))
    found = {getattr(row, column): row for row in rows}
    return {key: found[key] for key in wanted if key in found}


def public_document_ids(connection: Connection, row_ids: Collection[int]) -> dict[int, str]:
    """Maps documents' row ids to their public ids."""
    statement = select(documents.c.id, documents.c.document_id).where(documents.c.id.in_(KEYS))
    return dict(for_keys(connection, statement, row_ids))


def latest_group_members(connection: Connection, principal: int, most: int) -> list[Row[str, float | None]]:
    """Reads the `document_id` and `similarity` of a group's latest members, without its principal."""
    members = select(documents.c.document_id, documents.c.similarity).filter_by(principal=principal)
    return list(
        connection.execute(members.where(documents.c.id != principal).order_by(documents.c.id.desc()).limit(most))
    )
