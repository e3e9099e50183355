"""What a change of version or settings has made stale."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import Connection, delete, func, select, update

from dedup_assets.records import Outcome
from dedup_assets.store import documents
from dedup_assets.store.deliveries import Revision, load
from dedup_assets.store.schema.base import AWAITS_REPROCESS, counters
from dedup_assets.store.schema.documents import documents as documents_table
from dedup_assets.store.schema.intake import contents, deliveries
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.bulk import KEYS, for_keys, scalars_for_keys

_KIND = contents.c["reader", "media_type", "flags"]
_HAS_BYTES = ~contents.c.purged
_STANDING = (deliveries.c.outcome == Outcome.UNPACKED) | (
    select(documents_table.c.id).where(documents_table.c.id == deliveries.c.document, documents.LIVE).exists()
)
_HOLDS_MEMBERS = deliveries.c.content.in_(select(contents.c.id).where(contents.c.members > 0))
_OTHER_LOCALE = "other locale"
"""Stands for the normaliser of an invoice that has to be read again. It is never current."""


def reader_combinations(connection: Connection) -> list[Any]:
    """Lists each combination of `reader`, `media_type` and `flags` that some content with bytes to read has."""
    return list(connection.execute(select(*_KIND).where(contents.c.reader.is_not(None), _HAS_BYTES).distinct()))


def sizes_of_combination(connection: Connection, kind: Any) -> dict[int, int]:
    """Returns the size of each content of a kind that `reader_combinations` gave."""
    statement = select(contents.c.id, contents.c.size).filter_by(**kind._mapping).where(_HAS_BYTES)
    return dict(connection.execute(statement).all())


def readable(connection: Connection, ids: Collection[int]) -> set[int]:
    statement = select(contents.c.id).where(contents.c.id.in_(KEYS), ~contents.c.flags.contains("unreadable"))
    return scalars_for_keys(connection, statement, ids)


def contents_of(connection: Connection, document_rows: Collection[int]) -> set[int]:
    statement = select(deliveries.c.content).where(deliveries.c.document.in_(KEYS))
    return scalars_for_keys(connection, statement, document_rows)


def still_packed(connection: Connection) -> list[Revision]:
    """Finds mails and archives that were judged without their members: a limit refused them, or none was found."""
    packed = ~deliveries.c.unpacked | deliveries.c.flags.contains("unreadable")
    return load(connection, Revision, _HOLDS_MEMBERS, packed, _STANDING)


def reset_unpacked(connection: Connection, content_ids: Collection[int]) -> None:
    """Has the deliveries of these contents count as still packed, since a new reader may find further members."""
    named = deliveries.c.content.in_(KEYS), deliveries.c.unpacked, _STANDING
    for_keys(connection, update(deliveries).where(*named).values(unpacked=False), content_ids)


def clear_refusals(connection: Connection, rows: Collection[Revision], refusals: Collection[str]) -> None:
    cleared = [
        (" ".join(flag for flag in row.flags.split() if flag not in refusals), None, False, row.id) for row in rows
    ]
    bulk.update(connection, deliveries, ("flags", "detail", "unpacked"), cleared)
    documents.mark_for_judging(connection, {row.document for row in rows if row.document})


def invoices_from(connection: Connection, origin: str) -> set[int]:
    """Finds the live documents with an invoice that came through this origin, in a file or as a manifest's fields."""
    statement = (
        select(documents_table.c.id)
        .join_from(deliveries, documents_table, documents_table.c.id == deliveries.c.document)
        .where(deliveries.c.origin == origin, documents.LIVE, documents_table.c.invoices.is_not(None))
    )
    return set(connection.scalars(statement))


def invalidate_invoices(connection: Connection, origin: str) -> None:
    """Has this origin's invoices read and judged again, by the next run or `reprocess`."""
    delivered = select(deliveries.c.content).where(deliveries.c.origin == origin)
    read = update(contents).where(contents.c.id.in_(delivered), contents.c.invoice.is_not(None))
    connection.execute(read.values(normaliser=_OTHER_LOCALE))
    documents.mark_for_judging(connection, invoices_from(connection, origin))


def count_stale_groupings(connection: Connection, version: str) -> int:
    stale = documents.LIVE, documents_table.c.grouped.is_distinct_from(version)
    return connection.execute(select(func.count()).where(*stale)).scalar_one()


def readers(connection: Connection, ids: Collection[int]) -> list[Any]:
    """Returns `id`, `media_type`, `reader` and `flags` of those contents that have been read, and still have bytes."""
    statement = select(contents.c.id, *_KIND).where(contents.c.id.in_(KEYS), contents.c.reader.is_not(None), _HAS_BYTES)
    return for_keys(connection, statement, ids)


def awaits_reprocess(connection: Connection) -> bool:
    return connection.scalar(select(counters.c.value).filter_by(name=AWAITS_REPROCESS)) is not None


def mark_reprocessed(connection: Connection) -> None:
    connection.execute(delete(counters).filter_by(name=AWAITS_REPROCESS))
