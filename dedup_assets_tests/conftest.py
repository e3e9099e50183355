import os

import pytest

from dedup_assets_tests.harness import Harness


@pytest.fixture(autouse=True)
def no_settings_from_outside(monkeypatch):
    for name in [name for name in os.environ if name.startswith("DEDUP_ASSETS_")]:
        monkeypatch.delenv(name)


@pytest.fixture
def harness(tmp_path):
    harness = Harness(tmp_path)
    yield harness
    harness.home.close()
