"""The locks of a write on PostgreSQL. Every writer takes them in this order, so none can deadlock with another.

1. The ledger's: shared by those who write for some owners, and exclusive for one who may write anything.
2. The slots of its owners, the lowest first. Owners share a fixed number, as the server's table of locks is bounded.
3. The lock on shared rows, before it touches any: ordered counters, stale parts, index segments, tallies, and the
   document ids that a baseline adopts.

All last until the commit. So a writer touches shared rows as late as it can.
"""

import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from sqlalchemy import Connection, Table

from dedup_assets.store.sql.locks import lock_key

SLOTS = 512

# Under a stricter level, if that is the server's default, a writer would not see the one that it waited for.
_READ_COMMITTED = "SET TRANSACTION ISOLATION LEVEL READ COMMITTED"
EXCLUSIVE = f"{_READ_COMMITTED}; SELECT pg_advisory_xact_lock({lock_key('write')})"
SHARED = f"{_READ_COMMITTED}; SELECT pg_advisory_xact_lock_shared({lock_key('write')})"
LOCK_SHARED_ROWS = f"pg_advisory_xact_lock({lock_key('shared rows')})"

_BESIDE_OTHERS = "beside_other_writers"
_UNORDERED = {"deliveries", "contents", "content_leads"}
"""The counters whose ids need to rise in commit order only within an owner."""


def slot_of(owner: str) -> int:
    return zlib.crc32(owner.encode(errors="replace")) % SLOTS


def lock_owners(connection: Connection, owners: Iterable[str]) -> None:
    """Waits for these owners' slots, in a transaction that began with SHARED."""
    connection.execution_options(**{_BESIDE_OTHERS: True})
    if keys := [lock_key(f"slot {slot}") for slot in sorted(set(map(slot_of, owners)))]:
        connection.exec_driver_sql(f"SELECT count(pg_advisory_xact_lock(key)) FROM unnest(ARRAY{keys}) AS key")


def lock_shared_rows(connection: Connection) -> None:
    """Call it before a write depends on, or changes, what all owners share."""
    if connection.get_execution_options().get(_BESIDE_OTHERS):
        connection.exec_driver_sql(f"SELECT {LOCK_SHARED_ROWS}")


@contextmanager
def counter_connection(connection: Connection, table: Table) -> Iterator[Connection]:
    """Yields the connection on which a writer raises a table's counter.

    An ordered counter stays locked until the commit, so whoever reads an id has all lower ones in sight. Any other is
    raised in a transaction of its own, and holds up nobody.
    """
    if not connection.get_execution_options().get(_BESIDE_OTHERS):
        yield connection
    elif table.name in _UNORDERED:
        with connection.engine.begin() as aside:
            # The log is flushed in order, so this is durable before any row that has one of the ids.
            aside.exec_driver_sql(f"{_READ_COMMITTED}; SET LOCAL synchronous_commit = off")
            yield aside
    else:
        lock_shared_rows(connection)
        yield connection
