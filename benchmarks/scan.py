"""The whole command on one generated scan of 20 pages: one worker against two, and CPU time beside stock RapidOCR."""

import os
import time
from collections.abc import Iterator
from pathlib import Path
from statistics import median

import pymupdf

from benchmarks import inputs
from benchmarks.bench import Bench, Figure

PAGES = 20
WORDS = 450
"""On a page, as in a letter or a contract."""
DPI = 200
STOCK_PAGES = 4
"""The pages are alike, and stock RapidOCR is slow, so it reads only these."""


def make_scan(path: Path, pages: int) -> Path:
    words = " ".join(inputs.texts(2 * pages, WORDS, near_share=0)).split()
    scan = pymupdf.open()
    for start in range(0, pages * WORDS, WORDS):
        typed = pymupdf.open().new_page()
        typed.insert_textbox((72, 72, 523, 770), " ".join(words[start : start + WORDS]), fontsize=11, lineheight=1.4)
        picture = typed.get_pixmap(dpi=DPI, colorspace=pymupdf.csGRAY).tobytes("jpeg", jpg_quality=75)
        scan.new_page().insert_image(typed.rect, stream=picture)
    scan.save(path)
    return path


def measure(bench: Bench) -> Iterator[Figure]:
    scan, note = make_scan(bench.work / "scan.pdf", PAGES), bench.work / "note.txt"
    note.write_text(next(inputs.texts(1)))
    _run(bench, note, 1)  # The first run after an installation compiles.
    runs = [(_run(bench, scan, 1), _run(bench, scan, 2), _run(bench, note, 2)) for _ in range(bench.repeats)]
    one, two, fixed = (median(wall for wall, _ in each) for each in zip(*runs, strict=True))
    cpu, stock = median(run[1][1] for run in runs), _stock_seconds_a_page(scan) * PAGES
    yield Figure("one worker", one, "s")
    yield Figure("two workers", two, "s")
    yield Figure("the same command on a short text", fixed, "s")
    yield Figure("two workers, faster", one / two, "x", at_least=1.8)
    yield Figure("the same, without the short text's time", (one - fixed) / (two - fixed), "x")
    yield Figure("CPU time with two workers", cpu, "s")
    yield Figure("CPU time of stock RapidOCR", stock, "s")
    yield Figure("share of stock RapidOCR's CPU time", 100 * cpu / stock, "%", at_most=25)


def _run(bench: Bench, path: Path, workers: int) -> tuple[float, float]:
    """Wall time, and the CPU time of all its processes."""
    before = os.times()
    wall = bench.ours(bench.fresh("home"), "run", path, environment={"DEDUP_ASSETS_WORKERS": str(workers)})
    after = os.times()
    return wall, after.children_user + after.children_system - before.children_user - before.children_system


def _stock_seconds_a_page(scan: Path) -> float:
    """It is given the scan's own pictures, and does not pay for loading its models."""
    from rapidocr import RapidOCR  # slow to import

    engine, document = RapidOCR(params={"Global.log_level": "critical"}), pymupdf.open(scan)
    pictures = [document.extract_image(page.get_images()[0][0])["image"] for page in document.pages(0, STOCK_PAGES)]
    began = time.process_time()
    for picture in pictures:
        engine(picture)
    return (time.process_time() - began) / len(pictures)
