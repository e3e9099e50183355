import os
import shutil
import signal
import subprocess
import sys
from contextlib import closing

import pytest
from sqlalchemy import inspect

from dedup_assets.errors import UsageError
from dedup_assets.store import versioning
from dedup_assets.store.ledger import Ledger
from dedup_assets.store.schema import metadata

DEFINITIONS = {
    "sqlite": ["SELECT sql FROM sqlite_master WHERE sql IS NOT NULL AND tbl_name != 'alembic_version'"],
    "postgresql": [
        "SELECT concat_ws(' ', table_name, rank() OVER (PARTITION BY table_name ORDER BY ordinal_position),"
        " column_name, data_type, is_nullable, column_default, collation_name)"
        " FROM information_schema.columns WHERE table_schema = 'dedup_assets'",
        "SELECT indexdef FROM pg_indexes WHERE schemaname = 'dedup_assets' AND tablename != 'alembic_version'",
        "SELECT pg_get_triggerdef(oid) FROM pg_trigger",
        "SELECT pg_get_functiondef(oid) FROM pg_proc WHERE pronamespace = 'dedup_assets'::regnamespace",
    ],
}
NEXT = f"{int(versioning.FORMAT) + 1:04}"
REVISION = f"""
import os
import sqlalchemy as sa
from alembic import op

revision, down_revision = "{NEXT}", "{versioning.FORMAT}"

def upgrade():
    op.add_column("counters", sa.Column("migrated", sa.Integer, server_default="0"))
    op.execute("UPDATE counters SET migrated = migrated + 1")
    if os.environ.get("DIE_MIDWAY"):
        os.kill(os.getpid(), 9)
"""
OPEN = """
import sys
from pathlib import Path
from dedup_assets.store import ledger, versioning

folder, url, versioning.FORMAT = Path(sys.argv[1]), sys.argv[2] or None, sys.argv[3]
versioning.MIGRATIONS = folder / "migrations"
ledger.Ledger(folder, url)
print("alembic" in sys.modules)
"""


def definitions(connection):
    return {
        "".join(sql.split())
        for query in DEFINITIONS[connection.dialect.name]
        for sql in connection.exec_driver_sql(query).scalars()
    }


def opening(folder, url, version, **environment):
    command = [sys.executable, "-c", OPEN, folder, url or "", version]
    return subprocess.Popen(command, env=os.environ | environment, stdout=subprocess.PIPE, text=True)


def test_the_revisions_add_up_to_the_schema(tmp_path, database_url):
    with closing(Ledger(tmp_path, database_url)) as ledger, ledger.write() as connection:
        created = definitions(connection)
        metadata.drop_all(connection)
        connection.exec_driver_sql("DROP TABLE alembic_version")
        if database_url:
            connection.exec_driver_sql("DROP SCHEMA dedup_assets CASCADE; CREATE SCHEMA dedup_assets")
        assert definitions(connection) == set()
        versioning.migrate(connection)
        assert definitions(connection) == created


def test_the_format_is_the_last_revision():
    assert max(path.name for path in versioning.MIGRATIONS.glob("versions/*.py")).startswith(versioning.FORMAT)


def test_racing_processes_create_a_ledger_without_alembic(tmp_path, database_url):
    racers = [opening(tmp_path, database_url, versioning.FORMAT) for _ in range(3)]
    assert [each.communicate()[0] for each in racers] == ["False\n"] * 3


def test_an_upgrade_survives_a_kill_and_a_race_and_shuts_older_releases_out(tmp_path, database_url):
    shutil.copytree(versioning.MIGRATIONS, tmp_path / "migrations")
    (tmp_path / "migrations" / "versions" / f"{NEXT}_throwaway.py").write_text(REVISION)
    with closing(Ledger(tmp_path, database_url)) as ledger:
        with ledger.write() as connection:
            connection.exec_driver_sql("INSERT INTO counters VALUES ('kept', 7)")

        killed = opening(tmp_path, database_url, NEXT, DIE_MIDWAY="1")
        assert (killed.communicate()[0], killed.returncode) == ("", -signal.SIGKILL)
        with ledger.read() as connection:
            assert [each["name"] for each in inspect(connection).get_columns("counters")] == ["name", "value"]

        racers = [opening(tmp_path, database_url, NEXT) for _ in range(3)]
        assert sorted(each.communicate()[0] for each in racers) == ["False\n", "False\n", "True\n"]
        with ledger.read() as connection:
            assert connection.exec_driver_sql("SELECT * FROM counters").all() == [("kept", 7, 1)]

    before = {path: path.read_bytes() for path in tmp_path.glob("*.*")}
    with pytest.raises(UsageError, match=f"has format {NEXT}.*install a newer release"):
        Ledger(tmp_path, database_url)
    assert {path: path.read_bytes() for path in tmp_path.glob("*.*")} == before
