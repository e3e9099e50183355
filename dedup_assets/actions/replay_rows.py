"""Copies one day, and the history that it meets, from a ledger into an empty one. Row ids stay as they are."""

from collections.abc import Collection
from typing import Any

from sqlalchemy import Column, Connection, delete, select, update

from dedup_assets.records import Outcome
from dedup_assets.store.contents import find
from dedup_assets.store.schema import intake
from dedup_assets.store.schema.base import counters
from dedup_assets.store.schema.documents import documents, reviews
from dedup_assets.store.schema.intake import content_leads, contents, deliveries, members, origins
from dedup_assets.store.schema.similarity import placements, sources
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.bulk import KEYS, for_keys
from dedup_assets.store.views import DELIVERIES, JoinedDelivery


def deliveries_of_day(connection: Connection, day: str | None = None) -> dict[int, JoinedDelivery]:
    """Returns the deliveries of a day, or all, each with what has become of it."""
    statement = DELIVERIES if day is None else DELIVERIES.where(deliveries.c.day == day)
    return {row.id: row for row in connection.execute(statement.order_by(deliveries.c.id))}


def values(connection: Connection, wanted: Column[Any], by: Column[Any], keys: Collection[Any]) -> set[Any]:
    """Returns the distinct values of one column in the rows that have one of `keys` in another."""
    return bulk.scalars_for_keys(connection, select(wanted).where(by.in_(KEYS)), keys)


def copy_rows(source: Connection, target: Connection, delivery_ids: Collection[int], document_ids: set[int]) -> None:
    """Copies deliveries and documents with all that they refer to. Rows that the target has already stay."""
    delivered = {*delivery_ids, *values(source, deliveries.c.id, deliveries.c.document, document_ids)}
    inner = files = values(source, deliveries.c.content, deliveries.c.id, delivered)
    while inner := values(source, members.c.content, members.c.container, inner) - files:
        files |= inner
    wanted: dict[Column[Any], Collection[Any]] = {
        counters.c.name: source.scalars(select(counters.c.name)).all(),
        origins.c.id: values(source, deliveries.c.origin, deliveries.c.id, delivered),
        deliveries.c.id: delivered,
        sources.c.id: values(source, placements.c.source, placements.c.document, document_ids),
        **dict.fromkeys((documents.c.id, placements.c.document, reviews.c.first), document_ids),
        **dict.fromkeys((contents.c.id, members.c.container, content_leads.c.content), files),
        **{table.c.content: files for table in (intake.inline_bytes, intake.structures, intake.texts)},
    }
    for column, keys in wanted.items():
        for batch in bulk.batched(keys, 500):
            rows = for_keys(source, select(column.table).where(column.in_(KEYS)), batch)
            bulk.insert(target, column.table, column.table.c.keys(), list(map(tuple, rows)), on_conflict="ignore")
    # Where the target has fetched the same bytes under another row id, the copied rows point to those.
    doubles = files - values(target, contents.c.id, contents.c.id, files)
    for row in for_keys(source, select(*contents.c["id", "owner", "sha256"]).where(contents.c.id.in_(KEYS)), doubles):
        own = find(target, [row.sha256])[row.owner, row.sha256]
        for table in (deliveries, documents):
            target.execute(update(table).filter_by(content=row.id).values(content=own))


def apply_filters(connection: Connection, refused: dict[int, str], admitted: Collection[int]) -> None:
    """Skips the refused deliveries, for their reasons, with their members and documents. The admitted are pending."""
    inside = values(connection, deliveries.c.id, deliveries.c.root, refused)
    for_keys(connection, delete(deliveries).where(deliveries.c.id.in_(KEYS)), inside)
    gone = inside | refused.keys()
    for column in (documents.c.id, placements.c.document):
        for_keys(connection, delete(column.table).where(column.in_(KEYS)), gone)
    ungroup = update(documents).where(documents.c.principal.in_(KEYS)).values(principal=None, similarity=None)
    for_keys(connection, ungroup, gone)
    reset = values(connection, deliveries.c.id, deliveries.c.document, gone).union(admitted, refused)
    rows = [(Outcome.SKIPPED if key in refused else Outcome.PENDING, refused.get(key), None, key) for key in reset]
    bulk.update(connection, deliveries, ("outcome", "reason", "document"), rows)
    # Failed fetches are not tried again: what came of them would not be the settings' doing.
    connection.execute(update(deliveries).values(retry_at=None))
