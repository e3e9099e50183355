"""Our OCR beside RapidOCR with its stock settings: CPU time a page, and how much of it was read right.

    python benchmarks/ocr.py FOLDER [--limit N]     # pages on which the fields were found
    python benchmarks/ocr.py [--limit N]            # wrong characters on full pages of prose, which it makes

FOLDER holds scans and a `truth.csv` with the columns `file`, `number`, `issued_on`, `total_minor` and `currency`.
A PDF counts as a scan if its first page has no text; that page is read. Both sides are warmed up first, take the
pages in turn, and pay for decoding the picture.
"""

import argparse
import csv
import random
import re
import tempfile
import time
from collections import Counter
from collections.abc import Callable
from datetime import date
from pathlib import Path

import numpy as np
import pymupdf
from iso4217 import Currency
from PIL import Image
from rapidfuzz.distance import Levenshtein
from rapidocr import RapidOCR

from dedup_assets.formats.base import ReadOptions
from dedup_assets.formats.image import reader as image
from dedup_assets.formats.pdf import scans

Readers = dict[str, Callable[[Path], str]]

STOCK = "stock RapidOCR"
PICTURES = {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".bmp"}
FIELDS = ("number", "date", "total")
WORDS = """the supplier shall deliver all goods listed in Schedule 11 within thirty days, and will bill 1,100.00 for
each full lot. Either party may end this agreement if a payment is still missing after notice (clause 4.2) was given by
letter; Gebühr größer Änderung détaillée reçu à Noël información año emissão należność smørbrød""".split()
PAGES = {  # font, size in points, angle in degrees, noise in grey levels
    "dense": ("serif", 10, 0, 0),
    "skewed, noisy": ("sans-serif", 11, 2, 10),
    "sideways": ("serif", 12, 90, 0),
    "small print": ("sans-serif", 7, 0, 0),
}


def is_scan(path: Path) -> bool:
    if path.suffix.lower() == ".pdf":
        return not pymupdf.open(path)[0].get_text().strip()
    return path.suffix.lower() in PICTURES


def read_ours(path: Path) -> str:
    if path.suffix.lower() == ".pdf":
        blocks = scans.ocr_page(pymupdf.open(path), 0, ReadOptions())
    else:
        blocks = image.read(path.read_bytes(), ReadOptions()).blocks
    return "\n".join(block.text for block in blocks)


def stock_reader() -> Callable[[Path], str]:
    engine = RapidOCR(params={"Global.log_level": "critical"})

    def read(path: Path) -> str:
        is_pdf = path.suffix.lower() == ".pdf"
        data = pymupdf.open(path)[0].get_pixmap(dpi=scans.DPI).tobytes("ppm") if is_pdf else path.read_bytes()
        return "\n".join(engine(data).txts or ())

    return read


def fields_found(text: str, truth: dict[str, str]) -> dict[str, bool]:
    """Spaces are ignored, so that neither side loses a field by gluing it to its neighbour."""
    squeezed = re.sub(r"[ \t]", "", text).upper()
    return {
        "number": truth["number"].replace(" ", "").upper() in squeezed,
        "date": bool(re.search(date_pattern(date.fromisoformat(truth["issued_on"])), squeezed)),
        "total": bool(re.search(total_pattern(int(truth["total_minor"]), truth["currency"]), squeezed)),
    }


def date_pattern(when: date) -> str:
    day, year = f"0?{when.day}(?:ST|ND|RD|TH)?", f"(?:{when.year // 100})?{when:%y}"
    month = f"(?:0?{when.month}|{when:%b}[A-Z]*)".upper()
    return "|".join("[-./,]?".join(order) for order in ((day, month, year), (month, day, year), (year, month, day)))


def total_pattern(minor: int, currency: str) -> str:
    decimals = (Currency(currency).exponent or 0) if currency else 2
    whole, fraction = divmod(abs(minor), 10**decimals)
    digits = "[.,']?".join(str(whole))
    if not decimals:
        return rf"{digits}(?!\d)"
    return rf"{digits}[.,]{fraction:0{decimals}}" + ("" if fraction else rf"|(?<![\d.,]){digits}(?![\d.,])")


def make_page(path: Path, font: str, size: int, angle: int, noise: int) -> list[str]:
    """Saves a full A4 page of seeded words at 200 dpi, and returns its lines."""
    chance, page = random.Random(size), pymupdf.open().new_page()
    text = " ".join(chance.choices(WORDS, k=80_000 // size**2))
    page.insert_htmlbox(pymupdf.Rect(56, 56, 539, 786), text, css=f"* {{font: {size}px/1.25 {font}}}")
    picture = page.get_pixmap(dpi=200, colorspace=pymupdf.csGRAY).pil_image()
    levels = np.asarray(picture.rotate(angle, Image.Resampling.BICUBIC, expand=True, fillcolor=255))
    levels = levels + np.random.default_rng(size).normal(0, noise, levels.shape)
    Image.fromarray(levels.clip(0, 255).astype(np.uint8)).save(path, quality=75)
    return page.get_text(flags=0).splitlines()


def error_rate(text: str, lines: list[str]) -> float:
    """Each true line is compared with the nearest that was read, so that their order does not count."""
    found = text.split("\n")
    return sum(min(Levenshtein.distance(line, each) for each in found) for line in lines) / sum(map(len, lines))


def timed(read: Callable[[Path], str], path: Path) -> tuple[str, float]:
    start = time.process_time()
    return read(path), time.process_time() - start


def compare_on_prose(readers: Readers, limit: int | None) -> None:
    print(f"{'page':<16}{'':<16}{'CPU s':>8}{'of stock':>10}{'wrong characters':>18}")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "page.jpg")
        Image.new("L", (64, 64), "white").save(path)
        for read in readers.values():
            read(path)
        for kind, look in list(PAGES.items())[:limit]:
            lines = make_page(path, *look)
            results = {name: timed(read, path) for name, read in readers.items()}
            for name, (text, seconds) in results.items():
                times = f"{seconds:>8.2f}{seconds / results[STOCK][1]:>10.0%}"
                print(f"{kind:<16}{name:<16}{times}{error_rate(text, lines):>18.2%}")


def compare_on_invoices(readers: Readers, folder: Path, limit: int | None) -> None:
    with (folder / "truth.csv").open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if is_scan(folder / row["file"])]
    if not rows:
        raise SystemExit("truth.csv names no scans")
    count = min(limit or len(rows), len(rows))
    rows = [rows[index * len(rows) // count] for index in range(count)]

    seconds = dict.fromkeys(readers, 0.0)
    found: dict[str, Counter[str]] = {name: Counter() for name in readers}
    for read in readers.values():
        read(folder / rows[0]["file"])
    for row in rows:
        for name, read in readers.items():
            text, taken = timed(read, folder / row["file"])
            seconds[name] += taken
            fields = fields_found(text, row)
            found[name].update(field for field, is_found in {**fields, "all": all(fields.values())}.items() if is_found)

    columns = (*FIELDS, "all")
    print(f"{f'{count} scans':<16}{'CPU s a page':>14}{'of stock':>10}" + "".join(f"{each:>8}" for each in columns))
    for name in readers:
        times = f"{seconds[name] / count:>14.2f}{seconds[name] / seconds[STOCK]:>10.0%}"
        print(f"{name:<16}{times}" + "".join(f"{found[name][each]:>8}" for each in columns))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, nargs="?")
    parser.add_argument("--limit", type=int, help="read only this many pages, spread evenly over a folder")
    arguments = parser.parse_args()
    readers = {STOCK: stock_reader(), "dedup-assets": read_ours}
    if arguments.folder:
        compare_on_invoices(readers, arguments.folder, arguments.limit)
    else:
        compare_on_prose(readers, arguments.limit)


if __name__ == "__main__":
    main()
