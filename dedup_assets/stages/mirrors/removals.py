"""Ends the documents of items that have left a mirror, unless so many have that it may be an outage.

A `share` is a mirror's `max_retired_share`, or 1 once a person has confirmed the retirement.
"""

from collections.abc import Set

from sqlalchemy import Connection

from dedup_assets.errors import FeedError
from dedup_assets.records import DocumentState, Outcome, Report
from dedup_assets.stages.mirrors import queries
from dedup_assets.store import deliveries, documents
from dedup_assets.store.deliveries import BY_ITEM, GONE, Revision


def remove_unlisted(connection: Connection, feed: str, share: float, listed: Set[str], began: float) -> int:
    """Removes the items that a complete listing lacks, and returns their number. Raises FeedError if too many."""
    held = queries.held_items(connection, feed, before=began)
    gone = held - listed
    if len(gone) > share * len(held):
        raise FeedError(
            f"{feed}: {len(gone)} of its {len(held)} items have gone, which is over max_retired_share; "
            "to retire them, run again with --confirm-retirement"
        )
    queries.remove_items(connection, gone, before=began)
    return len(gone)


def remove_dead_links(connection: Connection, feed: str, share: float) -> int:
    """Removes the links that have been missing for all of `retry_days`, and returns their number.

    Those missing for less count towards the share too, or an outage that spreads would slip through.
    """
    missing = queries.missing_links(connection, feed)
    dead = [link for link in missing if link.reason == GONE]
    if not dead or (share < 1 and len(missing) > share * len(queries.held_items(connection, feed))):
        return 0
    # Each link's own row stays current, so that later listings ask for it again without adding rows.
    deliveries.assign(connection, [link.id for link in dead], outcome=Outcome.SKIPPED, retry_at=None)
    queries.remove_items(connection, {link.item for link in dead})
    return len(dead)


def end_documents(connection: Connection) -> Report:
    """Ends each document that no delivery holds any more: it is superseded by its item's next one, or else retired."""
    leaving = queries.left_for_good(connection)
    left = {row.document for row in leaving if row.document}
    live = {row.id for row in documents.rows(connection, left).values() if row.state == DocumentState.LIVE}
    unheld = live - queries.still_held(connection, live)
    revisions = deliveries.load(connection, Revision, BY_ITEM, keys={row.item for row in leaving})
    heirs = {row.item: row.document for row in revisions if row.current and row.document}
    replaced = {row.document: heirs[row.item] for row in leaving if row.document and row.item in heirs}
    superseded = {document: heir for document, heir in replaced.items() if document in unheld}
    retired = dict.fromkeys(unheld - superseded.keys())
    documents.end(connection, DocumentState.SUPERSEDED, superseded)
    documents.end(connection, DocumentState.RETIRED, retired)
    documents.mark_dirty(connection, live)
    deliveries.assign(connection, [row.id for row in leaving], leaving=False)
    return Report(superseded=len(superseded), retired=len(retired))
