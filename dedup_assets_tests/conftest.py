import gc
import os
import signal
from pathlib import Path

import hypothesis
import psutil
import pytest

from dedup_assets.cli import collect_garbage_rarely
from dedup_assets.store.ledger import Ledger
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
    parser.addoption("--writers", help="the setting of that name, for every home")


def pytest_configure():
    collect_garbage_rarely()
    # A job in the background ignores SIGINT, and so would its children. Dagster then ignores SIGTERM too.
    signal.signal(signal.SIGINT, signal.default_int_handler)
    # Tests share cores, so an example's time on the clock says nothing.
    untimed = {"deadline": None, "suppress_health_check": [hypothesis.HealthCheck.too_slow]}
    hypothesis.settings.register_profile("untimed", hypothesis.settings(**untimed))
    hypothesis.settings.load_profile("untimed")


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """More than there are cores, since some tests wait long for Dagster's daemon or for a time limit."""
    return psutil.cpu_count() + 2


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
def no_settings_from_outside(monkeypatch, request):
    for name in [name for name in os.environ if name.startswith("DEDUP_ASSETS_")]:
        monkeypatch.delenv(name)
    if writers := request.config.getoption("writers"):
        monkeypatch.setenv("DEDUP_ASSETS_WRITERS", writers)


@pytest.fixture(scope="session")
def postgresql():
    """One server for each process of the test run."""
    if not INITDB:
        (pytest.fail if IN_CI else pytest.skip)("needs PostgreSQL (Debian: postgresql)")
    with postgresql_server() as server:
        yield server


@pytest.fixture(scope="session")
def ledger_template(postgresql, tmp_path_factory):
    """The name of a database with an empty ledger, which is quicker to copy than to make."""
    Ledger(tmp_path_factory.mktemp("template"), url := postgresql.new_database()).close()
    return url.rpartition("/")[2]


@pytest.fixture
def postgresql_url(postgresql, request):
    """An empty database, or the one that `harness` has."""
    for_harness = "harness" in request.fixturenames and request.getfixturevalue("database") == "postgresql"
    options = f"TEMPLATE {request.getfixturevalue('ledger_template')}" if for_harness else ""
    yield (url := postgresql.new_database(options))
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
