"""Copies a SQLite home to PostgreSQL, and its files to an object store."""

import shutil
from collections.abc import Callable
from contextlib import closing
from functools import partial

from dedup_assets.actions.queries import copying
from dedup_assets.errors import DedupError, UsageError
from dedup_assets.records import Report
from dedup_assets.settings import Settings
from dedup_assets.stages.threads import save_behind, side_by_side
from dedup_assets.store import parts
from dedup_assets.store.files import FOLDER, Storage, open_storage
from dedup_assets.store.ledger import FILE_NAME, Ledger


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
        with target.read() as new:
            _require_empty(copying.is_empty(new), target)
        files = _copy_files(here, there) if there != here else 0
        runs = copy_history(settings, database_url)
        with target.write() as new:
            _require_empty(copying.is_empty(new), target)
            with copying.indexed_afterwards(new):
                save_behind(partial(copying.save, new), copying.batches(old))
            rows = copying.counts(old)
            if differing := dict(rows.items() - copying.counts(new).items()):
                raise DedupError(f"nothing was copied, since the rows of {', '.join(differing)} do not add up")
    return Report(rows=sum(rows.values()), files=files, runs=runs)


def _require_empty(empty: bool, target: Ledger) -> None:
    if not empty:
        raise UsageError(f"{target.name} holds a ledger already: copy into one that does not")


def _copy_files(here: Storage, there: Storage) -> int:
    def copy(path: str) -> None:
        size = here.size(path)
        # A stored file's name vouches for its bytes. A Parquet file may have changed since an earlier attempt.
        if path.startswith(parts.FOLDER) or there.size(path) != size:
            with here.open(path) as original, there.create(path) as file:
                shutil.copyfileobj(original, file)
            if there.size(path) != size:
                raise DedupError(f"{path} did not arrive whole in storage_url")

    paths = here.find(FOLDER) + here.find(parts.FOLDER)
    side_by_side(copy, paths)
    return len(paths)
