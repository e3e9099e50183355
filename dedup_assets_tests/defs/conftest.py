import pytest

from dedup_assets.defs import instance
from dedup_assets.settings import FetchSettings
from dedup_assets_tests.defs.ticking import Ticking


@pytest.fixture
def ticking(harness, monkeypatch):
    monkeypatch.setenv(instance.URL_VARIABLE, "")
    harness.reopen(
        feeds=[harness.feed(name="inbox", date_pattern="%Y-%m-%d")], fetching=FetchSettings(settle_seconds=0)
    )
    with instance.open_instance(harness.home) as dagster:
        yield Ticking(harness, dagster)
