import os

import pytest

from dedup_assets import Corpus
from dedup_assets.actions.handoff import hand_off
from dedup_assets.settings import ConsumerSettings


@pytest.fixture(autouse=True)
def usual_umask():
    before = os.umask(0o022)
    yield
    os.umask(before)


def mode(path):
    return path.stat().st_mode & 0o777


def test_a_new_home_is_closed_to_others_and_an_existing_one_keeps_its_mode(tmp_path):
    home = tmp_path / "parent" / "home"
    Corpus(home).close()
    assert (mode(home), mode(home.parent)) == (0o700, 0o755)
    home.chmod(0o750)
    Corpus(home).close()
    assert mode(home) == 0o750


def test_a_consumers_folder_stays_readable(harness):
    out = harness.root / "out"
    harness.reopen(consumers=[ConsumerSettings(name="erp", kind="folder", target=str(out))])
    harness.put("a.txt", "text")
    harness.run()
    hand_off(harness.home)
    assert {mode(path) for path in (out, *out.rglob("*"))} == {0o755, 0o644}
