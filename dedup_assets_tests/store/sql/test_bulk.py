"""Writes and lookups at the sizes that take other paths than a few rows do."""

import sqlite3
from contextlib import closing

import pytest
from sqlalchemy import select
from sqlalchemy.exc import IntegrityError

from dedup_assets.store import blobs
from dedup_assets.store.ledger import Ledger
from dedup_assets.store.schema import metadata
from dedup_assets.store.schema.documents import claims
from dedup_assets.store.schema.intake import origins, texts
from dedup_assets.store.sql import bulk

MANY = 2 * 1_024 + 128 + 16 + 3
"""It takes SQLite statements of every size, and the largest twice."""


@pytest.fixture
def ledger(tmp_path, database_url):
    with closing(Ledger(tmp_path, database_url)) as ledger:
        yield ledger


def stored(ledger, *columns):
    with ledger.read() as connection:
        return sorted(map(tuple, connection.execute(select(*columns))))


def claim(number, document):
    return number.to_bytes(2 + number % 3), "owner", "", "", document


@pytest.mark.parametrize(("on_conflict", "winner"), [("ignore", 1), ("update", 2)])
def test_a_conflict_anywhere_leaves_one_row_a_key(ledger, on_conflict, winner):
    with ledger.write() as connection:
        bulk.insert(connection, claims, claims.c.keys(), [claim(n, 1) for n in range(0, MANY, 2)])
        bulk.insert(connection, claims, claims.c.keys(), [claim(n, 2) for n in range(MANY)], on_conflict=on_conflict)
    assert stored(ledger, claims) == sorted(claim(n, 2 if n % 2 else winner) for n in range(MANY))


def test_an_upsert_keeps_the_columns_that_it_does_not_name(ledger):
    columns = ("id", "feed", "settings")
    with ledger.write() as connection:
        bulk.insert(connection, origins, (*columns, "cursor"), [(str(n), "old", "", "kept") for n in range(MANY)])
        bulk.insert(connection, origins, columns, [(str(n), "new", "") for n in range(MANY)], on_conflict="update")
    assert stored(ledger, origins.c.feed, origins.c.cursor) == [("new", "kept")] * MANY


def test_a_refused_row_takes_those_before_it_along(ledger):
    with pytest.raises(IntegrityError), ledger.write() as connection:
        bulk.insert(connection, claims, claims.c.keys(), [claim(n % 1_500, n) for n in range(MANY)])
    assert stored(ledger, claims) == []


def test_updates_and_byte_keys_reach_their_own_rows(ledger):
    rows = [claim(n, n) for n in range(6_000)]
    with ledger.write() as connection:
        bulk.insert(connection, claims, claims.c.keys(), [(*row[:4], -1) for row in rows])
        bulk.update(connection, claims, ("document",), [(row[4], *row[:4]) for row in rows])
        wanted = [b"", *(row[0] for row in rows[1:]), b"absent"]
        found = bulk.for_keys(connection, select(claims).where(claims.c.key.in_(bulk.KEYS)), wanted)
    assert sorted(map(tuple, found)) == sorted(rows[1:])


@pytest.mark.parametrize("at", [0, 1_500, MANY - 1])
def test_unstorable_text_in_any_statement_costs_no_other_row(ledger, at):
    rows = [(f"{n:04}", "a\ud800" if n == at else "fine", "") for n in range(MANY)]
    with ledger.write() as connection:
        bulk.insert(connection, origins, ("id", "feed", "settings"), rows)
    assert stored(ledger, *origins.c["id", "feed"]) == [
        (key, feed.replace("\ud800", r"\ud800")) for key, feed, _ in rows
    ]


def test_whole_rows_of_the_widest_table_fit_a_stock_sqlite(tmp_path):
    """Debian's build allows more values, so the limit is set here."""
    table = max(metadata.tables.values(), key=lambda each: len(each.c))
    rows = [tuple(column.type.python_type(n) for column in table.c) for n in range(MANY)]
    with closing(Ledger(tmp_path)) as ledger:
        with ledger.write() as connection:
            connection.connection.setlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER, 32_766)
            bulk.insert(connection, table, table.c.keys(), rows)
        assert stored(ledger, table) == rows


@pytest.mark.parametrize("count", [15, 16, MANY])
def test_blobs_come_back_as_written_and_the_later_wins(ledger, count):
    values = [(2**40 + n, b"\0\xff\xff\n\\.\n" * (n % 5) + bytes(n % 3)) for n in range(count - 1)]
    values.append((2**40, bytes(range(256)) * 5_000))
    with ledger.write() as connection:
        blobs.save_packed(connection, texts, [(2**40 + 1, b"replaced"), (1, b"kept")])
        blobs.save_packed(connection, texts, values)
    assert dict(stored(ledger, texts)) == {1: b"kept", **dict(values)}
