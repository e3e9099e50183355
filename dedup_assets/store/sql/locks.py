"""PostgreSQL's advisory locks. Each belongs to a session, and ends with it without a word to its holder."""

import threading
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress

from sqlalchemy import Connection, func, select, text

from dedup_assets.errors import LedgerError, UsageError
from dedup_assets.store.sql.engines import SCHEMA

HEARTBEAT_SECONDS = 10.0

HeldLocks = dict[tuple[int, int], str]
"""The names of locks, by session and key."""

_SESSION = select(func.pg_backend_pid())
_NO_IDLE_TIMEOUT = text("SELECT set_config(name, '0', false) FROM pg_settings WHERE name = 'idle_session_timeout'")
_GRANTED = text("SELECT pid, objid FROM pg_locks WHERE locktype = 'advisory' AND granted")
_HOLDERS = text(
    "SELECT count(*) FROM pg_locks JOIN pg_database ON pg_database.oid = database "
    "WHERE locktype = 'advisory' AND granted AND objid = :key AND datname = current_database()"
)


def lock_key(name: str) -> int:
    return zlib.crc32(f"{SCHEMA}.{name}".encode())


def try_lock(connection: Connection, name: str, *, shared: bool = False) -> bool:
    attempt = func.pg_try_advisory_lock_shared if shared else func.pg_try_advisory_lock
    return bool(connection.scalar(select(attempt(lock_key(name)))))


def unlock(connection: Connection, names: Iterable[str]) -> None:
    for name in names:
        connection.execute(select(func.pg_advisory_unlock(lock_key(name))))


def holders(connection: Connection, name: str) -> int:
    return connection.execute(_HOLDERS, {"key": lock_key(name)}).scalar_one()


def require_own_session(connection: Connection) -> None:
    """Refuses a pooler that lends one session to several clients. Between statements, `connection` must hold none."""
    own = connection.scalar(_SESSION)
    with connection.engine.connect() as other:
        if other.scalar(_SESSION) == own:
            raise UsageError("database_url: the pooler shares sessions, so locks would not hold: use session mode")


class AdvisoryLocks:
    """The locks that one process believes it holds."""

    def __init__(self) -> None:
        self._held: HeldLocks = {}

    def held(self) -> HeldLocks:
        return self._held.copy()

    def depend_on(self, locks: HeldLocks) -> None:
        """Makes a process that works for the holder of these locks stop when that one loses them."""
        self._held |= locks

    @contextmanager
    def keep(self, connection: Connection, name: str) -> Iterator[None]:
        """Keeps the session that has taken a lock from looking idle to the server, a pooler or a firewall."""
        connection.execute(_NO_IDLE_TIMEOUT)
        lock, released = (connection.execute(_SESSION).scalar_one(), lock_key(name)), threading.Event()

        driver = connection.connection.driver_connection

        def beat() -> None:
            # Unlike SQLAlchemy's connection, the driver's may be used by the holder's thread too.
            with suppress(connection.dialect.loaded_dbapi.Error):  # The next write finds that the lock is lost.
                while driver and not released.wait(HEARTBEAT_SECONDS):
                    driver.cursor().execute("SELECT 1")

        heartbeat = threading.Thread(target=beat, name=f"lock-{name}", daemon=True)
        heartbeat.start()
        self._held[lock] = name
        try:
            yield
        finally:
            del self._held[lock]
            released.set()
            heartbeat.join()

    def require_held(self, connection: Connection) -> None:
        """Stops a holder whose session has ended, since another process may have its lock by now."""
        if expected := set(self._held):
            for lock in expected - set(map(tuple, connection.execute(_GRANTED))):
                if name := self._held.get(lock):  # Else another thread has released it meanwhile.
                    raise LedgerError(f"the ledger's `{name}` lock was lost with its connection: run again")
