"""Deletes and restores documents, changes their metadata, and retries failed fetches."""

from collections.abc import Mapping, Sequence
from typing import Any

import msgspec
from sqlalchemy import Connection

from dedup_assets.errors import UsageError
from dedup_assets.home import Home
from dedup_assets.records import PURGED, DocumentState, Scope
from dedup_assets.reports.entities import find_documents
from dedup_assets.stages import pipeline
from dedup_assets.stages.deliveries.listed_items import metadata_json
from dedup_assets.stages.fetched_files import queries
from dedup_assets.store import decisions, deliveries, documents, views
from dedup_assets.store.documents import StoredDocument


def catch_up(home: Home) -> None:
    """Judges, groups and loads the documents that have just been changed. If it is cut short, the next run does."""
    pipeline.process(home, Scope(deliveries=()), start="unique_documents")


def find_live(connection: Connection, *document_ids: str) -> list[StoredDocument]:
    """Looks documents up by their public ids, and raises if one has ended."""
    rows = find_documents(connection, document_ids)
    if ended := [row for row in rows if row.state != DocumentState.LIVE]:
        raise UsageError(f"{ended[0].document_id} is {ended[0].state}")
    return rows


def find_deletable(connection: Connection, document_ids: Sequence[str]) -> list[StoredDocument]:
    """Looks documents up by their public ids, and raises if one was merged into another."""
    rows = find_documents(connection, document_ids)
    if merged := [row for row in rows if row.state == DocumentState.MERGED]:
        (successor,) = views.public_document_ids(connection, [merged[0].successor or 0]).values()
        raise UsageError(f"{merged[0].document_id} was merged into {successor}: delete that")
    return rows


def _refuse_purged(rows: list[StoredDocument]) -> list[StoredDocument]:
    if purged := [row for row in rows if PURGED in row.flags.split()]:
        raise UsageError(f"{purged[0].document_id} has been purged")
    return rows


def delete(home: Home, document_ids: Sequence[str]) -> None:
    """Soft-deletes documents: they release their claims, and keep their deliveries and bytes."""
    with home.ledger.write() as connection:
        rows = _refuse_purged(find_deletable(connection, document_ids))
        if rejected := [row for row in rows if row.state == DocumentState.REJECTED]:
            raise UsageError(f"{rejected[0].document_id} is rejected; deleted, it would be paid if it came again")
        documents.end(connection, DocumentState.DELETED, {row.id: None for row in rows})
    catch_up(home)


def restore(home: Home, document_ids: Sequence[str], *, by: str = "restore") -> dict[str, str]:
    """Returns the document that each now is: itself, or the one that took its keys while it was deleted.

    A deletion that was recorded as a decision is recorded as undone.
    """
    with home.ledger.write() as connection:
        rows = _refuse_purged(find_documents(connection, document_ids))
        if other := [row for row in rows if row.state not in (DocumentState.DELETED, DocumentState.LIVE)]:
            raise UsageError(f"{other[0].document_id} is {other[0].state}, not deleted")
        documents.revive(connection, [row.id for row in rows], [DocumentState.DELETED])
        deletions = decisions.newest(connection, kind=decisions.DecisionKind.DELETE, undone_at=None)
        restored = {row.id for row in rows}
        undone = [made for made in deletions if made.first in restored]
        for made in undone:
            decisions.mark_undone(connection, made.id, by)
    catch_up(home)
    with home.ledger.write() as connection:
        for made in undone:
            decisions.restore_queue_order(connection, made)
        now = views.document_rows(connection, [row.id for row in rows])
    return {row.document_id: row.successor_id or row.document_id for row in now.values()}


def update_metadata(home: Home, document_id: str, metadata: Mapping[str, Any]) -> None:
    """Sets these keys on each of the document's deliveries. None removes a key."""
    with home.ledger.write() as connection:
        described = {}
        for row in views.deliveries_of_documents(connection, [find_live(connection, document_id)[0].id]):
            merged = msgspec.json.decode(row.metadata) | dict(metadata)
            kept = {key: value for key, value in merged.items() if value is not None or key not in metadata}
            described[row.id] = row.location, row.source_url, metadata_json(kept)
        deliveries.update_metadata(connection, described)
    catch_up(home)


def retry(home: Home, feed: str | None = None, delivery_ids: Sequence[str] = ()) -> int:
    """Makes failed fetches pending again, also those that were given up. Returns how many."""
    with home.ledger.write() as connection:
        named = {each: views.find_delivery_id(connection, each) for each in delivery_ids}
        if missing := [each for each, row_id in named.items() if row_id is None]:
            raise UsageError(f"there is no delivery {missing[0]}")
        return queries.reset_retries(connection, feed, list(filter(None, named.values())) or None)
