import sqlite3
from contextlib import closing

import dagster as dg
from sqlalchemy import Engine, NullPool, create_engine, event

from dedup_assets.defs import instance
from dedup_assets.defs.connections import kept_open


def test_events_share_connections_and_others_see_each_at_once(harness, database_url, monkeypatch):
    monkeypatch.setenv(instance.URL_VARIABLE, "")
    used = []

    def note(connection, cursor, *_):
        used.append(cursor.connection)

    with dg.DagsterInstance.from_config(str(instance.prepare(harness.home))) as other:
        with instance.open_instance(harness.home) as dagster:
            event.listen(Engine, "before_cursor_execute", note)
            try:
                for day in range(10):
                    dagster.report_runless_asset_event(dg.AssetMaterialization("a", partition=str(day)))
            finally:
                event.remove(Engine, "before_cursor_execute", note)
            assert len(set(used)) <= 3
            assert len(other.get_materialized_partitions(dg.AssetKey("a"))) == 10
        assert all(each.closed for each in used) if database_url else not list(harness.root.glob("**/history/**/*-wal"))


def test_databases_in_other_folders_are_left_alone(tmp_path):
    with kept_open(tmp_path / "dagster"):
        create_engine(f"sqlite:///{tmp_path / 'dagster.db'}", poolclass=NullPool).connect().close()
    with closing(sqlite3.connect(tmp_path / "dagster.db")) as connection:
        assert connection.execute("PRAGMA journal_mode").fetchone() == ("delete",)
