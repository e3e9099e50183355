"""The ledger's database: snapshots for readers, and one writer at a time.

Writers take turns on SQLite and PostgreSQL alike. Their transactions are short, since all costly work is done
outside them, and in return a judgement sees every earlier one and the outbox's cursors follow commit order.
"""

import fcntl
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

from sqlalchemy import Connection, func, inspect, select
from sqlalchemy.exc import DataError, DBAPIError, IntegrityError
from sqlalchemy.schema import CreateSchema

from dedup_assets.errors import LedgerError
from dedup_assets.store.format import bring_up_to_date
from dedup_assets.store.sql.engines import SCHEMA, postgresql_engine, postgresql_url, sqlite_engine

__all__ = ["FILE_NAME", "SCHEMA", "Ledger", "postgresql_url"]

FILE_NAME = "ledger.sqlite"
_ASK_AGAIN_SECONDS = 0.05


class Ledger:
    def __init__(self, folder: Path, url: str | None = None) -> None:
        """Opens `url` if given, else the SQLite file in `folder`, and creates or migrates the tables."""
        self._folder = folder
        self.on_sqlite = url is None
        self.engine = sqlite_engine(folder / FILE_NAME) if url is None else postgresql_engine(url)
        self.name = str(folder / FILE_NAME) if url is None else f"database {self.engine.url.database or 'by default'}"
        # SQLite's writers find their turn by sleeping and asking again. Threads need not.
        self._writing = threading.RLock()
        try:
            bring_up_to_date(self)
        except BaseException:
            self.close()
            raise

    def read(self) -> AbstractContextManager[Connection]:
        """One consistent snapshot. It holds up no writer."""
        return self._transaction("BEGIN" if self.on_sqlite else _TAKE_SNAPSHOT)

    @contextmanager
    def write(self) -> Iterator[Connection]:
        """Waits for its turn, and commits at the end unless there is an error. Never nest two."""
        with self._writing, self._transaction("BEGIN IMMEDIATE" if self.on_sqlite else _TAKE_TURN) as connection:
            yield connection

    @contextmanager
    def outside_transactions(self) -> Iterator[Connection]:
        """For what no transaction may hold, such as VACUUM. The connection is not used again."""
        with self._connected("SELECT 1") as connection:
            connection.rollback()
            try:
                yield connection.execution_options(isolation_level="AUTOCOMMIT")
            finally:
                connection.invalidate()

    @contextmanager
    def lock(self, name: str, on_wait: Callable[[], object] = lambda: None) -> Iterator[None]:
        """Waits until nobody else holds `name`. The lock ends with its process, however that dies."""
        with self._attempts_at(name) as attempt:
            if not attempt():
                on_wait()
                # Waiting inside a driver would be deaf to Ctrl-C.
                while not attempt():
                    time.sleep(_ASK_AGAIN_SECONDS)
            yield

    @contextmanager
    def try_lock(self, name: str) -> Iterator[bool]:
        """Holds `name` if it is free, and says whether it was."""
        with self._attempts_at(name) as attempt:
            yield attempt()

    def make_schema(self, name: str) -> None:
        """Room for another program's tables in the same PostgreSQL database."""
        with self.write() as connection:
            if not inspect(connection).has_schema(name):
                connection.execute(CreateSchema(name))

    def sample_at_rest(self) -> None:
        """Statistics that PostgreSQL took in mid-run say that most rows await work, and make each later add scan."""
        if not self.on_sqlite:
            with self._transaction("ANALYZE (SKIP_LOCKED) deliveries, documents"):
                pass

    def close(self) -> None:
        self.engine.dispose()

    def _attempts_at(self, name: str) -> AbstractContextManager[Callable[[], bool]]:
        return _file_lock(self._folder / f"{name}.lock") if self.on_sqlite else self._advisory_lock(name)

    @contextmanager
    def _advisory_lock(self, name: str) -> Iterator[Callable[[], bool]]:
        """Ending the session frees it, which works even if the server has gone away."""
        with self.outside_transactions() as connection:
            yield lambda: bool(connection.scalar(select(func.pg_try_advisory_lock(_lock_key(name)))))

    @contextmanager
    def _transaction(self, opening: str) -> Iterator[Connection]:
        with self._connected(opening) as connection:
            yield connection
            connection.commit()

    @contextmanager
    def _connected(self, opening: str) -> Iterator[Connection]:
        try:
            with self.engine.connect() as connection:
                try:
                    connection.exec_driver_sql(opening)
                except DBAPIError as error:
                    if not error.connection_invalidated:
                        raise
                    # The server has been restarted since this connection was last used.
                    connection.rollback()
                    connection.exec_driver_sql(opening)
                yield connection
        except (IntegrityError, DataError):
            raise
        except DBAPIError as error:
            cause = " ".join(str(error.orig).strip().partition("\n")[0].split())
            raise LedgerError(f"the ledger ({self.name}) cannot be used: {cause}") from error


@contextmanager
def _file_lock(path: Path) -> Iterator[Callable[[], bool]]:
    def attempt() -> bool:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return False
        return True

    path.parent.mkdir(exist_ok=True)
    with path.open("ab") as file:
        try:
            yield attempt
        finally:
            # Closing would not do: a worker that was forked meanwhile has the file open too.
            fcntl.flock(file, fcntl.LOCK_UN)


def _lock_key(name: str) -> int:
    return zlib.crc32(f"{SCHEMA}.{name}".encode())


_TAKE_SNAPSHOT = "SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY"
# Under a stricter level, if that is the server's default, a writer would not see the one that it waited for.
_TAKE_TURN = f"SET TRANSACTION ISOLATION LEVEL READ COMMITTED; SELECT pg_advisory_xact_lock({_lock_key('write')})"
