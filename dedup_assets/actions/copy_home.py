"""Copies a SQLite home to PostgreSQL, and its files to an object store."""

import shutil
from collections.abc import Callable
from contextlib import closing
from operator import length_hint

from sqlalchemy import Connection, func, select

from dedup_assets.errors import DedupError, UsageError
from dedup_assets.records import Report
from dedup_assets.settings import Settings
from dedup_assets.stages.threads import thread_map
from dedup_assets.store import blobs
from dedup_assets.store.files import FOLDER, Storage, open_storage
from dedup_assets.store.ledger import FILE_NAME, Ledger
from dedup_assets.store.publishing import parts
from dedup_assets.store.schema import intake, metadata
from dedup_assets.store.sql import bulk
from dedup_assets.store.storage_claim import release_storage

_BATCH_ROWS, _BATCH_BYTES = 2_000, 32 << 20


def copy_home(
    settings: Settings, database_url: str, copy_history: Callable[[Settings, str], int] = lambda settings, url: 0
) -> Report:
    """Counts the `rows`, `files` and `runs` copied. Files and Parquet go to `storage_url`, if that is set.

    The home is left as it is, and takes no writes meanwhile. The rows arrive in one transaction, after all else,
    so a copy that is cut short can be started again.
    """
    if not (settings.home / FILE_NAME).is_file():
        raise UsageError(f"{settings.home} has no SQLite ledger to copy")
    here, there = open_storage(settings.home, None), open_storage(settings.home, settings.storage_url)
    with (
        closing(Ledger(settings.home)) as source,
        closing(Ledger(settings.home, database_url)) as target,
        source.lock("run"),
        source.write() as old,
    ):
        with target.write() as new:
            _require_empty(new, target.name)
        files = _copy_files(here, there) if there != here else 0
        runs = copy_history(settings, database_url)
        with target.write() as new:
            _require_empty(new, target.name)
            _copy_rows(old, new)
            rows = _count_rows(old)
            if differing := dict(rows.items() - _count_rows(new).items()):
                raise DedupError(f"nothing was copied, since the rows of {', '.join(differing)} do not add up")
    return Report(rows=sum(rows.values()), files=files, runs=runs)


def _require_empty(connection: Connection, name: str) -> None:
    release_storage(connection)  # Merely opening a home leaves that row. A refusal rolls this back.
    if any(connection.execute(select(table).limit(1)).first() for table in metadata.tables.values()):
        raise UsageError(f"{name} holds a ledger already: copy into one that does not")


def _count_rows(connection: Connection) -> dict[str, int]:
    return {name: connection.scalar(select(func.count()).select_from(t)) or 0 for name, t in metadata.tables.items()}


def _copy_rows(source: Connection, target: Connection) -> None:
    for table in metadata.tables.values():
        # Building an index in one go is much faster than adding each row.
        for index in table.indexes:
            index.drop(target)
        for rows in bulk.batched_by_weight(
            map(tuple, source.execute(select(table))), _length, _BATCH_ROWS, _BATCH_BYTES
        ):
            if table in (intake.inline_bytes, intake.structures, intake.texts):
                blobs.save_packed(target, table, rows)
            else:
                bulk.insert(target, table, table.c.keys(), rows)
        for index in table.indexes:
            index.create(target)


def _length(row: tuple[object, ...]) -> int:
    return sum(map(length_hint, row))


def _copy_files(here: Storage, there: Storage) -> int:
    def copy(path: str) -> None:
        size = here.size(path)
        # A stored file's name vouches for its bytes. A Parquet file may have changed since an earlier attempt.
        if path.startswith(parts.FOLDER) or there.size(path) != size:
            with here.open(path) as original, there.create(path) as file:
                shutil.copyfileobj(original, file)
            if there.size(path) != size:
                raise DedupError(f"{path} did not arrive whole in storage_url")

    return len(thread_map(copy, here.find(FOLDER) + here.find(parts.FOLDER)))
