"""Whole commands on PDFs, beside bare PyMuPDF and LlamaIndex.

The PDFs are Debian's TeX manuals with 30% copies, and those in the folder that FILINGS names, each many times over.
"""

import json
import os
import random
import shutil
import sys
from collections.abc import Iterator
from itertools import count, cycle
from pathlib import Path
from statistics import mean, median

import pymupdf

from benchmarks.bench import PEERS, Bench, Figure

PACKAGES = ("texlive-latex-recommended-doc", "texlive-humanities-doc", "texlive-luatex")
COPIES = 0.3
FILED_PAGES = 10_000
START_SECONDS = 3
"""What a command may take beyond its multiple of bare extraction."""


def without_passages(bench: Bench) -> Iterator[Figure]:
    for name, inbox, distinct in _inputs(bench):
        peak = bench.peak_megabytes(bench.fresh("home"), "run", inbox)
        runs = []
        for _ in range(bench.repeats):
            home = bench.fresh("home")
            first, second = bench.ours(home, "run", inbox), bench.ours(home, "run", inbox)
            runs.append((first, second, bench.seconds(sys.executable, PEERS / "bare_pymupdf.py", distinct)))
        ours, unchanged, bare = map(median, zip(*runs, strict=True))
        yield Figure(f"{name}: dedup-assets", ours, "s")
        yield Figure(f"{name}: bare get_text()", bare, "s")
        yield Figure(f"{name}: less {START_SECONDS} s, of bare", (ours - START_SECONDS) / bare, "x", at_most=1.4)
        yield Figure(f"{name}: again, unchanged", unchanged, "s", at_most=START_SECONDS)
        yield Figure(f"{name}: peak memory", peak, "MB", at_most=1_000)


def to_passages(bench: Bench) -> Iterator[Figure]:
    """Each tool begins with nothing stored, and ends with a file of the distinct passages."""
    outputs = {"dedup-assets": bench.work / "passages.jsonl", "LlamaIndex": bench.work / "nodes.jsonl"}
    peer = (bench.peers_python, PEERS / "with_llamaindex.py")
    for name, inbox, _ in _inputs(bench):
        runs = []
        for _ in range(bench.repeats):
            home = bench.fresh("home")
            ours = bench.ours(home, "run", inbox) + bench.ours(
                home, "export", "passages", "-o", outputs["dedup-assets"]
            )
            runs.append((ours, bench.seconds(*peer, inbox, bench.fresh("docstore"), outputs["LlamaIndex"])))
        ours, theirs = map(median, zip(*runs, strict=True))
        for (tool, output), seconds in zip(outputs.items(), (ours, theirs), strict=True):
            lengths = [len(json.loads(line)["text"]) for line in output.read_bytes().splitlines()]
            yield Figure(f"{name}: {tool}", seconds, "s")
            yield Figure(f"{name}: {tool}, passages", len(lengths), "")
            yield Figure(f"{name}: {tool}, their mean length", mean(lengths), "")
        yield Figure(f"{name}: faster than LlamaIndex", theirs / ours, "x", at_least=2)


def _inputs(bench: Bench) -> Iterator[tuple[str, Path, Path]]:
    """Yields each input's name, its folder, and a folder with its distinct files."""
    yield "manuals", with_copies(bench), originals(bench)
    if filings := os.environ.get("FILINGS"):
        folder = with_small_changes(Path(filings), bench.fresh("filings"), FILED_PAGES)
        yield "filings", folder, folder


def originals(bench: Bench) -> Path:
    folder = bench.work / "pdfs"
    if not folder.exists():
        paths = bench.debian_files(PACKAGES, "*.pdf")
        folder.mkdir()
        for number, path in enumerate(paths):
            path.rename(folder / f"{number}-{path.name}")
    return folder


def with_copies(bench: Bench) -> Path:
    folder = shutil.copytree(originals(bench), bench.fresh("pdf-inbox"))
    paths = sorted(folder.iterdir())
    for path in random.Random(1).sample(paths, round(COPIES * len(paths))):
        shutil.copy(path, path.with_name(f"copy-{path.name}"))
    return folder


def with_small_changes(source: Path, folder: Path, pages: int) -> Path:
    """Repeats the PDFs until they have so many pages. Each gains a line with a number of its own, on any page."""
    folder.mkdir()
    rng, numbers = random.Random(1), count(1)
    for path in cycle(sorted(source.rglob("*.pdf"))):
        with pymupdf.open(path) as document:
            page, number = document[rng.randrange(len(document))], next(numbers)
            page.insert_text((72, page.rect.height / 2), f"Printed for reader {number}")
            document.save(folder / f"{number}-{path.name}")
            if (pages := pages - len(document)) <= 0:
                return folder
    raise SystemExit(f"There is no PDF in {source}.")
