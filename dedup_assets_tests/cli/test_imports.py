"""Imports are most of a short command's time."""

import subprocess
import sys

from dedup_assets_tests.makers import prose

RUN = """
import sys
from dedup_assets.cli.app import execute

assert execute(["run", "a.txt"]) == 0
print(*sys.modules, file=sys.stderr)
"""


def test_a_run_loads_only_the_libraries_that_it_uses(tmp_path, monkeypatch):
    monkeypatch.setenv("DEDUP_ASSETS_HOME", str(tmp_path / "home"))
    (tmp_path / "a.txt").write_text(prose(1))
    with_work, without = (
        set(subprocess.run([sys.executable, "-c", RUN], cwd=tmp_path, capture_output=True, check=True).stderr.split())
        for _ in range(2)
    )
    assert {b"dagster", b"pandas", b"httpx", b"onnxruntime"} & with_work == {b"dagster"}
    assert not {b"dagster", b"numpy", b"pyarrow", b"pymupdf", b"alembic"} & without
