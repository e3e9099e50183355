"""What the benchmarks share: a working folder, the peers' environment, and timing whole commands."""

import compileall
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

import psutil

PEERS = Path(__file__).parent / "peers"
COMMAND = Path(sys.executable).with_name("dedup-assets")


class Figure(NamedTuple):
    what: str
    value: float
    unit: str
    at_least: float | None = None
    at_most: float | None = None

    @property
    def missed(self) -> bool:
        return self.value < (self.at_least or 0) or (self.at_most is not None and self.value > self.at_most)


class Bench:
    def __init__(self, work: Path, repeats: int) -> None:
        self.work, self.repeats = work.resolve(), repeats
        self.work.mkdir(parents=True, exist_ok=True)
        # As an installer does, for the peers too. A checkout has no bytecode where PYTHONDONTWRITEBYTECODE is set.
        compileall.compile_dir(Path(__file__).parents[1] / "dedup_assets", quiet=1)

    @cached_property
    def peers_python(self) -> Path:
        """An environment of the peers' own, on Python 3.12, which text-dedup needs."""
        python = self.work / "peers" / "bin" / "python"
        uv = [sys.executable, "-m", "uv", "--quiet"]
        if not python.exists():
            subprocess.run(
                [*uv, "venv", "--python", os.environ.get("PEERS_PYTHON", "3.12"), python.parents[1]], check=True
            )
        options = ["--link-mode=copy", "--compile-bytecode", "--python", python]
        # The pins override datatrove's wish for an older trafilatura, which its MinHash does not use.
        pins = PEERS / "requirements.txt"
        subprocess.run([*uv, "pip", "install", *options, "-r", pins, "--override", pins], check=True)
        return python

    def fresh(self, name: str) -> Path:
        """A path in the working folder at which there is nothing."""
        shutil.rmtree(self.work / name, ignore_errors=True)
        return self.work / name

    def debian_files(self, packages: Iterable[str], pattern: str) -> list[Path]:
        """Downloads and unpacks Debian's packages, and lists their files that match."""
        unpacked = self.fresh("packages")
        unpacked.mkdir()
        subprocess.run(["apt-get", "download", *packages], cwd=unpacked, check=True)
        for package in list(unpacked.glob("*.deb")):
            subprocess.run(["dpkg-deb", "-x", package, unpacked], check=True)
        return sorted(each for each in unpacked.rglob(pattern) if not each.is_symlink())

    def manifest(self, name: str, rows: Iterable[dict[str, Any]]) -> Path:
        path = self.work / name
        path.parent.mkdir(exist_ok=True)
        with path.open("w") as file:
            file.writelines(json.dumps(row) + "\n" for row in rows)
        return path

    def seconds(self, *command: object, environment: dict[str, str] | None = None) -> float:
        os.sync()
        began = time.perf_counter()
        self._finish(self._start(command, environment))
        return time.perf_counter() - began

    def ours(self, home: Path, *arguments: object, environment: dict[str, str] | None = None) -> float:
        return self.seconds(COMMAND, "--home", home, *arguments, environment=environment)

    def peak_megabytes(self, home: Path, *arguments: object) -> float:
        """Of all our processes together, with shared pages counted once. Watching costs time, so this is no timing."""
        process, peak = self._start((COMMAND, "--home", home, *arguments), None), 0
        while process.poll() is None:
            with suppress(psutil.Error):
                peak = max(peak, sum(each.memory_full_info().pss for each in (process, *process.children(True))))
            time.sleep(0.05)
        self._finish(process)
        return peak / 1e6

    def _start(self, command: tuple[object, ...], environment: dict[str, str] | None) -> psutil.Popen:
        with (self.work / "last.log").open("w") as log:
            variables = os.environ | (environment or {})
            return psutil.Popen(list(map(str, command)), cwd=self.work, env=variables, stdout=log, stderr=log)

    def _finish(self, process: psutil.Popen) -> None:
        if process.wait():
            raise SystemExit(f"{process.args} failed:\n{(self.work / 'last.log').read_text()[-2000:]}")
