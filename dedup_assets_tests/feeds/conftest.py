import pytest

from dedup_assets_tests.feeds.opened import Opened
from dedup_assets_tests.feeds.web_server import web_server


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture
def opened():
    """Opens feeds, and closes them after the test."""
    all_opened = []

    def open_one(location, **settings):
        all_opened.append(Opened(location, **settings))
        return all_opened[-1]

    yield open_one
    for each in all_opened:
        each.close()


@pytest.fixture
def manifest(tmp_path, opened):
    """Writes a manifest and opens it."""

    def write(content, name="feed.csv", **settings):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return opened(tmp_path / name, kind="manifest", **settings)

    return write


@pytest.fixture
def web():
    with web_server() as server:
        yield server


@pytest.fixture
def other_web():
    with web_server() as server:
        yield server
