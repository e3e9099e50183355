"""Nothing is lost on the way: not a delivery, not a published document, not a stored byte."""

import hashlib
from collections import Counter
from functools import partial

from sqlalchemy import Connection

from dedup_assets.checks import queries
from dedup_assets.checks.finding import Finding
from dedup_assets.checks.queries import FileToVerify, LoadState
from dedup_assets.home import Home
from dedup_assets.proofs import REASONS
from dedup_assets.records import Scope
from dedup_assets.stages.threads import thread_map
from dedup_assets.store.files import Storage
from dedup_assets.store.publishing import parts

_PAGE = 200


def deliveries_accounted_for(home: Home, scope: Scope) -> Finding:
    """Every delivery has exactly one outcome, and every pointer reaches a document of the same owner."""
    with home.ledger.read() as connection:
        offenders = queries.unaccounted_deliveries(connection, scope, REASONS)
        offenders += queries.unaccounted_documents(connection, scope)
    return Finding.of(
        offenders,
        "deliveries or documents have no proper outcome, or point to no document of their owner",
        "every delivery has one outcome, and every pointer holds",
    )


def published_once(home: Home, scope: Scope) -> Finding:
    """Nothing in the outbox or in Parquet is repeated or missing."""
    if offenders := _mispublished(home, scope):
        # With the lock, no file changes between the snapshot and the reading of it.
        with home.ledger.lock("parquet"):
            offenders = _mispublished(home, scope)
    return Finding.of(
        sorted(offenders),
        "documents are repeated or missing in the outbox or in Parquet",
        "every loaded document is published once",
    )


def _mispublished(home: Home, scope: Scope) -> set[str]:
    with home.ledger.read() as connection:
        offenders = set(queries.misreported_in_outbox(connection, scope))
        stale = set(parts.stale(connection))
        for day, paths in _files_by_day(connection, home.storage, scope).items():
            offenders |= _misfiled(home.storage, day, paths, queries.loaded_on(connection, day), stale)
    return offenders


def _files_by_day(connection: Connection, storage: Storage, scope: Scope) -> dict[str, list[str]]:
    days = queries.document_days(connection, scope)
    if scope != Scope():
        return {day: storage.find(f"{parts.FOLDER}/day={day}") for day in days}
    found: dict[str, list[str]] = {day: [] for day in days}
    for path in storage.find(parts.FOLDER):
        found.setdefault(path.split("/")[1].removeprefix("day="), []).append(path)
    return found


def _misfiled(storage: Storage, day: str, paths: list[str], rows: list[LoadState], stale: set[parts.Part]) -> set[str]:
    """Dirty documents and stale files are the next load's work, and no fault."""
    from dedup_assets.store.publishing.parquet import document_ids_in

    lagging = {part.part: part.path for part in stale if part.day == day}
    excused = {row.document_id for row in rows if row.dirty or row.id // parts.ROWS in lagging}
    surplus = Counter({row.document_id: -1 for row in rows})
    for path in paths:
        if path.endswith(".parquet") and path not in lagging.values():
            try:
                surplus.update(document_ids_in(storage, path))
            except (OSError, ValueError, LookupError):
                surplus[path] = 1
    return {name for name, count in surplus.items() if count and name not in excused}


def stored_bytes_intact(home: Home, scope: Scope) -> Finding:
    """Every stored file still has the SHA-256 that it arrived with."""
    offenders: list[str] = []
    check = partial(_intact, home)
    after = done = 0
    while True:
        with home.ledger.read() as connection:
            page = queries.stored_files(connection, scope, after, _PAGE)
        if not page:
            return Finding.of(offenders, "deliveries' stored bytes are missing or changed", f"{done:,} files verified")
        # Bytes that are in hand take less time to hash than to pass to a thread.
        in_hand, files = [row for row in page if row.inline is not None], [row for row in page if row.inline is None]
        intact = [*map(check, in_hand), *thread_map(check, files, home.settings.workers)]
        offenders += [row.delivery_id for row, sound in zip(in_hand + files, intact, strict=True) if not sound]
        after, done = page[-1].content, done + len(page)
        home.progress("stored_bytes_intact", done, None)


def _intact(home: Home, row: FileToVerify) -> bool:
    try:
        if row.inline is not None:
            return hashlib.sha256(home.files.read(row.owner, row.sha256, row.inline)).digest() == row.sha256
        with home.storage.open(home.files.path(row.owner, row.sha256)) as file:
            return hashlib.file_digest(file, "sha256").digest() == row.sha256  # type: ignore[call-overload]
    except Exception:  # each store and the decompressor have errors of their own
        return False
