"""Stage 8: tells consumers what has changed, and publishes each day's documents as Parquet.

No other stage writes changes. They mark a document dirty, and this one compares it with what was last published,
so a re-run sends nothing, and a document that came and went between two loads is never mentioned.
"""

from collections.abc import Iterator, Sequence
from datetime import date
from functools import partial

from msgspec.structs import replace
from sqlalchemy import Connection

from dedup_assets import ids
from dedup_assets.home import Home
from dedup_assets.invoices import InvoiceMatcher
from dedup_assets.invoices.record import is_amended
from dedup_assets.records import RECEIPT, DocumentState, Report, Scope
from dedup_assets.settings import Settings
from dedup_assets.stages.boilerplate import mail_queries
from dedup_assets.stages.loaded_documents import digests, invoice_list
from dedup_assets.stages.loaded_documents.digests import Digests
from dedup_assets.stages.loaded_documents.holds import Standing, standings
from dedup_assets.stages.loaded_documents.screening import Screening
from dedup_assets.stages.loaded_documents.tidying import tidy
from dedup_assets.stages.near_duplicate_groups.inputs import text_digest
from dedup_assets.stages.threads import write_behind
from dedup_assets.stages.writers import count_writers, in_writers, may_have_counted, share_out, spread
from dedup_assets.store import documents, relations, schema, tallies
from dedup_assets.store.publishing import outbox, parts, passages
from dedup_assets.store.publishing.outbox import ChangeKind, Loadable, NewChange, Publication, Published, SourceRow
from dedup_assets.store.search import entries as search_entries
from dedup_assets.store.sql.bulk import batched

VERSION = "2"

_BATCH = 5_120
_FEW = 16
"""So few documents are not worth reading twice."""
_UPLOADS_AT_ONCE = 4
_PART_LOCKS = 16
_AWAITING = "awaiting"
"""Counts those that a load has made dirty: reminders that were held for want of an invoice."""
_ENDINGS = {DocumentState.SUPERSEDED: ChangeKind.SUPERSEDED, DocumentState.MERGED: ChangeKind.MERGED}
_SHOWN_IN_PARQUET = {ChangeKind.ADDED, ChangeKind.UPDATED, *outbox.ENDINGS}


def load_documents(home: Home, scope: Scope) -> Report:
    """Takes every document that is ready, since a day's deliveries change documents of other days too."""
    if scope.deliveries is None:
        mark_unscreened(home)
    report = _load_dirty(home, scope)
    if may_have_counted(home, report, _AWAITING):
        report += _load_dirty(home, scope)
    del report[_AWAITING]
    # Rewriting a file for each single delivery would cost more than all else, so that waits for the next run.
    if scope.deliveries is not None:
        return report
    if scope.owners is None:  # Counting stops all writers, so it is left to the last of several runs.
        tallies.refresh(home.ledger)
    tidy(home, scope)
    return report + write_parquet(home)


def mark_unscreened(home: Home) -> None:
    """Has documents loaded again whose holds were decided under other settings."""
    with home.ledger.read() as connection:
        if Screening(connection, home.settings).is_current():
            return
    with home.ledger.write() as connection:
        Screening(connection, home.settings).mark_stale()


def _load_dirty(home: Home, scope: Scope) -> Report:
    with home.ledger.read() as connection:
        dirty = outbox.dirty(connection, scope)
    return spread(home, _load_in_batches, schema.documents.documents, dirty)


def _load_in_batches(home: Home, dirty: list[int]) -> Report:
    report = Report()

    def prepared() -> Iterator[tuple[list[int], Digests]]:
        for done, batch in enumerate(batched(dirty, _BATCH)):
            home.progress("loaded_documents", done * _BATCH, len(dirty))
            yield batch, digests.make_ahead(home, batch) if len(dirty) > _FEW else {}

    def save(step: tuple[list[int], Digests]) -> None:
        batch, ahead = step
        with home.ledger.write_for(schema.documents.documents, batch) as connection:
            rows, screening = outbox.loadable(connection, batch), Screening(connection, home.settings)
            report.update(_load(connection, rows, home.settings, screening, ahead))
            awaiting = screening.awaiting_invoices({row.owner for row in rows if row.invoices}) - set(batch)
            documents.mark_dirty(connection, awaiting)
        report[_AWAITING] += len(awaiting)

    write_behind(save, prepared(), several=len(dirty) > _BATCH)
    return report


def write_parquet(home: Home) -> Report:
    """Writes the parts that are stale. Writers, and runs that get here at the same time, share them."""
    with home.ledger.lock("parquet", shared=True):
        with home.ledger.read() as connection:
            locks = sorted({_lock_of(part) for part in parts.stale(connection)})
        return in_writers(home, [partial(_write_parts, locks)] * min(count_writers(home), len(locks)))


def _lock_of(part: parts.Part) -> int:
    return (date.fromisoformat(part.day).toordinal() + part.part) % _PART_LOCKS


def _write_parts(locks: list[int], home: Home) -> Report:
    def write(lock: int) -> Report:
        with home.ledger.read() as connection:
            stale = {part: since for part, since in parts.stale(connection).items() if _lock_of(part) == lock}
        for part, since in stale.items():
            _write_part(home, part, since)
        return Report(parquet_files=len(stale))

    return share_out(home, "parquet", write, locks, _UPLOADS_AT_ONCE if home.settings.storage_url else 1)


def _write_part(home: Home, part: parts.Part, since: int) -> None:
    from dedup_assets.store.publishing import parquet

    with home.ledger.read() as connection:
        if rows := parts.documents_in(connection, part):
            with parquet.writer(home.storage, part.path) as writer:
                write_behind(writer.write_table, parquet.row_groups(connection, rows))
        else:
            home.storage.remove(part.path)
    with home.ledger.write(owners=()) as connection:
        parts.mark_written(connection, part, since)


def _load(
    connection: Connection, rows: Sequence[Loadable], settings: Settings, screening: Screening, ahead: Digests
) -> Report:
    batch, matcher = [row.id for row in rows], InvoiceMatcher(settings.invoices)
    sources = outbox.sources(connection, batch)
    replaced = outbox.superseded_by(connection, batch)
    related = relations.digests(connection, batch)
    standing = standings(connection, settings, screening, rows)
    live = digests.of_documents(connection, rows, ahead)
    threads = {
        key: text_digest(thread) for key, (_, thread) in mail_queries.threads(connection, live).items() if thread
    }

    publications, stale, unlisted = [], set(), []
    for row in rows:
        before = outbox.parse(row.published) if row.published else None
        predecessors = replaced.get(row.id, {})
        now = _describe(row, matcher, sources.get(row.id, []), list(predecessors), standing[row.id])
        now.relations = related.get(row.id, "")
        if row.id in live:
            now.text_digest, now.body_digest = live[row.id]
            now.thread_digest = threads.get(row.id)
        elif before:
            # A successor that is loaded later is compared with the body that consumers were left with.
            now.body_digest = before.body_digest
        made = _new_changes(before, now, predecessors[max(predecessors)] if predecessors else None)
        if not made:
            # Deliveries count as told only once a change has carried them.
            now.deliveries = before.deliveries if before else {}
        if before is None or any(change.kind in _SHOWN_IN_PARQUET for change in made):
            stale.add(parts.Part.of(row.day, row.id))
        if before and before.invoice and not now.invoice:
            unlisted.append(row.id)
        publications.append(
            Publication(row.id, now if before or now.state == DocumentState.LIVE else None, row.changes, made)
        )
    outbox.publish(connection, publications)
    published = ((row.id, row.owner, each.published) for row, each in zip(rows, publications, strict=True))
    invoice_list.save(connection, ((key, owner, state) for key, owner, state in published if state))
    invoice_list.erase(connection, unlisted)
    parts.mark_stale(connection, stale)
    passages.mark_due(connection, rows)
    search_entries.mark_due(connection, [row.id for row in rows if "baseline" in row.flags and not row.published])
    return Report(change.kind.value for each in publications for change in each.changes)


def _describe(
    row: Loadable, matcher: InvoiceMatcher, sources: list[SourceRow], replaces: list[int], standing: Standing
) -> Published:
    invoice = standing.invoice
    current = {_wording(source) for source in sources if source.current}
    return Published(
        state=DocumentState(row.state),
        successor=row.successor,
        replaces=replaces,
        principal=row.principal,
        flags=row.flags.split(),
        held=standing.held,
        bill_sign=standing.bill_sign,
        invoice=matcher.to_record(row.owner, invoice) if invoice else None,
        payable=invoice is not None and invoice.payable and (row.released or RECEIPT not in row.flags.split()),
        sources=ids.digest(*(part for source in sorted(current) for part in source))[:16],
        deliveries={each.id: text_digest("\0".join([str(each.current), *_wording(each)])) for each in sources},
    )


def _wording(source: SourceRow) -> tuple[str, ...]:
    return source.feed, source.source_id, source.location, source.source_url or "", source.metadata


def _new_changes(before: Published | None, now: Published, predecessor: Published | None) -> list[NewChange]:
    """The changes that lead from `before` to `now`. `predecessor` is the last document that this one supersedes."""
    told = before.deliveries if before else {}
    changed = sorted({delivery for delivery, _ in told.items() ^ now.deliveries.items()})
    made = []
    for kind in _changes(before, now):
        published, body_changed = replace(now, deliveries={}, changed_deliveries=changed), False
        if kind == ChangeKind.ADDED:
            # It is given out with all of its deliveries.
            published.changed_deliveries = []
            body_changed = before is not None or predecessor is None or predecessor.body_digest != now.body_digest
        elif kind == ChangeKind.UPDATED and before:
            published.text_only = not _amended(before, now)
            body_changed = before.body_digest != now.body_digest
        made.append(NewChange(kind, body_changed, published))
    return made


def _changes(before: Published | None, now: Published) -> list[ChangeKind]:
    if now.state != DocumentState.LIVE:
        return [_ENDINGS.get(now.state, ChangeKind.RETIRED)] if before and before.state == DocumentState.LIVE else []
    if before is None:
        # The user has a baseline's documents already.
        return [] if "baseline" in now.flags else [ChangeKind.ADDED]
    if before.state != DocumentState.LIVE:
        return [ChangeKind.ADDED]
    reworded = (before.text_digest, before.body_digest) != (now.text_digest, now.body_digest)
    conditions = {
        ChangeKind.HELD: now.held and not before.held,
        ChangeKind.UPDATED: reworded or before.thread_digest != now.thread_digest or _amended(before, now),
        ChangeKind.RELEASED: before.held and not now.held,
        ChangeKind.SOURCES_CHANGED: before.sources != now.sources,
        ChangeKind.REGROUPED: (before.principal, before.relations) != (now.principal, now.relations),
    }
    return [kind for kind, holds in conditions.items() if holds]


def _amended(before: Published, now: Published) -> bool:
    return before.flags != now.flags or is_amended(before.invoice, now.invoice)
