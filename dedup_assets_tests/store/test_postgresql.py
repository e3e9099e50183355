"""Poolers, idle time-outs and homes that share a database, against PostgreSQL and PgBouncer on loopback."""

import os
import shutil
import socket
import subprocess
import time
from contextlib import closing, contextmanager

import pytest

from dedup_assets.defs import instance
from dedup_assets.errors import LedgerError, UsageError
from dedup_assets.store.ledger import Ledger
from dedup_assets.store.sql import locks
from dedup_assets_tests.conftest import IN_CI
from dedup_assets_tests.harness import Harness
from dedup_assets_tests.makers import prose
from dedup_assets_tests.postgresql_server import PASSWORD, execute
from dedup_assets_tests.workers.hazards import eventually

PGBOUNCER = shutil.which("pgbouncer", path=f"{os.environ.get('PATH', '')}:/usr/sbin")
CONFIG = """
[databases]
* = host=127.0.0.1 port={server}
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = plain
auth_file = users
{settings}
"""


@pytest.fixture
def pooler(postgresql, postgresql_url):
    """Starts PgBouncer with some settings, and gives the URL of an empty database behind it."""
    if not PGBOUNCER:
        (pytest.fail if IN_CI else pytest.skip)("needs PgBouncer (Debian: pgbouncer)")

    @contextmanager
    def start(settings):
        with socket.create_server(("127.0.0.1", 0)) as free:
            port = free.getsockname()[1]
        folder, log = postgresql.folder, postgresql.folder / "pooler.log"
        (folder / "users").write_text(f'"dedup" "{PASSWORD}"\n')
        (folder / "pooler.ini").write_text(CONFIG.format(server=postgresql.port, port=port, settings=settings))
        command = [PGBOUNCER, "pooler.ini"]
        with log.open("w") as file, subprocess.Popen(command, cwd=folder, stderr=file, **postgresql.as_user) as process:
            try:
                eventually(lambda: "process up" in log.read_text())
                yield postgresql_url.replace(f":{postgresql.port}/", f":{port}/")
            finally:
                process.kill()

    return start


def test_behind_pgbouncer_all_tables_are_in_their_schemas(pooler, tmp_path, monkeypatch):
    monkeypatch.setenv(instance.URL_VARIABLE, "")
    with pooler("pool_mode = session") as url, (harness := Harness(tmp_path, database_url=url)).home as home:
        harness.put("a.txt", prose(1))
        harness.run()
        assert len(harness.documents()) == 1
        with instance.open_instance(home) as dagster:
            dagster.optimize_for_webserver(statement_timeout=5_000, pool_recycle=60, max_overflow=1)
            dagster.add_dynamic_partitions("some", ["one"])
            assert (dagster.get_dynamic_partitions("some"), dagster.get_runs()) == (["one"], [])
        schemas = execute(url, "SELECT DISTINCT schemaname FROM pg_stat_user_tables ORDER BY 1")
        assert schemas == [("dedup_assets",), ("dedup_dagster",)]


def test_a_pooler_in_transaction_mode_is_refused(pooler, tmp_path):
    with pooler("pool_mode = transaction") as url, pytest.raises(UsageError, match="use session mode"):
        Ledger(tmp_path, url)


def test_a_lock_outlasts_a_poolers_idle_timeout(pooler, tmp_path, monkeypatch):
    monkeypatch.setattr(locks, "HEARTBEAT_SECONDS", 0.1)
    with pooler("client_idle_timeout = 1.5") as url, closing(Ledger(tmp_path, url)) as ledger, ledger.lock("run"):
        time.sleep(2.5)
        with ledger.write(), ledger.try_lock("run") as free:
            assert not free


def test_a_lock_outlasts_the_servers_idle_timeout(postgresql_url, tmp_path):
    url = f"{postgresql_url}?options=-cidle_session_timeout%3D1000"
    with closing(Ledger(tmp_path, url)) as ledger, ledger.lock("run"):
        time.sleep(1.3)
        with ledger.write(), ledger.try_lock("run") as free:
            assert not free


def test_who_has_lost_a_lock_cannot_write(postgresql_url, tmp_path):
    with closing(Ledger(tmp_path, postgresql_url)) as first, closing(Ledger(tmp_path, postgresql_url)) as second:
        with first.lock("run"):
            holders = "pg_locks JOIN pg_database ON oid = database AND datname = current_database()"
            execute(postgresql_url, f"SELECT pg_terminate_backend(pid) FROM {holders} WHERE locktype = 'advisory'")
            with second.lock("run"), pytest.raises(LedgerError, match="`run` lock was lost"), first.write():
                pass
        with first.lock("run"), first.write():
            pass


@pytest.mark.parametrize("inline", [False, True])
def test_a_second_home_is_refused_unless_it_has_the_files(postgresql_url, tmp_path, inline):
    harness = Harness(tmp_path, database_url=postgresql_url)
    harness.put("a.txt", prose(1))
    harness.run(harness.manifest([{"id": "a", "text": prose(1)}]) if inline else harness.feed())
    with pytest.raises(UsageError, match=r"belongs to a home whose files are not in .*second"):
        harness.reopen(home=tmp_path / "second")
    for folder in ["published"] if inline else ["published", "files"]:
        shutil.move(tmp_path / "home" / folder, tmp_path / "second" / folder)
    harness.reopen()
    with pytest.raises(UsageError, match="belongs to a home"):
        harness.reopen(home=tmp_path / "home")
    shutil.rmtree(tmp_path / "second" / ("published" if inline else "files"))
    harness.reopen(home=tmp_path / "second")
    with harness.home:
        assert len(harness.documents()) == 1
