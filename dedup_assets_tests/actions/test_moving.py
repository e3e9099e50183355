from contextlib import closing

import dagster as dg
import pytest
from sqlalchemy import select

from dedup_assets.actions import copy_home as moving
from dedup_assets.actions.copy_home import copy_home
from dedup_assets.defs.instance import URL_VARIABLE, prepare
from dedup_assets.errors import UsageError
from dedup_assets.store.ledger import Ledger
from dedup_assets.store.schema import metadata
from dedup_assets.store.storage_claim import release_storage
from dedup_assets_tests.faults.scene import DAYS, fill, result, start, succeed
from dedup_assets_tests.feeds.s3_server import s3_server
from dedup_assets_tests.harness import Harness
from dedup_assets_tests.makers import prose


@pytest.fixture
def local(tmp_path):
    harness = Harness(tmp_path)
    yield harness
    harness.home.close()


def all_rows(ledger):
    with ledger.read() as connection:
        return {name: set(connection.execute(select(table))) for name, table in metadata.tables.items()}


def test_the_command_copies_rows_files_and_runs_and_the_copy_goes_on(local, postgresql_url, monkeypatch):
    feed = fill(local)
    local.list(feed)
    succeed(start(local, "run"))
    expected, rows = result(local), all_rows(local.home.ledger)
    with s3_server() as s3:
        for name, value in (s3.environment | {URL_VARIABLE: ""}).items():
            monkeypatch.setenv(name, value)
        bucket = s3.bucket()
        said = succeed(start(local, "copy-home", postgresql_url, env={"DEDUP_ASSETS_STORAGE_URL": bucket}))
        assert f"{len(expected['files']) + len(DAYS)} files and 1 run" in said
        assert all_rows(local.home.ledger) == rows

        local.reopen(home=local.root / "elsewhere", database_url=postgresql_url, storage_url=bucket)
        with local.home.ledger.write() as connection:
            release_storage(connection)
        assert all_rows(local.home.ledger) == rows
        assert result(local) == expected
        with dg.DagsterInstance.from_config(str(prepare(local.home))) as instance:
            (record,) = instance.get_run_records()
            assert record.dagster_run.is_success
            assert instance.all_logs(record.dagster_run.run_id)
            assert instance.get_materialized_partitions(dg.AssetKey("loaded_documents")) == set(DAYS)

        local.run(feed, local.manifest([{"id": "late", "text": prose(2)}, {"id": "new", "text": prose(9)}], "more.csv"))
        assert local.id("late") == local.id("outside.txt")
        assert len(local.documents()) == len(expected["documents"]) + 1


def indexes(ledger):
    with ledger.read() as connection:
        return set(connection.exec_driver_sql("SELECT indexdef FROM pg_indexes WHERE schemaname = 'dedup_assets'"))


def test_many_rows_arrive_unchanged_and_with_every_index(local, postgresql_url):
    local.run(local.manifest([{"id": number, "text": prose(number)} for number in range(40)]))
    with closing(Ledger(local.root, postgresql_url)) as target:
        before = indexes(target)
        copy_home(local.home.settings, postgresql_url)
        assert all_rows(target) == all_rows(local.home.ledger)
        assert indexes(target) == before != set()


def test_a_copy_that_fails_leaves_nothing_and_a_finished_one_is_not_overwritten(local, postgresql_url, monkeypatch):
    local.put("a.txt", prose(1))
    local.run()
    with monkeypatch.context() as patch, pytest.raises(ZeroDivisionError):
        patch.setattr(moving, "_count_rows", lambda _: 1 / 0)
        copy_home(local.home.settings, postgresql_url)
    with closing(Ledger(local.root, postgresql_url)) as target:
        assert not any(all_rows(target).values())
    assert copy_home(local.home.settings, postgresql_url)["rows"] == sum(map(len, all_rows(local.home.ledger).values()))
    with pytest.raises(UsageError, match="holds a ledger already"):
        copy_home(local.home.settings, postgresql_url)
