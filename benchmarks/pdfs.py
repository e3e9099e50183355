"""The whole command on Debian's TeX manuals with 30% copies, beside LlamaIndex and bare PyMuPDF."""

import random
import shutil
import sys
import time
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import pymupdf

from benchmarks.bench import PEERS, Bench, Figure
from dedup_assets.invoices import read_invoice
from dedup_assets.store import blobs
from dedup_assets.store.ledger import Ledger

PACKAGES = ("texlive-latex-recommended-doc", "texlive-humanities-doc", "texlive-luatex")
COPIES = 0.3


def originals(bench: Bench) -> Path:
    folder = bench.work / "pdfs"
    if not folder.exists():
        paths = bench.debian_files(PACKAGES, "*.pdf")
        folder.mkdir()
        for number, path in enumerate(paths):
            path.rename(folder / f"{number}-{path.name}")
    return folder


def with_copies(bench: Bench, *, resaved: bool) -> Path:
    folder = shutil.copytree(originals(bench), bench.fresh("pdf-inbox"))
    paths = sorted(folder.iterdir())
    for path in random.Random(1).sample(paths, round(COPIES * len(paths))):
        content = pymupdf.open(path).tobytes(garbage=1) if resaved else path.read_bytes()
        path.with_name(f"copy-{path.name}").write_bytes(content)
    return folder


def measure(bench: Bench) -> Iterator[Figure]:
    inbox = with_copies(bench, resaved=False)
    llamaindex = (bench.peers_python, PEERS / "with_llamaindex.py", inbox)
    peak = bench.peak_megabytes(bench.fresh("home"), "run", inbox)
    runs = defaultdict(list)
    for _ in range(bench.repeats):
        home, store = bench.fresh("home"), bench.fresh("docstore")
        runs["dedup-assets"].append(bench.ours(home, "run", inbox))
        runs["dedup-assets, unchanged"].append(bench.ours(home, "run", inbox))
        runs["bare get_text()"].append(bench.seconds(sys.executable, PEERS / "bare_pymupdf.py", originals(bench)))
        runs["LlamaIndex"].append(bench.seconds(*llamaindex, store, 1))
        runs["LlamaIndex, unchanged"].append(bench.seconds(*llamaindex, store, 1))
        runs["LlamaIndex, two workers"].append(bench.seconds(*llamaindex, bench.fresh("docstore"), 2))
    took = {name: median(times) for name, times in runs.items()}
    yield from (Figure(name, seconds, "s") for name, seconds in took.items())
    ours = took["dedup-assets"]
    yield Figure("faster than LlamaIndex", took["LlamaIndex"] / ours, "x", at_least=2)
    yield Figure("faster than LlamaIndex with two workers", took["LlamaIndex, two workers"] / ours, "x")
    yield Figure("time of bare get_text()", ours / took["bare get_text()"], "x", at_most=1.6)
    yield Figure("unchanged, faster", took["LlamaIndex, unchanged"] / took["dedup-assets, unchanged"], "x", at_least=10)
    yield Figure("peak memory", peak, "MB", at_most=1_000)
    yield Figure("share of invoice recognition", 100 * _recognition_seconds(home) / ours, "%", at_most=5)
    resaved = bench.ours(bench.fresh("home"), "run", with_copies(bench, resaved=True))
    yield Figure("dedup-assets, if the copies are re-saved", resaved, "s")


def _recognition_seconds(home: Path) -> float:
    """All of it, as if none of it were shared between the cores."""
    with Ledger(home).read() as connection:
        structures = blobs.load_structures(connection, range(1, 1_000)).values()
    began = time.perf_counter()
    for structure in structures:
        read_invoice(structure)
    return time.perf_counter() - began
