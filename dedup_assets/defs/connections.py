"""Keeps Dagster's connections open during a run.

Dagster connects anew for each event. SQLite then reads the schema, starts a log and syncs it into the file, and
PostgreSQL starts a process: either costs more than the event. Dagster has no setting for this; SQLAlchemy has hooks.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from contextvars import ContextVar
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from sqlalchemy import Dialect, Engine, QueuePool, event

POOL = {"pool_size": 2, "max_overflow": -1}
"""Dagster holds one connection while it looks at the schema through a second."""


class KeptOpen(NamedTuple):
    folder: Path
    pools: dict[str, QueuePool]
    """By SQLite file."""
    at_end: ExitStack


current: ContextVar[KeptOpen | None] = ContextVar("kept_open", default=None)


@contextmanager
def kept_open(folder: Path) -> Iterator[None]:
    """Applies to the SQLite files under `folder`, and to storage on PostgreSQL that is opened in the block."""
    before = current.get()
    with ExitStack() as at_end:
        at_end.callback(current.set, before)
        current.set(KeptOpen(folder, {}, at_end))
        yield


@event.listens_for(Engine, "do_connect")
def _lend(dialect: Dialect, _record: object, arguments: list[Any], options: dict[str, Any]) -> Any:
    """Returns None for any other database, to which SQLAlchemy then connects as usual."""
    kept = current.get()
    if not (kept and dialect.name == "sqlite" and Path(path := arguments[0]).is_relative_to(kept.folder)):
        return None
    if path not in kept.pools:
        kept.pools[path] = QueuePool(partial(_connect, path, options), **POOL)  # type: ignore[arg-type]
        kept.at_end.callback(kept.pools[path].dispose)
    return kept.pools[path].connect()


def _connect(path: str, options: dict[str, Any]) -> Any:
    options = options | {"check_same_thread": False}
    connection = sqlite3.connect(path, **options)
    # Dagster chooses this mode too, but only after it has made each table with syncs of its own.
    connection.execute("PRAGMA journal_mode = WAL")
    # As in the ledger: a power cut may lose the last commits, and leaves the file whole.
    connection.execute("PRAGMA synchronous = NORMAL")
    return connection
