"""Dagster's SQLite event log, with its connections kept open. The files are the same, so the UI reads them as ever.

Dagster's own class makes a new engine for each statement, which then compiles it and flushes the file again.
That is most of what a small run costs, and nearly all of what a year's backfill does.
"""

import os
import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Self

from dagster import EventLogEntry
from dagster._core.storage.event_log import SqliteEventLogStorage
from sqlalchemy import Connection, Engine, create_engine, event

_WAIT_SECONDS = 60


class OpenEventLog(SqliteEventLogStorage):
    """For a process that executes one run: it holds a file open for each run that it touches."""

    def __init__(self, base_dir: str, inst_data: Any = None) -> None:
        self._engines: dict[str, Engine] = {}
        self._tables: dict[str, bool] = {}
        self._columns: bool | None = None
        super().__init__(base_dir, inst_data)

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> Self:
        return cls(inst_data=inst_data, **config_value)

    @contextmanager
    def _connect(self, shard: str) -> Iterator[Connection]:
        if shard not in self._engines:
            engine = create_engine(self.conn_string_for_shard(shard), connect_args={"timeout": _WAIT_SECONDS})
            event.listen(engine, "connect", _flush_less)
            if shard != "index":
                self._initdb(engine)
            self._engines[shard] = engine
        with self._engines[shard].begin() as connection:
            yield connection

    def _has_asset_key_index_cols_on_connection(self, conn: Connection) -> bool:
        if self._columns is None:
            self._columns = super()._has_asset_key_index_cols_on_connection(conn)
        return self._columns

    def has_table(self, table_name: str) -> bool:
        if table_name not in self._tables:
            self._tables[table_name] = super().has_table(table_name)
        return self._tables[table_name]

    def store_event(self, event: EventLogEntry) -> None:
        super().store_event(event)
        # The UI follows a run by watching this file, which does not change while events are in its journal.
        os.utime(self.path_for_shard(event.run_id))

    def dispose(self) -> None:
        for engine in self._engines.values():
            engine.dispose()
        super().dispose()


def _flush_less(connection: sqlite3.Connection, _record: object) -> None:
    connection.execute("PRAGMA synchronous = NORMAL")
