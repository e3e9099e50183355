"""Connections to SQLite and PostgreSQL, set up so that the same statements behave alike on both."""

import sqlite3
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Engine, create_engine, event, make_url
from sqlalchemy.exc import ArgumentError

from dedup_assets.errors import UsageError
from dedup_assets.store.sql.storable import storable

SCHEMA = "dedup_assets"
"""The PostgreSQL schema that holds the ledger, clear of the user's tables and Dagster's."""

_OLDEST_SQLITE = (3, 35)
"""The first with RETURNING."""
_WAIT_SECONDS = 3_600
_PRAGMAS = ("synchronous = NORMAL", "cache_size = -131072", "wal_autocheckpoint = 25000", "secure_delete = ON")
_URL_DEFAULTS = {"connect_timeout": "10", "application_name": "dedup-assets"}
# Our queries go from a batch of keys through indexes. Statistics lag behind, and by them the planner would often
# rather read a whole table, so that a day's run would slow down as history grows.
_SESSION = (
    f"search_path = {SCHEMA}",
    *(f"{plan} = off" for plan in ("enable_seqscan", "enable_mergejoin", "jit")),
    "random_page_cost = 1.1",
    "default_statistics_target = 20",
    "max_parallel_workers_per_gather = 0",
)


def postgresql_url(url: str) -> URL:
    """Parses `database_url` for psycopg2, the only driver that Dagster's storage works with. No error quotes it."""
    try:
        parsed = make_url(url)
    except (ArgumentError, ValueError):
        parsed = None
    if parsed is None or parsed.get_backend_name() not in ("postgresql", "postgres"):
        raise UsageError("database_url must have the form postgresql://user:password@host:5432/database")
    if "@" in (parsed.host or ""):
        raise UsageError("database_url: write an @ in the password as %40")
    return parsed.set(drivername="postgresql+psycopg2")


def postgresql_engine(url: str) -> Engine:
    given = postgresql_url(url)
    engine = _engine(given.set(query={**_URL_DEFAULTS, **given.query}), client_encoding="utf8", pool_pre_ping=True)

    @event.listens_for(engine, "connect")
    def tune(connection: Any, _record: object) -> None:
        with connection, connection.cursor() as cursor:
            cursor.execute("; ".join(f"SET {setting}" for setting in _SESSION))

    return engine


def sqlite_engine(path: Path) -> Engine:
    if sqlite3.sqlite_version_info < _OLDEST_SQLITE:
        found, needed = (".".join(map(str, each)) for each in (sqlite3.sqlite_version_info, _OLDEST_SQLITE))
        raise UsageError(
            f"this Python has SQLite {found}, and the ledger needs {needed} or later: "
            "use a Python with a newer one, such as uv's or conda's, or set database_url"
        )
    options = {"timeout": _WAIT_SECONDS, "isolation_level": None, "cached_statements": 512}
    engine = _engine(URL.create("sqlite", database=str(path)), connect_args=options)

    @event.listens_for(engine, "connect")
    def tune(connection: Any, _record: object) -> None:
        for pragma in _PRAGMAS:
            connection.execute(f"PRAGMA {pragma}")

    return engine


def _engine(url: URL, **options: Any) -> Engine:
    """Makes an engine that sends refused text again, spelled out. Looking for such text first would slow every row."""
    engine = create_engine(url, max_overflow=-1, pool_use_lifo=True, hide_parameters=True, **options)

    @event.listens_for(engine, "do_execute")
    def execute(cursor: Any, statement: str, values: Any, _context: object) -> bool:
        try:
            cursor.execute(statement, values)
        except ValueError:
            cursor.execute(statement, storable(values))
        return True

    @event.listens_for(engine, "do_executemany")
    def execute_many(cursor: Any, statement: str, rows: Sequence[Any], _context: object) -> bool:
        cursor.executemany(statement, storable(rows))
        return True

    return engine
