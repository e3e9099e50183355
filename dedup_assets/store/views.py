"""Reading deliveries, documents and reviews for people and consumers, a page at a time."""

from collections.abc import Collection
from datetime import date
from typing import Any

from msgspec import Struct
from sqlalchemy import ColumnElement, Connection, Select, Table, bindparam, func, select

from dedup_assets import ids
from dedup_assets.records import PURGED
from dedup_assets.store.bulk import KEYS, for_keys
from dedup_assets.store.documents import LIVE
from dedup_assets.store.schema.documents import documents, reviews
from dedup_assets.store.schema.intake import contents, deliveries, sightings


class Selection(Struct, frozen=True):
    owner: str | None = None
    first_day: date | None = None
    last_day: date | None = None

    def of(self, table: Table) -> list[ColumnElement[bool]]:
        conditions = [] if self.owner is None else [table.c.owner == self.owner]
        conditions += [table.c.day >= self.first_day.isoformat()] if self.first_day else []
        return conditions + ([table.c.day <= self.last_day.isoformat()] if self.last_day else [])


_parent, _principal, _successor = deliveries.alias(), documents.alias(), documents.alias()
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
        documents,
        _principal.c.document_id.label("principal_id"),
        _successor.c.document_id.label("successor_id"),
        *contents.c["media_type", "title", "pages", "problem", "length", "sha256"],
    )
    .join(contents, contents.c.id == documents.c.content)
    .outerjoin(_principal, _principal.c.id == documents.c.principal)
    .outerjoin(_successor, _successor.c.id == documents.c.successor)
    .where(documents.c.id.in_(KEYS), ~documents.c.flags.endswith(PURGED))
)
_NAMES = select(documents.c.id, documents.c.document_id).where(documents.c.id.in_(KEYS))
_MEMBERS = select(*documents.c["principal", "day", "id", "document_id", "similarity"]).where(
    documents.c.principal.in_(KEYS)
)


def delivery_rows(connection: Connection, row_ids: Collection[int]) -> list[Any]:
    return sorted(for_keys(connection, _DELIVERIES_BY_ID, row_ids), key=lambda row: row.id)


def delivery_rows_of(connection: Connection, row_ids: Collection[int]) -> list[Any]:
    """The deliveries of these documents."""
    return sorted(for_keys(connection, _DELIVERIES_OF, row_ids), key=lambda row: row.id)


def delivery_named(connection: Connection, delivery_id: str) -> int | None:
    parts = ids.item_and_revision(delivery_id)
    return connection.scalar(_DELIVERY_NAMED, {"item": parts[0], "revision": parts[1]}) if parts else None


def document_rows(connection: Connection, row_ids: Collection[int]) -> dict[int, Any]:
    return {row.id: row for row in for_keys(connection, _DOCUMENTS, row_ids)}


def document_names(connection: Connection, row_ids: Collection[int]) -> dict[int, str]:
    return dict(for_keys(connection, _NAMES, row_ids))


def members(connection: Connection, principals: Collection[int]) -> dict[int, list[Any]]:
    """The documents of each group, the newest last."""
    found: dict[int, list[Any]] = {}
    for row in sorted(for_keys(connection, _MEMBERS, principals), key=lambda row: (row.day, row.id)):
        found.setdefault(row.principal, []).append(row)
    return found


def group_mates(connection: Connection, principal: int, most: int) -> list[Any]:
    """The `document_id` and `similarity` of a group's latest members, without its principal."""
    return list(connection.execute(_MATES, {"principal": principal, "most": most}))


def sighted(connection: Connection, key: str) -> Any:
    """What has become of the delivery that a sighting names, if there is one."""
    return connection.execute(_SIGHTED, {"key": key}).first()


def parts_of(connection: Connection, root: int) -> list[Any]:
    """What has become of each delivery that was unpacked from this one."""
    return sorted(connection.execute(_PARTS, {"root": root}), key=lambda row: row.id)


def delivery_page(connection: Connection, selection: Selection, after: int, size: int) -> list[int]:
    return _page(connection, select(deliveries.c.id).where(*selection.of(deliveries)), deliveries, after, size)


def document_page(
    connection: Connection, selection: Selection, after: int, size: int, *, one_per_group: bool = False
) -> list[int]:
    """Live documents. One a group is the earliest that the selection has, so no group drops out of it."""
    statement = select(documents.c.id).where(LIVE, *selection.of(documents))
    if one_per_group:
        other = documents.alias()
        earlier = select(other.c.id).where(other.c.principal == documents.c.principal, other.c.id < documents.c.id)
        statement = statement.where(~earlier.where(other.c.state == documents.c.state, *selection.of(other)).exists())  # type: ignore[arg-type]
    return _page(connection, statement, documents, after, size)


def open_reviews(connection: Connection, selection: Selection, offset: int = 0, size: int | None = None) -> list[Any]:
    """The oldest first. A review's day is that of its later document."""
    statement = (
        select(reviews)
        .join(documents, documents.c.id == func.coalesce(reviews.c.second, reviews.c.first))
        .where(reviews.c.decision.is_(None), *selection.of(documents))
        .order_by(reviews.c.opened_at, reviews.c.review_id)
    )
    return list(connection.execute(statement.offset(offset).limit(size)))


def _page(connection: Connection, statement: Select[int], table: Table, after: int, size: int) -> list[int]:
    return list(connection.scalars(statement.where(table.c.id > after).order_by(table.c.id).limit(size)))
