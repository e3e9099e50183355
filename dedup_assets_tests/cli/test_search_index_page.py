"""Types the commands of docs/search-index.md into a shell, and looks for the output that the page shows."""

import os
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_the_walk_through_prints_what_it_shows(tmp_path):
    page = (ROOT / "docs/search-index.md").read_text("utf-8")
    (tmp_path / "dedup.toml").write_text(re.search(r"```toml\n(.*?)```", page, re.DOTALL)[1])
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"CLONE": str(ROOT), "PATH": path, "PYTHONPATH": str(ROOT)}
    session = "".join(re.findall(r"```console\n(.*?)```", page, re.DOTALL))
    for command, _, shown in (each.partition("\n") for each in re.split(r"(?m)^\$ ", session)[1:]):
        ended = subprocess.run(command, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True)
        assert ended.returncode == 0, ended.stderr
        assert shown in ended.stdout, command
