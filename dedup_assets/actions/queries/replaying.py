"""Copies one day, and the history that it meets, from a ledger into an empty one. Row ids stay as they are."""

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Column, Connection, delete, select, true, update

from dedup_assets.records import Outcome, State
from dedup_assets.stages.unique_documents.queries import Case
from dedup_assets.store.contents import find
from dedup_assets.store.copies import filed_under
from dedup_assets.store.schema.base import counters
from dedup_assets.store.schema.documents import AGAIN, documents, reviews
from dedup_assets.store.schema.intake import (
    content_leads,
    contents,
    deliveries,
    inline_bytes,
    members,
    origins,
    structures,
    texts,
)
from dedup_assets.store.schema.similarity import placements, sources
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.bulk import KEYS, for_keys

_BATCH = 500


class Standing(NamedTuple):
    """What has become of a delivery."""

    id: int
    delivery_id: str
    source_id: str
    feed: str
    origin: str
    location: str
    source_url: str | None
    parent: int | None
    content: int | None
    outcome: str
    reason: str | None
    document: int | None
    document_id: str | None
    principal_id: str | None


def standings(connection: Connection, day: str | None = None) -> dict[int, Standing]:
    principal = documents.alias("principal")
    statement = (
        select(*deliveries.c[Standing._fields[:-2]], documents.c.document_id, principal.c.document_id)
        .outerjoin(documents, documents.c.id == deliveries.c.document)
        .outerjoin(principal, principal.c.id == documents.c.principal)
        .where(true() if day is None else deliveries.c.day == day)
        .order_by(deliveries.c.id)
    )
    return {row.id: Standing._make(row) for row in connection.execute(statement)}


def _values(connection: Connection, wanted: Column[Any], by: Column[Any], keys: Collection[Any]) -> set[Any]:
    return {value for (value,) in for_keys(connection, select(wanted).where(by.in_(KEYS)), keys)} - {None}


def documents_like(connection: Connection, cases: Sequence[Case], leads: Collection[int]) -> set[int]:
    """Those with a delivery that has the owner and the bytes of one of these, or one of the leads."""
    known = find(connection, {case.sha256 for case in cases})
    alike = {known[key] for case in cases if (key := (case.owner, case.sha256)) in known}
    return _values(connection, deliveries.c.document, deliveries.c.content, alike | filed_under(connection, leads))


def with_their_groups(connection: Connection, ids: set[int]) -> set[int]:
    principals = _values(connection, documents.c.principal, documents.c.id, ids)
    return ids | _values(connection, documents.c.id, documents.c.principal, principals)


def copy(source: Connection, target: Connection, delivery_ids: Collection[int], document_ids: set[int]) -> None:
    """Rows that the target has already stay as they are. So does its own copy of bytes that both have stored."""
    delivered = {*delivery_ids, *_values(source, deliveries.c.id, deliveries.c.document, document_ids)}
    held = _values(source, deliveries.c.content, deliveries.c.id, delivered)
    inner = held
    while inner := _values(source, members.c.content, members.c.container, inner) - held:
        held |= inner
    wanted: dict[Column[Any], Collection[Any]] = {
        counters.c.name: source.scalars(select(counters.c.name)).all(),
        origins.c.id: _values(source, deliveries.c.origin, deliveries.c.id, delivered),
        deliveries.c.id: delivered,
        sources.c.id: _values(source, placements.c.source, placements.c.document, document_ids),
        **dict.fromkeys((documents.c.id, placements.c.document, reviews.c.first), document_ids),
        **dict.fromkeys((contents.c.id, members.c.container, content_leads.c.content), held),
        **dict.fromkeys((inline_bytes.c.content, structures.c.content, texts.c.content), held),
    }
    for column, keys in wanted.items():
        for batch in bulk.batched(keys, _BATCH):
            rows = for_keys(source, select(column.table).where(column.in_(KEYS)), batch)
            bulk.insert(target, column.table, column.table.c.keys(), list(map(tuple, rows)), on_conflict="ignore")
    _point_at_own_copies(source, target, held)


def _point_at_own_copies(source: Connection, target: Connection, held: set[int]) -> None:
    doubles = held - _values(target, contents.c.id, contents.c.id, held)
    rows = for_keys(source, select(*contents.c["id", "owner", "sha256"]).where(contents.c.id.in_(KEYS)), doubles)
    own = find(target, {row.sha256 for row in rows})
    for row in rows:
        for table in (deliveries, documents):
            target.execute(update(table).where(table.c.content == row.id).values(content=own[row.owner, row.sha256]))


def leave_failures(connection: Connection) -> None:
    """Failed fetches are not tried again: what came of them would not be the settings' doing."""
    connection.execute(update(deliveries).values(retry_at=None))


def mark_for_stages(connection: Connection) -> None:
    """Claims and fingerprints were not copied, and are made again."""
    connection.execute(
        update(documents).where(documents.c.state == State.LIVE.value).values(judged=AGAIN, grouped=None)
    )


def skip(connection: Connection, refused: Sequence[tuple[str, int]]) -> None:
    """Each row is a reason and a delivery. Its members go, and the copies of a document that it made are pending."""
    ids = {delivery for _, delivery in refused}
    inside = _values(connection, deliveries.c.id, deliveries.c.root, ids)
    for_keys(connection, delete(deliveries).where(deliveries.c.id.in_(KEYS)), inside)
    reopen(connection, _values(connection, deliveries.c.id, deliveries.c.document, ids | inside))
    for column in (documents.c.id, placements.c.document):
        for_keys(connection, delete(column.table).where(column.in_(KEYS)), ids | inside)
    orphans = update(documents).where(documents.c.principal.in_(KEYS)).values(principal=None, similarity=None)
    for_keys(connection, orphans, ids | inside)
    columns = ("outcome", "document", "reason")
    bulk.update(connection, deliveries, columns, [(Outcome.SKIPPED, None, *row) for row in refused])


def reopen(connection: Connection, ids: Collection[int]) -> None:
    columns = ("outcome", "reason", "document")
    bulk.update(connection, deliveries, columns, [(Outcome.PENDING, None, None, each) for each in ids])
