import json
from typing import NamedTuple

import pytest

from dedup_assets.cli.app import execute
from dedup_assets_tests.harness import Harness


class Said(NamedTuple):
    out: str
    err: str

    def json(self):
        return json.loads(self.out)

    def rows(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def harness(tmp_path):
    """Always on SQLite, since these tests name the home by its folder."""
    harness = Harness(tmp_path)
    yield harness
    harness.home.close()


@pytest.fixture
def cli(tmp_path, monkeypatch, capsys):
    """Runs a command line in this process, in the test's folder and on the home that `harness` has."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("DEDUP_ASSETS_HOME", str(tmp_path / "home"))

    def run(*arguments, status=0):
        capsys.readouterr()
        returned = execute(list(map(str, arguments)))
        said = Said(*capsys.readouterr())
        assert returned == status, said
        return said

    return run
