"""Our OCR beside RapidOCR with its stock settings: CPU time a page, and pages on which the fields were found.

    python benchmarks/ocr.py FOLDER [--limit N]

FOLDER holds scans and a `truth.csv` with the columns `file`, `number`, `issued_on`, `total_minor` and `currency`.
A PDF counts as a scan if its first page has no text; that page is read. Both sides are warmed up first, take the
pages in turn, and pay for decoding the picture.
"""

import argparse
import csv
import re
import time
from collections import Counter
from collections.abc import Callable
from datetime import date
from pathlib import Path

import pymupdf
from iso4217 import Currency
from rapidocr import RapidOCR

from dedup_assets.formats.base import ReadOptions
from dedup_assets.formats.image import reader as image
from dedup_assets.formats.pdf import scans

PICTURES = {".jpg", ".jpeg", ".png", ".tif", ".tiff", ".webp", ".bmp"}
FIELDS = ("number", "date", "total")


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


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--limit", type=int, help="read only this many scans, spread evenly over the folder")
    arguments = parser.parse_args()
    with (arguments.folder / "truth.csv").open(encoding="utf-8", newline="") as file:
        rows = [row for row in csv.DictReader(file) if is_scan(arguments.folder / row["file"])]
    if not rows:
        parser.error("truth.csv names no scans")
    count = min(arguments.limit or len(rows), len(rows))
    rows = [rows[index * len(rows) // count] for index in range(count)]

    readers = {"stock RapidOCR": stock_reader(), "dedup-assets": read_ours}
    seconds = dict.fromkeys(readers, 0.0)
    found: dict[str, Counter[str]] = {name: Counter() for name in readers}
    for read in readers.values():
        read(arguments.folder / rows[0]["file"])
    for row in rows:
        for name, read in readers.items():
            start = time.process_time()
            text = read(arguments.folder / row["file"])
            seconds[name] += time.process_time() - start
            fields = fields_found(text, row)
            found[name].update(field for field, is_found in {**fields, "all": all(fields.values())}.items() if is_found)

    columns = (*FIELDS, "all")
    print(f"{f'{count} scans':<16}{'CPU s a page':>14}{'of stock':>10}" + "".join(f"{each:>8}" for each in columns))
    for name in readers:
        times = f"{seconds[name] / count:>14.2f}{seconds[name] / seconds['stock RapidOCR']:>10.0%}"
        print(f"{name:<16}{times}" + "".join(f"{found[name][each]:>8}" for each in columns))


if __name__ == "__main__":
    main()
