"""The ledger's database: snapshots for readers, and one writer at a time for each owner.

So a judgement sees every earlier one that it may depend on. On PostgreSQL different owners are written at the same
time, and on SQLite all writers take turns. Transactions are short, since all costly work is done outside them.
"""

import threading
import time
from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager, suppress
from functools import cache
from pathlib import Path

from filelock import FileLock, Timeout
from sqlalchemy import Connection, Select, Table, inspect, select
from sqlalchemy.exc import DataError, DBAPIError, IntegrityError
from sqlalchemy.schema import CreateSchema

from dedup_assets.errors import LedgerError
from dedup_assets.settings import Company, Settings
from dedup_assets.store.sql import bulk, locks, write_locks
from dedup_assets.store.sql.engines import SCHEMA, postgresql_engine, sqlite_engine
from dedup_assets.store.versioning import create_or_migrate

FILE_NAME = "ledger.sqlite"
ASK_AGAIN_SECONDS = 0.05
_TAKE_SNAPSHOT = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"


def ledger_exists(settings: Settings) -> bool:
    """Finds out without making one."""
    if settings.database_url is None:
        return (settings.home / FILE_NAME).is_file()
    engine = postgresql_engine(settings.database_url.get_secret_value())
    try:
        return inspect(engine).has_table("deliveries", schema=SCHEMA)
    finally:
        engine.dispose()


class Ledger:
    """The connections to one home's database, and its named locks."""

    def __init__(self, folder: Path, url: str | None = None, companies: Collection[Company] = ()) -> None:
        """Opens `url` if given, else the SQLite file in `folder`, and creates or migrates the tables."""
        self._groups = {
            each.owner: [other.owner for other in companies if other.group == each.group]
            for each in companies
            if each.group
        }
        self._folder = folder
        self.on_sqlite = url is None
        self.engine = sqlite_engine(folder / FILE_NAME) if url is None else postgresql_engine(url)
        self.name = str(folder / FILE_NAME) if url is None else f"database {self.engine.url.database or 'by default'}"
        # SQLite's writers find their turn by sleeping and asking again. Threads need not.
        self._writing = threading.RLock()
        self.advisory = locks.AdvisoryLocks()
        try:
            create_or_migrate(self)
        except BaseException:
            self.close()
            raise

    def read(self) -> AbstractContextManager[Connection]:
        """Opens one consistent snapshot, which holds up no writer."""
        return self._transaction("BEGIN" if self.on_sqlite else _TAKE_SNAPSHOT)

    def write(self, owners: Iterable[str] | None = None) -> AbstractContextManager[Connection]:
        """Waits for the writer's turn, and commits at the end unless there is an error. Never nest two.

        Without `owners` it is alone in the ledger. With them, it may change only their rows and their company groups',
        and the rows of other owners may change while it reads.
        """
        return self._write(None if owners is None else lambda _: owners)

    def write_for(self, table: Table, ids: Collection[int]) -> AbstractContextManager[Connection]:
        """Writes for the owners of these rows of `deliveries`, `contents`, `documents` or `sources`."""
        return self._write(lambda connection: bulk.scalars_for_keys(connection, _owners_in(table), ids))

    def with_groups(self, owners: Iterable[str]) -> set[str]:
        """Adds the other companies of these owners' groups, whose invoices are judged together with theirs."""
        return {each for owner in owners for each in self._groups.get(owner, [owner])}

    def slot_of(self, owner: str) -> int:
        """Returns a number that the owner has in common with its company group, and by chance with a few others."""
        return min(map(write_locks.slot_of, self.with_groups([owner])))

    @contextmanager
    def autocommit(self) -> Iterator[Connection]:
        """Opens a connection for statements that no transaction may hold, such as VACUUM. It is not used again."""
        with self._transaction("SELECT 1") as connection:
            connection.rollback()
            try:
                yield connection.execution_options(isolation_level="AUTOCOMMIT")
            finally:
                connection.invalidate()
                connection.rollback()

    @contextmanager
    def lock(self, name: str, on_wait: Callable[[], object] = lambda: None, *, shared: bool = False) -> Iterator[None]:
        """Waits until nobody else holds `name`. The lock ends with its process, however that dies.

        On PostgreSQL it also ends with its connection. Until the block is left, `write` then fails. Only there can it
        be `shared` with others who ask for that.
        """
        with self._lock_attempts(name, shared=shared) as attempt:
            if not attempt():
                on_wait()
                # Waiting inside a driver would be deaf to Ctrl-C.
                while not attempt():
                    time.sleep(ASK_AGAIN_SECONDS)
            yield

    @contextmanager
    def try_lock(self, name: str) -> Iterator[bool]:
        """Holds `name` if it is free, and says whether it was."""
        with self._lock_attempts(name) as attempt:
            yield attempt()

    @contextmanager
    def session(self, name: str) -> Iterator[Connection]:
        """Opens a PostgreSQL session in which the caller takes advisory locks. It shares the lock `name` throughout."""
        with self.autocommit() as connection:
            locks.require_own_session(connection)
            locks.try_lock(connection, name, shared=True)
            with self.advisory.keep(connection, name):
                yield connection

    def create_schema(self, name: str) -> None:
        """Creates a schema for another program's tables in the same PostgreSQL database."""
        with self.write() as connection:
            if not inspect(connection).has_schema(name):
                connection.execute(CreateSchema(name))

    def refresh_statistics(self) -> None:
        """Renews PostgreSQL's statistics: those from mid-run say that most rows await work, and cause table scans."""
        if not self.on_sqlite:
            with self._transaction("ANALYZE (SKIP_LOCKED) deliveries, documents"):
                pass

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _write(self, find_owners: Callable[[Connection], Iterable[str]] | None) -> Iterator[Connection]:
        opening = write_locks.SHARED if find_owners else write_locks.EXCLUSIVE
        with self._writing, self._transaction("BEGIN IMMEDIATE" if self.on_sqlite else opening) as connection:
            if find_owners and not self.on_sqlite:
                write_locks.lock_owners(connection, self.with_groups(set(find_owners(connection))))
            self.advisory.require_held(connection)
            yield connection

    @contextmanager
    def _lock_attempts(self, name: str, *, shared: bool = False) -> Iterator[Callable[[], bool]]:
        """Yields a function that takes the lock if it is free. The lock is released at the end."""

        def lock_file() -> bool:
            # A process that is forked meanwhile does not inherit a FileLock.
            lock = FileLock(self._folder / f"{name}.lock", blocking=False, thread_local=False, fallback_to_soft=False)
            with suppress(Timeout):
                held.enter_context(lock)
            return lock.is_locked

        def lock_session() -> bool:
            if taken := locks.try_lock(connection, name, shared=shared):
                held.enter_context(self.advisory.keep(connection, name))
            return taken

        with ExitStack() as held:
            if self.on_sqlite:
                yield lock_file
            else:
                # Ending the session frees an advisory lock, which works even if the server has gone away.
                connection = held.enter_context(self.autocommit())
                locks.require_own_session(connection)
                yield lock_session

    @contextmanager
    def _transaction(self, opening: str) -> Iterator[Connection]:
        """Connects, runs the `opening` statement, and commits at the end. A database's fault becomes a LedgerError."""
        try:
            with self.engine.connect() as connection:
                connection.exec_driver_sql(opening)
                yield connection
                connection.commit()
        except (IntegrityError, DataError):
            raise
        except DBAPIError as error:
            cause = " ".join(str(error.orig).strip().partition("\n")[0].split())
            raise LedgerError(f"the ledger ({self.name}) cannot be used: {cause}") from error


@cache
def _owners_in(table: Table) -> Select[str]:
    # Joining an empty string keeps the planner off the index of owners.
    return select(table.c.owner.concat("")).where(table.c.id.in_(bulk.KEYS)).distinct()
