import json
import os
import random
import socket
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st
from sqlalchemy import delete, select

from dedup_assets.errors import DedupError, FetchError, LedgerError, UsageError
from dedup_assets.feeds.base import Download
from dedup_assets.records import Item
from dedup_assets.settings import FeedSettings
from dedup_assets.store.ledger import Ledger
from dedup_assets.store.schema.documents import claims
from dedup_assets.store.schema.intake import origins
from dedup_assets.store.sql import bulk
from dedup_assets_tests.makers import prose
from dedup_assets_tests.postgresql_server import PASSWORD, execute

AWKWARD = st.text(st.sampled_from("\"\\{},\n\t %'é𝄞") | st.characters(codec="utf-8", min_codepoint=1)) | st.just("NULL")
UNSTORABLE = ["a\0b", "a\ud800b", "a\udfffb"]
INCOMPRESSIBLE = "".join(map(chr, random.Random(1).choices(range(0x20000, 0x2A000), k=4_000)))


@pytest.fixture
def ledger(tmp_path, database_url):
    with closing(Ledger(tmp_path, database_url)) as ledger:
        yield ledger


@settings(derandomize=True, deadline=None, max_examples=40, suppress_health_check=list(HealthCheck))
@given(st.lists(st.tuples(st.binary(max_size=4), AWKWARD, st.integers(-(2**63), 2**63 - 1)), min_size=1))
def test_rows_come_back_as_written_and_the_later_wins(ledger, rows):
    expected = {(key, owner): number for key, owner, number in rows}
    with ledger.write() as connection:
        connection.execute(delete(claims))
        written = [(key, owner, "", "", 0) for key, owner, _ in rows]
        bulk.insert(connection, claims, claims.c.keys(), written, on_conflict="update")
        bulk.update(connection, claims, ("document",), [(number, key, owner, "", "") for key, owner, number in rows])
        for place, column in enumerate(claims.c["key", "owner", "document"]):
            found = bulk.for_keys(connection, select(claims).where(column.in_(bulk.KEYS)), {row[place] for row in rows})
            assert {(row.key, row.owner): row.document for row in found} == expected


def test_text_that_a_driver_refuses_is_written_once_and_found(ledger):
    names = ["before", *UNSTORABLE, "after"]
    with ledger.write() as connection:
        bulk.insert(connection, origins, ("id", "feed", "settings"), [(name, name, "") for name in names])
        assert [len(connection.execute(select(origins).filter_by(feed=name)).all()) for name in names] == [1] * 5


class AwkwardFeed:
    def __init__(self, feed, settings):
        pass

    def items(self, cursor):
        for n, odd in enumerate([*UNSTORABLE, INCOMPRESSIBLE, INCOMPRESSIBLE + "x"]):
            said = {"owner": odd, "metadata": {odd: [odd]}, "source_url": odd}
            yield Item(source_id=odd, location=odd, data=prose(1).encode(), **said)
            yield Item(source_id=f"{odd} copy", location=f"copy {odd}", stamp=odd, **said)
            yield Item(source_id=f"broken {n}", location=f"broken {odd}", stamp="1", **said)
            yield Item(source_id=f"skipped {n}", location=odd, skip=("bad_row", odd), **said)
        cursor.value = UNSTORABLE[1]
        raise DedupError("".join(UNSTORABLE))

    def fetch(self, item, validator):
        if item.source_id.startswith("broken"):
            raise FetchError("".join(UNSTORABLE))
        return Download([prose(1).encode()], validator=UNSTORABLE[0])


@pytest.mark.parametrize("baseline", [False, True])
def test_awkward_names_stop_no_run_and_keep_owners_apart(harness, database_url, baseline):
    feed = FeedSettings(name=INCOMPRESSIBLE, location="anywhere", kind=f"{__name__}:AwkwardFeed")
    harness.run(feed, baseline=baseline)
    documents = harness.documents()
    assert [len(each.sources) for each in documents] == [2] * 5
    assert len({each.owner for each in documents}) == 5
    assert json.dumps([each.metadata for each in harness.deliveries()], ensure_ascii=False).encode()
    harness.run(feed, baseline=baseline)
    assert (harness.listings[0].counts["unchanged"], harness.documents()) == (20, documents)


def test_a_lock_has_one_holder(ledger):
    with ledger.lock("run"), ledger.try_lock("run") as again, ledger.try_lock("other") as other:
        assert (again, other) == (False, True)
    with ledger.lock("run"):
        pass


HOLD_AND_FORK = """
import os, sys
from pathlib import Path
from dedup_assets.store.ledger import Ledger

with Ledger(Path(sys.argv[1])).lock("run"):
    if os.fork() == 0:
        print("forked", flush=True)
        sys.stdin.read()
        os._exit(0)
    if sys.argv[2] == "killed":
        os.wait()
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
@pytest.mark.parametrize("ending", ["killed", "released"])
def test_a_lock_ends_with_its_holder_although_a_forked_worker_lives_on(tmp_path, ending):
    command = [sys.executable, "-c", HOLD_AND_FORK, tmp_path, ending]
    with (
        closing(Ledger(tmp_path)) as ledger,
        subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as holder,
    ):
        assert holder.stdout.readline() == b"forked\n"
        if ending == "killed":
            with ledger.try_lock("run") as taken:
                assert not taken
            holder.kill()
        holder.wait()
        with ledger.try_lock("run") as taken:
            assert taken


def test_an_old_sqlite_is_named(tmp_path, monkeypatch):
    monkeypatch.setattr(sqlite3, "sqlite_version_info", (3, 34, 1))
    with pytest.raises(UsageError, match=r"SQLite 3\.34\.1, and the ledger needs 3\.35 or later"):
        Ledger(tmp_path)


def test_it_keeps_to_its_schema_and_to_the_users_options(tmp_path, postgresql_url):
    execute(postgresql_url, "CREATE TABLE documents (mine text); CREATE TABLE alembic_version (version_num text)")
    execute(postgresql_url, "INSERT INTO alembic_version VALUES ('theirs')")
    url = f"{postgresql_url}?application_name=mine&options=-c%20lock_timeout%3D77s%20-c%20search_path%3Dpublic"
    with closing(Ledger(tmp_path, url)) as ledger, ledger.read() as connection:
        shown = [connection.exec_driver_sql(f"SHOW {name}").scalar() for name in ("application_name", "lock_timeout")]
    assert shown == ["mine", "77s"]
    public = execute(postgresql_url, "SELECT tablename FROM pg_tables WHERE schemaname = 'public' ORDER BY 1")
    assert public == [("alembic_version",), ("documents",)]


def test_a_bad_url_is_one_line_without_the_password(tmp_path, postgresql):
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        faults = {
            f"postgresql://dedup:{PASSWORD}@127.0.0.1:{closed.getsockname()[1]}/x": (LedgerError, "refused"),
            postgresql.url("missing"): (LedgerError, "does not exist"),
            postgresql.url().replace(PASSWORD, f"{PASSWORD}-not"): (LedgerError, "authentication failed"),
            postgresql.url().replace(PASSWORD, f"a@{PASSWORD}"): (UsageError, "%40"),
            postgresql.url() + "?colour=red": (LedgerError, "colour"),
            postgresql.new_database("ENCODING LATIN1 TEMPLATE template0"): (UsageError, "need UTF8"),
            postgresql.url().replace("postgresql", "mysql"): (UsageError, "must have the form"),
            f"postgresql://dedup:{PASSWORD}": (UsageError, "must have the form"),
            PASSWORD: (UsageError, "must have the form"),
        }
        for url, (kind, words) in faults.items():
            with pytest.raises(kind, match=words) as raised:
                Ledger(tmp_path, url)
            assert PASSWORD not in str(raised.value)
            assert "\n" not in str(raised.value)
