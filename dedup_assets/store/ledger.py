"""The ledger's database: snapshots for readers, and one writer at a time.

Writers take turns on SQLite and PostgreSQL alike. Their transactions are short, since all costly work is done
outside them, and in return a judgement sees every earlier one and the outbox's cursors follow commit order.
"""

import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from sqlalchemy import URL, Connection, Engine, create_engine, event, func, make_url, select

from dedup_assets.store.format import bring_up_to_date

SCHEMA = "dedup_assets"
"""The PostgreSQL schema that holds the ledger, clear of the user's tables and Dagster's."""

_WAIT_SECONDS = 3_600
_PRAGMAS = ("synchronous = NORMAL", "cache_size = -65536", "wal_autocheckpoint = 20000", "secure_delete = FAST")


class Ledger:
    def __init__(self, folder: Path, url: str | None = None) -> None:
        """Opens `url` if given, else the SQLite file in `folder`, and creates or migrates the tables."""
        self._folder = folder
        self.on_sqlite = url is None
        self.engine = _sqlite_engine(folder / "ledger.sqlite") if url is None else _postgresql_engine(url)
        bring_up_to_date(self)

    @contextmanager
    def read(self) -> Iterator[Connection]:
        """One consistent snapshot. It holds up no writer."""
        with self._transaction("BEGIN", "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY") as connection:
            yield connection

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """Waits for its turn, and commits at the end unless there is an error. Never nest two."""
        with self._transaction("BEGIN IMMEDIATE", _TAKE_TURN) as connection:
            yield connection

    @contextmanager
    def lock(self, name: str) -> Iterator[None]:
        """Waits until no other process holds `name`. The lock ends with its process, however that dies."""
        if self.on_sqlite:
            from filelock import FileLock

            with FileLock(self._folder / f"{name}.lock"):
                yield
            return
        with self.engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
            try:
                connection.execute(select(func.pg_advisory_lock(_lock_key(name))))
                yield
            finally:
                # Ending the session frees the lock, and works even if the server has gone away.
                connection.invalidate()

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _transaction(self, on_sqlite: str, on_postgresql: str) -> Iterator[Connection]:
        with self.engine.begin() as connection:
            connection.exec_driver_sql(on_sqlite if self.on_sqlite else on_postgresql)
            yield connection


def _lock_key(name: str) -> int:
    return zlib.crc32(f"{SCHEMA}.{name}".encode())


_TAKE_TURN = f"SELECT pg_advisory_xact_lock({_lock_key('write')})"


def postgresql_url(url: str) -> URL:
    """Names the driver, since Dagster's storage works with psycopg2 alone."""
    return make_url(url).set(drivername="postgresql+psycopg2")


def _postgresql_engine(url: str) -> Engine:
    return create_engine(
        postgresql_url(url),
        connect_args={"options": f"-c search_path={SCHEMA}"},
        executemany_mode="values_plus_batch",
        executemany_batch_page_size=1_000,
        pool_pre_ping=True,
        max_overflow=-1,
        hide_parameters=True,
    )


def _sqlite_engine(path: Path) -> Engine:
    engine = create_engine(
        URL.create("sqlite", database=str(path)),
        connect_args={"timeout": _WAIT_SECONDS, "isolation_level": None, "cached_statements": 512},
        max_overflow=-1,
        hide_parameters=True,
    )

    @event.listens_for(engine, "connect")
    def tune(connection: sqlite3.Connection, _record: object) -> None:
        for pragma in _PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")

    return engine
