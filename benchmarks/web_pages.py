"""Web pages to bodies, beside trafilatura: Debian's manuals, and the articles in the folder that ARTICLES names."""

import json
import os
import re
import time
from collections import Counter
from collections.abc import Iterator, Mapping
from pathlib import Path
from statistics import harmonic_mean, mean

from selectolax.lexbor import LexborHTMLParser

from benchmarks.bench import PEERS, Bench, Figure
from dedup_assets import formats
from dedup_assets.formats.base import ReadOptions
from dedup_assets.text.boilerplate import body
from dedup_assets.text.normalise import normalise

MANUALS = ("python3.11-doc", "postgresql-doc-15")
EVERY = 5
"""Of the manuals' pages, each fifth is taken."""


def measure(bench: Bench) -> Iterator[Figure]:
    folder = _manuals(bench)
    ours, theirs, ratio = _extract(bench, folder)
    mains = {name: _shingles(_main_text(folder / f"{name}.html"), 1) for name in ours}
    yield Figure("manuals: CPU time, of trafilatura's", ratio, "x", at_most=0.5)
    for tool, bodies, target in (("dedup-assets", ours, 99), ("trafilatura", theirs, None)):
        kept = sum((words & _shingles(bodies[name], 1)).total() for name, words in mains.items())
        yield Figure(f"manuals: kept by {tool}", 100 * kept / sum(map(Counter.total, mains.values())), "%", target)
    if articles := os.environ.get("ARTICLES"):
        truth = json.loads(Path(articles, "ground-truth.json").read_bytes())
        ours, theirs, ratio = _extract(bench, Path(articles).resolve())
        yield Figure("articles: CPU time, of trafilatura's", ratio, "x", at_most=0.5)
        yield Figure("articles: F1 of dedup-assets", 100 * _f1(ours, truth), "%", at_least=97)
        yield Figure("articles: F1 of trafilatura", 100 * _f1(theirs, truth), "%")


def _manuals(bench: Bench) -> Path:
    folder = bench.work / "manuals"
    if not folder.exists():
        pages = bench.debian_files(MANUALS, "*.html")
        folder.mkdir()
        for number, path in enumerate(pages[::EVERY]):
            path.rename(folder / f"{number}.html")
    return folder


def _extract(bench: Bench, folder: Path) -> tuple[dict[str, str], dict[str, str], float]:
    """Returns our bodies, trafilatura's, and our CPU time as a share of its. Both go from bytes to a body."""
    pages = {path.stem: path.read_bytes() for path in sorted(folder.glob("*.html"))}
    formats.read(next(iter(pages.values())), ReadOptions())
    began = time.process_time()
    ours = {name: body(normalise(formats.read(data, ReadOptions())), {}) for name, data in pages.items()}
    seconds = time.process_time() - began
    bench.seconds(bench.peers_python, PEERS / "with_trafilatura.py", folder, output := bench.work / "trafilatura.json")
    peer = json.loads(output.read_text())
    return ours, peer["bodies"], seconds / peer["seconds"]


def _main_text(path: Path) -> str:
    """What Python's theme calls the main part, or a page of PostgreSQL's without its navigation."""
    page = LexborHTMLParser(path.read_bytes())
    for node in page.css("script, style, .navheader, .navfooter"):
        node.decompose()
    for node in page.css("p, div, li, dt, dd, td, th, pre, br, h1, h2, h3, h4"):
        node.insert_before(" ")
        node.insert_after(" ")
    return (page.css_first("[role=main]") or page.body).text()


def _shingles(text: str, size: int) -> Counter[tuple[str, ...]]:
    words = re.findall(r"\w+", text)
    return Counter(zip(*(words[start:] for start in range(size)), strict=False))


def _f1(bodies: Mapping[str, str], truth: Mapping[str, Mapping[str, str]]) -> float:
    """Of word 4-grams, from the mean precision and the mean recall of the pages."""
    pairs = [(_shingles(text, 4), _shingles(truth[name]["articleBody"], 4)) for name, text in bodies.items()]
    shares = ([(pair[0] & pair[1]).total() / pair[side].total() for pair in pairs if pair[side]] for side in (0, 1))
    return harmonic_mean(list(map(mean, shares)))
