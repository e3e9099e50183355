"""The commands on the page about deploying, as they are written there."""

import os
import re
import subprocess
import sys
from pathlib import Path

from dedup_assets.store.sql.locks import lock_key
from dedup_assets_tests.actions.test_purge import SECRET, TEXT, traces
from dedup_assets_tests.faults.scene import environment, fill, result, start, succeed
from dedup_assets_tests.harness import Harness
from dedup_assets_tests.postgresql_server import INITDB

PAGE = (Path(__file__).parents[2] / "docs" / "deploying.md").read_text("utf-8")


def follow(harness, heading, block=0, database_url=None):
    section = PAGE.split(f"\n## {heading}\n")[1].split("\n## ")[0]
    script = re.findall(r"```sh\n(.*?)```", section, re.DOTALL)[block]
    programs = [Path(each).parent for each in (sys.executable, INITDB) if each]
    path = os.pathsep.join(map(str, [*programs, os.environ["PATH"]]))
    variables = environment(harness) | {"PATH": path}
    variables |= {"DEDUP_ASSETS_DATABASE_URL": database_url} if database_url else {}
    subprocess.run(["sh", "-ec", script], cwd=harness.root, env=variables, check=True)


def test_a_backup_restores_whole(tmp_path, database_url, request):
    assert f"pg_advisory_lock({lock_key('run')})" in PAGE
    block = 1 if database_url else 0
    harness = Harness(tmp_path, home=tmp_path / ".dedup", database_url=database_url)
    feed = fill(harness)
    harness.list(feed)
    succeed(start(harness, "run"))
    expected = result(harness)
    follow(harness, "Backing up", block)
    harness.home.close()

    (tmp_path / ".dedup").rename(tmp_path / "lost")
    empty = database_url and request.getfixturevalue("postgresql").new_database()
    follow(harness, "Restoring", block, empty)
    harness.reopen(database_url=empty)
    with harness.home:
        harness.run(feed)
        assert result(harness) == expected


def test_a_purge_leaves_nothing_in_dagsters_files_either(tmp_path):
    harness = Harness(tmp_path)
    rows = [{"location": harness.put(f"{SECRET}.txt", TEXT), "note": SECRET}, {"location": f"{SECRET}-missing.txt"}]
    run = start(harness, "run", "--owner", "acme", "--manifest", harness.manifest(rows).location)
    assert SECRET in "".join(run.communicate())
    follow(harness, "Purging")
    with harness.home:
        assert list((tmp_path / "home" / "dagster").rglob("*.db"))
        assert traces(harness.home) == []
