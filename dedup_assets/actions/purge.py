"""Erases documents, or all that an owner has, for good.

A purged delivery or document keeps its ids, owner, feed and day, and nothing that it said.
"""

from collections.abc import Collection, Sequence

import msgspec
from sqlalchemy import Connection, delete, select, update

from dedup_assets.actions.handoff.folder import FolderConsumer
from dedup_assets.actions.handoff.sending import consumer_lock
from dedup_assets.actions.lifecycle import catch_up, find_deletable
from dedup_assets.errors import DedupError, NotFoundError
from dedup_assets.home import Home
from dedup_assets.records import PURGED, DocumentState, Outcome
from dedup_assets.stages.boilerplate.mails import update_mails
from dedup_assets.stages.loaded_documents import invoice_list
from dedup_assets.stages.loaded_documents.stage import write_parquet
from dedup_assets.stages.loaded_documents.tidying import tidy
from dedup_assets.stages.near_duplicate_groups.erasure import delete_index_files, erase_derived
from dedup_assets.stages.threads import thread_map
from dedup_assets.store import documents, relations, reviews, tombstones
from dedup_assets.store.deliveries import assign
from dedup_assets.store.ledger import Ledger
from dedup_assets.store.payables import bank_accounts
from dedup_assets.store.publishing import outbox, parts, passages
from dedup_assets.store.schema import metadata
from dedup_assets.store.schema.documents import decisions, lessons
from dedup_assets.store.schema.intake import contents, deliveries
from dedup_assets.store.schema.outbox import changes, messages
from dedup_assets.store.schema.reporting import tallies
from dedup_assets.store.schema.similarity import sources
from dedup_assets.store.search import entries as search_entries
from dedup_assets.store.sql import bulk
from dedup_assets.store.sql.bulk import KEYS, for_keys
from dedup_assets.store.sql.storable import storable_name
from dedup_assets.store.views import JoinedDelivery, delivery_rows

READERS_SECONDS = 60
_BATCH = 2_000

_BLANK_DELIVERIES = (
    update(deliveries)
    .where(deliveries.c.id.in_(KEYS))
    .values(outcome=Outcome.SKIPPED, reason=PURGED, detail=tombstones.DETAIL, attempts=0, leaving=False, unpacked=True)
    .values(source_id="", location="", metadata="{}", flags="")
    .values(dict.fromkeys(("stamp", "stated_sha256", "source_url", "validator", "document", "same_as", "retry_at")))
    .values(corrections=None, learned=None, keeps_bytes=False)
)
# A message that is not acknowledged may have arrived all the same, so it becomes a retirement with a key of its own.
_RETIRE_UNSENT = (
    update(messages)
    .where(messages.c.document.in_(KEYS), messages.c.sent_at.is_(None), messages.c.kind.not_in(outbox.ENDINGS))
    .values(kind=outbox.ChangeKind.RETIRED, key=messages.c.key + "_retired", attempts=0, retry_at=0)
)


def purge(home: Home, document_ids: Sequence[str] = (), owner: str | None = None) -> None:
    """Erases documents and an owner. Consumers are owed a `retired` change for each. If it is cut short, call it again.

    A mail or an archive that held a document loses its stored bytes, and keeps its text and its other members.
    The same goes from the folders that are written for consumers.
    It waits for a run to end, and on SQLite it rewrites the whole ledger, so purge many documents in one call.
    """
    with home.ledger.lock("run"):
        with home.ledger.read() as connection:
            named = [row.id for row in find_deletable(connection, document_ids)]
        if owner is not None:
            _erase_owner(home, owner)
        for batch in bulk.batched(named, _BATCH):
            with home.ledger.write() as connection:
                _erase(connection, _deliveries(connection, "id", batch), batch)
        with home.ledger.write() as connection:
            search_entries.erase_purged(connection)
        delete_index_files(home.cache)
        catch_up(home)
        write_parquet(home)
        tidy(home)
        problems = []
        for consumer in (each for each in home.settings.consumers if each.kind == "folder"):
            try:
                with consumer_lock(home, consumer):
                    FolderConsumer(home, consumer.target).erase_purged()
            except OSError as error:
                problems.append(f"the folder of {consumer.name} still holds purged data ({error}): purge again")
        if not _vacuum(home.ledger):
            problems.append("a reader keeps erased pages in the ledger's log: purge again once it has finished")
    if problems:
        raise DedupError("; ".join(problems))


def _erase_owner(home: Home, name: str) -> None:
    owner = storable_name(name)
    # The folder can hold files that a killed run never recorded. Those that arrive from now on are left alone.
    stored = home.storage.find(home.files.folder(owner))
    with home.ledger.read() as connection:
        # This reads every delivery: no index is kept up for something so rare.
        delivered = sorted(connection.scalars(select(deliveries.c.id).filter_by(owner=owner)))
    if not delivered:
        raise NotFoundError(f"there is no owner {name!r}")
    for batch in bulk.batched(delivered, _BATCH):
        with home.ledger.write() as connection:
            rows = _deliveries(connection, "id", batch)
            _erase(connection, rows, {row.document for row in rows})
    with home.ledger.write() as connection:
        unpurged = select(contents.c.id).filter_by(owner=owner, purged=False)
        tombstones.erase_unused(connection, connection.scalars(unpurged).all())
        for table in (decisions, sources):
            connection.execute(delete(table).filter_by(owner=owner))
    thread_map(home.storage.remove, stored)


def _deliveries(connection: Connection, column: str, keys: Collection[int]) -> list[JoinedDelivery]:
    """Loads the deliveries that are not purged yet and have one of these values in a column."""
    return [row for row in delivery_rows(connection, keys, column) if row.reason != PURGED]


def _erase(connection: Connection, named: list[JoinedDelivery], document_ids: Collection[int]) -> None:
    """Erases those named deliveries that have no document, and all deliveries of these documents.

    The documents merged into them go too, as do copies that await judging and the bytes of whatever they came in.
    """
    rows = {row.id: row for row in named if row.document is None}
    rows |= {row.id: row for row in _deliveries(connection, "document", document_ids)}
    copies = _deliveries(connection, "content", {row.content for row in rows.values()})
    # One that is ownerless or forced is a copy of nothing.
    rows |= {row.id: row for row in copies if row.document is None and row.owner and "forced" not in row.flags}
    containers: dict[int, JoinedDelivery] = {}
    level = list(rows.values())
    while level := _deliveries(connection, "id", {row.parent for row in level} - rows.keys() - containers.keys()):
        containers |= {row.id: row for row in level}
    # What was unpacked is no document, but may have been one: a stack of scans, with the text of all its parts.
    unpacked = {row.id: row.content for row in containers.values() if row.outcome == Outcome.UNPACKED}

    tombstone_of = tombstones.create_for(connection, {row.content for row in rows.values()})
    moved = {key: tombstone_of[row.content] for key, row in rows.items() if row.content}
    _erase_documents(connection, [*rows, *unpacked], moved)
    for_keys(connection, _BLANK_DELIVERIES, rows)
    bulk.update(connection, deliveries, ("content",), [(content, key) for key, content in moved.items()])
    tombstones.erase_container_bytes(connection, {row.content for row in containers.values()})
    tombstones.erase_readings(connection, set(unpacked.values()))
    assign(connection, unpacked, corrections=None, learned=None)
    tombstones.erase_undelivered(connection, tombstone_of)
    documents.mark_for_judging(connection, {row.document for row in containers.values()})
    connection.execute(delete(tallies))


def _erase_documents(connection: Connection, ids: list[int], tombstone_of: dict[int, int]) -> None:
    rows = documents.rows(connection, ids)
    erase_derived(connection, rows)
    relations.erase(connection, rows)
    passages.erase(connection, rows)
    bank_accounts.erase(connection, rows)
    invoice_list.erase(connection, rows)
    in_review = reviews.withdraw(connection, reviews.of_documents(connection, rows))
    documents.end(connection, DocumentState.DELETED, dict.fromkeys(rows))
    # An invoice that was disputed may now claim its key.
    documents.mark_for_judging(connection, in_review)
    values = []
    for key, row in rows.items():
        # Consumers had a baseline's documents without being sent them, which still counts.
        flags = f"baseline {PURGED}" if "baseline" in row.flags.split() else PURGED
        values.append((tombstone_of.get(key, row.content), flags, None, row.published and _bare(row.published), key))
    documents.change(connection, ("content", "flags", "invoices", "published"), values)
    update_mails(connection, rows)
    told = for_keys(connection, select(*changes.c["published", "cursor"]).where(changes.c.document.in_(KEYS)), rows)
    bulk.update(connection, changes, ("published",), [(_bare(published), cursor) for published, cursor in told])
    for_keys(connection, _RETIRE_UNSENT, rows)
    about = decisions.c.first.in_(KEYS) | decisions.c.second.in_(KEYS)
    for_keys(connection, update(decisions).where(about).values(particulars="{}"), rows)
    for_keys(connection, delete(lessons).where(lessons.c.document.in_(KEYS)), rows)
    parts.mark_stale(connection, {parts.Part.of(row.day, row.id) for row in rows.values()})


def _bare(published: str) -> str:
    """Strips a published state of all that the document said."""
    was = outbox.parse(published)
    return msgspec.json.encode(outbox.Published(was.state, was.successor, was.replaces)).decode()


def _vacuum(ledger: Ledger) -> bool:
    """Rewrites the database without what has been deleted. False if a reader's snapshot still holds on to that."""
    with ledger.autocommit() as connection:
        search_entries.compact(connection)
        if not ledger.on_sqlite:
            # ANALYZE replaces the sample values that the planner keeps.
            connection.exec_driver_sql(f"VACUUM (ANALYZE) {', '.join(metadata.tables)}")
            return True
        connection.exec_driver_sql("VACUUM")
        connection.exec_driver_sql(f"PRAGMA busy_timeout = {READERS_SECONDS * 1_000}")
        return not connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)").one()[0]
