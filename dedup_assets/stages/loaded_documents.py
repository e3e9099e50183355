"""Stage 8: tells consumers what has changed, and publishes each day's documents as Parquet.

No other stage writes changes. They mark a document dirty, and this one compares it with what was last published,
so a re-run sends nothing, and a document that came and went between two loads is never mentioned.
"""

from collections.abc import Sequence

from sqlalchemy import Connection

from dedup_assets import ids
from dedup_assets.home import Home
from dedup_assets.invoices import FIELDS, Matcher
from dedup_assets.records import INVOICE_COPY, Report, Scope, State
from dedup_assets.stages.bodies import bodies_changed
from dedup_assets.stages.judging.rules import readings_of
from dedup_assets.stages.threads import save_behind, side_by_side
from dedup_assets.stages.tidying import tidy
from dedup_assets.store import outbox, parts, reviews, tallies
from dedup_assets.store.bulk import batched
from dedup_assets.store.outbox import ChangeKind, Loadable, Publication, Published

VERSION = "1"

_BATCH = 5_120
_UPLOADS_AT_ONCE = 4
_HOLDING_FLAGS = ("incomplete", "unchecked", "no_owner", "stack", INVOICE_COPY)
_ENDINGS = {State.SUPERSEDED: ChangeKind.SUPERSEDED, State.MERGED: ChangeKind.MERGED}
_SHOWN_IN_PARQUET = {ChangeKind.ADDED, ChangeKind.UPDATED, *outbox.ENDINGS}


def run(home: Home, scope: Scope) -> Report:
    """Takes every document that is ready, since a day's deliveries change documents of other days too."""
    with home.ledger.read() as connection:
        dirty = outbox.dirty(connection)
    report = Report()
    for done, batch in enumerate(batched(dirty, _BATCH)):
        with home.ledger.write() as connection:
            report += _load(connection, batch, Matcher(home.settings.invoices))
        home.progress("loaded_documents", done * _BATCH + len(batch), len(dirty))
    # Rewriting a file for each single delivery would cost more than all else, so that waits for the next run.
    if scope.deliveries is not None:
        return report
    tallies.keep_up(home.ledger)
    tidy(home)
    return report + write_parquet(home)


def write_parquet(home: Home) -> Report:
    with home.ledger.lock("parquet"):
        with home.ledger.read() as connection:
            stale = parts.stale(connection)
        at_once = _UPLOADS_AT_ONCE if home.settings.storage_url else 1
        side_by_side(lambda part: _write_part(home, part, stale[part]), list(stale), at_once)
    return Report(parquet_files=len(stale))


def _write_part(home: Home, part: parts.Part, since: int) -> None:
    from dedup_assets.store import parquet

    with home.ledger.read() as connection:
        if rows := parts.documents_in(connection, part):
            with parquet.writer(home.storage, part.path) as writer:
                save_behind(writer.write_table, parquet.tables_of(connection, rows))
        else:
            home.storage.remove(part.path)
    with home.ledger.write() as connection:
        parts.mark_written(connection, part, since)


def _load(connection: Connection, batch: Sequence[int], matcher: Matcher) -> Report:
    rows = outbox.loadable(connection, batch)
    sources = outbox.current_sources(connection, batch)
    replaced = outbox.superseded_by(connection, batch)
    in_review = {side for review in reviews.open_on(connection, batch) for side in (review.first, review.second)}
    successions = [(replaced[row.id][-1], row.id) for row in rows if row.id in replaced and not row.published]
    differs = bodies_changed(connection, successions) if successions else []
    same_body = {new for (_, new), changed in zip(successions, differs, strict=True) if not changed}

    publications, stale = [], set()
    for row in rows:
        before = outbox.parse(row.published) if row.published else None
        now = _describe(row, matcher, sources.get(row.id, set()), replaced.get(row.id, []), row.id in in_review)
        made = [(kind, _body_changed(kind, before, now) and row.id not in same_body) for kind in _changes(before, now)]
        if before is None or any(kind in _SHOWN_IN_PARQUET for kind, _ in made):
            stale.add(parts.Part.of(row.day, row.id))
        publications.append(Publication(row.id, now if before or now.state == State.LIVE else None, row.changes, made))
    outbox.publish(connection, publications)
    parts.mark_stale(connection, stale)
    return Report(kind.value for each in publications for kind, _ in each.changes)


def _describe(
    row: Loadable, matcher: Matcher, sources: set[tuple[str, ...]], replaces: list[int], in_review: bool
) -> Published:
    flags = row.flags.split()
    invoice = next(iter(readings_of(row.invoices)), None)
    payable = invoice is not None and invoice.payable
    unfit = [flag for flag in _HOLDING_FLAGS if flag in flags] if payable and not row.released else []
    return Published(
        state=State(row.state),
        successor=row.successor,
        replaces=replaces,
        principal=row.principal,
        flags=flags,
        held=["review"] * in_review + unfit,
        invoice=matcher.public(row.owner, invoice) if invoice else None,
        payable=payable,
        sources=ids.digest(*(part for source in sorted(sources) for part in source))[:16],
        reader=row.reader,
        text=f"{row.length}:{(row.text_hash or b'')[:6].hex()}",
    )


def _changes(before: Published | None, now: Published) -> list[ChangeKind]:
    if now.state != State.LIVE:
        return [_ENDINGS.get(now.state, ChangeKind.RETIRED)] if before and before.state == State.LIVE else []
    if before is None:
        # The user has a baseline's documents already.
        return [] if "baseline" in now.flags else [ChangeKind.ADDED]
    if before.state != State.LIVE:
        return [ChangeKind.ADDED]
    # A new normaliser respells the text, and that is no news.
    reread = before.reader != now.reader and before.text != now.text
    conditions = {
        ChangeKind.HELD: now.held and not before.held,
        ChangeKind.UPDATED: reread or before.flags != now.flags or _fields(before) != _fields(now),
        ChangeKind.RELEASED: before.held and not now.held,
        ChangeKind.SOURCES_CHANGED: before.sources != now.sources,
        ChangeKind.REGROUPED: before.principal != now.principal,
    }
    return [kind for kind, holds in conditions.items() if holds]


def _fields(published: Published) -> list[object] | None:
    return [published.invoice[field] for field in FIELDS] if published.invoice else None


def _body_changed(kind: ChangeKind, before: Published | None, now: Published) -> bool:
    return kind == ChangeKind.ADDED or (kind == ChangeKind.UPDATED and before is not None and before.text != now.text)
