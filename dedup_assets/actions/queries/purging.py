"""Erasing rows. A purged delivery or document keeps its ids, owner, feed and day, and nothing that it said."""

from collections.abc import Collection
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import Connection, Table, delete, select, update

from dedup_assets.records import PURGED, Outcome, State
from dedup_assets.store import documents as stored_documents
from dedup_assets.store import outbox, parts, reviews, tombstones
from dedup_assets.store.ledger import Ledger
from dedup_assets.store.schema import metadata
from dedup_assets.store.schema.documents import decisions, documents
from dedup_assets.store.schema.intake import contents, deliveries
from dedup_assets.store.schema.outbox import changes, messages
from dedup_assets.store.schema.reporting import tallies
from dedup_assets.store.schema.similarity import sources
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.bulk import KEYS, for_keys

READERS_SECONDS = 60

_UNPURGED = deliveries.c.reason.is_distinct_from(PURGED)
_DELIVERIES = select(*deliveries.c["id", "content", "document", "parent", "outcome", "owner", "flags"]).where(_UNPURGED)
_BLANK = (
    update(deliveries)
    .where(deliveries.c.id.in_(KEYS))
    .values(outcome=Outcome.SKIPPED, reason=PURGED, detail=tombstones.DETAIL, attempts=0, leaving=False, unpacked=True)
    .values(source_id="", location="", metadata="{}", flags="")
    .values(dict.fromkeys(("stamp", "stated_sha256", "source_url", "validator", "document", "same_as", "retry_at")))
)


class Extent(NamedTuple):
    """All that goes with some documents or deliveries."""

    deliveries: list[Any]
    documents: dict[int, Any]
    containers: list[Any]
    """The deliveries that these came in."""


class Purged(NamedTuple):
    """A document whose original file has been erased."""

    owner: str
    document_id: str
    whole: bool
    """False for a mail or an archive that only held something that was purged."""


def purged_documents(connection: Connection) -> list[Purged]:
    """Of every purge so far."""
    whole = documents.c.flags.endswith(PURGED)
    statement = select(documents.c.owner, documents.c.document_id, whole).outerjoin(
        contents, contents.c.id == documents.c.content
    )
    return [Purged(*row) for row in connection.execute(statement.where(whole | contents.c.purged))]


def extent(
    connection: Connection, *, of_documents: Collection[int] = (), of_deliveries: Collection[int] = ()
) -> Extent:
    """A document takes all of its deliveries, the documents merged into it, and its copies that await judging."""
    named = _deliveries(connection, "id", {*of_documents, *of_deliveries})
    whole = {*of_documents, *(row.document for row in named if row.id in of_deliveries and row.document)}
    rows = {row.id: row for row in named if row.document is None} | {
        row.id: row for row in _deliveries(connection, "document", whole)
    }
    copies = _deliveries(connection, "content", {row.content for row in rows.values()})
    # One that is ownerless or forced is a copy of nothing.
    rows |= {row.id: row for row in copies if row.document is None and row.owner and "forced" not in row.flags}
    containers: dict[int, Any] = {}
    level = list(rows.values())
    while level := _deliveries(connection, "id", {row.parent for row in level} - rows.keys() - containers.keys()):
        containers |= {row.id: row for row in level}
    # What was unpacked is no document, but may have been one: a stack of scans, with the text of all its parts.
    were_documents = [row.id for row in containers.values() if row.outcome == Outcome.UNPACKED]
    found = stored_documents.rows(connection, [*rows, *were_documents])
    return Extent(list(rows.values()), found, list(containers.values()))


def erase(connection: Connection, doomed: Extent) -> None:
    stand_ins = tombstones.stand_in_for(connection, {row.content for row in doomed.deliveries})
    for_keys(connection, _BLANK, [row.id for row in doomed.deliveries])
    moved = {row.id: stand_ins[row.content] for row in doomed.deliveries if row.content}
    bulk.update(connection, deliveries, ("content",), [(content, key) for key, content in moved.items()])
    _erase_documents(connection, doomed.documents, moved)
    tombstones.hollow_out(connection, {row.content for row in doomed.containers})
    tombstones.blank(connection, {row.content for row in doomed.containers if row.outcome == Outcome.UNPACKED})
    tombstones.erase_undelivered(connection, stand_ins)
    stored_documents.reopen(connection, {row.document for row in doomed.containers})
    connection.execute(delete(tallies))


def deliveries_of_owner(connection: Connection, owner: str) -> list[int]:
    """Reads every delivery: no index is kept up for something so rare."""
    statement = select(deliveries.c.id).where(deliveries.c.owner == owner, _UNPURGED).order_by(deliveries.c.id)
    return list(connection.scalars(statement))


def knows_owner(connection: Connection, owner: str) -> bool:
    return connection.scalar(select(deliveries.c.id).filter_by(owner=owner).limit(1)) is not None


def erase_rest_of_owner(connection: Connection, owner: str) -> None:
    """Call it once all of the owner's deliveries are erased."""
    unpurged = select(contents.c.id).where(contents.c.owner == owner, ~contents.c.purged)
    tombstones.erase_unused(connection, list(connection.scalars(unpurged)))
    for table in (decisions, sources):
        connection.execute(delete(table).filter_by(owner=owner))


def scrub(ledger: Ledger) -> bool:
    """Rewrites the database without what has been deleted. False if a reader's snapshot still holds on to that."""
    with ledger.outside_transactions() as connection:
        if not ledger.on_sqlite:
            # ANALYZE replaces the sample values that the planner keeps.
            connection.exec_driver_sql(f"VACUUM (ANALYZE) {', '.join(metadata.tables)}")
            return True
        connection.exec_driver_sql("VACUUM")
        connection.exec_driver_sql(f"PRAGMA busy_timeout = {READERS_SECONDS * 1_000}")
        return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]


def _deliveries(connection: Connection, column: str, keys: Collection[int]) -> list[Any]:
    return for_keys(connection, _DELIVERIES.where(deliveries.c[column].in_(KEYS)), keys)


def _erase_documents(connection: Connection, rows: dict[int, Any], moved: dict[int, int]) -> None:
    involved = reviews.on(connection, rows)
    reviews.withdraw(connection, [row.review_id for row in involved])
    stored_documents.end(connection, State.DELETED, dict.fromkeys(rows))
    # An invoice that was disputed may now claim its key.
    stored_documents.reopen(connection, {side for row in involved for side in (row.first, row.second)})
    values = [
        (moved.get(key, row.content), _flags(row), None, row.published and _bare(row.published), key)
        for key, row in rows.items()
    ]
    bulk.update(connection, documents, ("content", "flags", "invoices", "published"), values)
    told = for_keys(connection, _of_documents(changes, "published", "cursor"), rows)
    bulk.update(connection, changes, ("published",), [(_bare(published), cursor) for published, cursor in told])
    _call_back_messages(connection, rows)
    about = decisions.c.first.in_(KEYS) | decisions.c.second.in_(KEYS)
    for_keys(connection, update(decisions).where(about).values(particulars="{}"), rows)
    parts.mark_stale(connection, {parts.Part.of(row.day, row.id) for row in rows.values()})


def _call_back_messages(connection: Connection, ids: Collection[int]) -> None:
    """One that is not acknowledged may have arrived all the same, so it becomes a retirement with a key of its own."""
    unsent = update(messages).where(messages.c.document.in_(KEYS), messages.c.sent_at.is_(None))
    statement = unsent.where(messages.c.kind.not_in(outbox.ENDINGS)).values(
        kind=outbox.ChangeKind.RETIRED, key=messages.c.key + "_retired", attempts=0, retry_at=0
    )
    for_keys(connection, statement, ids)


def _of_documents(table: Table, *columns: str) -> Any:
    return select(*table.c[columns]).where(table.c.document.in_(KEYS))


def _flags(document: Any) -> str:
    """Consumers had a baseline's documents without being sent them, which still counts."""
    return f"baseline {PURGED}" if "baseline" in document.flags.split() else PURGED


def _bare(published: str) -> str:
    was = outbox.parse(published)
    return msgspec.json.encode(outbox.Published(was.state, was.successor, was.replaces)).decode()
