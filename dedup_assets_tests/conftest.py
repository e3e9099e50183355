import gc
import os
from pathlib import Path

import pytest

from dedup_assets_tests.feeds.s3_server import s3_server
from dedup_assets_tests.harness import Harness
from dedup_assets_tests.postgresql_server import INITDB, postgresql_server

DATABASES = ("sqlite", "postgresql")
IN_CI = os.environ.get("CI", "").lower() in ("true", "1")
STAGE_TESTS = Path(__file__).parent / "stages"


def pytest_addoption(parser):
    parser.addoption(
        "--database",
        choices=(*DATABASES, "both"),
        help="where `harness` keeps its ledger; tests that ask for `database_url` always run on both",
    )


def pytest_collection_finish():
    """Thousands of tests and their imports would otherwise be scanned by each collection, also in every fork."""
    gc.freeze()


def pytest_generate_tests(metafunc):
    if "database" in metafunc.fixturenames:
        # Nearly every other test runs the stages on SQLite too.
        usual = "postgresql" if IN_CI and STAGE_TESTS in metafunc.definition.path.parents else "sqlite"
        chosen = "both" if "database_url" in metafunc.fixturenames else metafunc.config.getoption("database") or usual
        if chosen != "sqlite":
            metafunc.parametrize("database", DATABASES if chosen == "both" else [chosen])


@pytest.fixture(autouse=True)
def no_settings_from_outside(monkeypatch):
    for name in [name for name in os.environ if name.startswith("DEDUP_ASSETS_")]:
        monkeypatch.delenv(name)


@pytest.fixture(scope="session")
def postgresql():
    """One server for each process of the test run."""
    if not INITDB:
        (pytest.fail if IN_CI else pytest.skip)("needs PostgreSQL (Debian: postgresql)")
    with postgresql_server() as server:
        yield server


@pytest.fixture
def postgresql_url(postgresql):
    """An empty database."""
    yield (url := postgresql.new_database())
    postgresql.drop_database(url)


@pytest.fixture
def database():
    return "sqlite"


@pytest.fixture
def database_url(database, request):
    """The setting of that name, once for each database: None, and then the URL of an empty one."""
    return request.getfixturevalue("postgresql_url") if database == "postgresql" else None


@pytest.fixture(scope="module")
def s3():
    """A server that every S3 client in this process, and in those that it starts, turns to."""
    with s3_server() as server, pytest.MonkeyPatch.context() as patch:
        for name, value in server.environment.items():
            patch.setenv(name, value)
        yield server


@pytest.fixture
def harness(tmp_path, database, request):
    url = request.getfixturevalue("postgresql_url") if database == "postgresql" else None
    harness = Harness(tmp_path, database_url=url)
    yield harness
    harness.home.close()
