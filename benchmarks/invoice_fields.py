"""How many invoices have all five fields right: `python benchmarks/invoice_fields.py FOLDER`.

FOLDER holds the files and a `truth.csv` with the columns file, supplier, number, issued_on, total_minor and currency,
and optionally `kind`, a name for the sort of file. A PDF with embedded XML is also read without it.
"""

import argparse
import csv
import hashlib
from collections import Counter, defaultdict
from pathlib import Path

import msgspec

from dedup_assets import formats
from dedup_assets.formats.base import ReadOptions
from dedup_assets.invoices import Invoice, read_invoice
from dedup_assets.invoices.spelling import compact
from dedup_assets.records import Structure

FIELDS = ("supplier", "number", "issued_on", "total_minor", "currency")
COLUMNS = ("files", "all right", "and sure", "unknown", "wrong, unsure", "wrong, sure")


def structure_of(path: Path, cache: Path | None) -> Structure:
    data = path.read_bytes()
    stored = cache / hashlib.sha256(data).hexdigest() if cache else None
    if stored and stored.exists():
        return msgspec.msgpack.decode(stored.read_bytes(), type=Structure)
    structure = formats.read(data, ReadOptions())
    if stored:
        stored.parent.mkdir(parents=True, exist_ok=True)
        stored.write_bytes(msgspec.msgpack.encode(structure))
    return structure


def is_right(field: str, value: object, truth: str) -> bool:
    """Labels shorten suppliers' names, so one name may be part of the other if it is at least half of it."""
    if field == "supplier":
        short, long = sorted((compact(str(value)), compact(truth)), key=len)
        return short in long and 2 * len(short) >= len(long)
    return compact(str(value)) == compact(truth) if field == "number" else str(value) == truth


def faults(invoice: Invoice, row: dict[str, str]) -> dict[str, str]:
    found = {}
    for field in FIELDS:
        value = getattr(invoice, field)
        if value is None:
            found[field] = "unknown"
        elif not is_right(field, value, row[field]):
            found[field] = "wrong, sure" if invoice.sure(field) else "wrong, unsure"
    return found


def measure(folder: Path, cache: Path | None, verbose: bool) -> dict[str, Counter[str]]:
    with (folder / "truth.csv").open(encoding="utf-8-sig", newline="") as file:
        rows = [row for row in csv.DictReader(file) if row["number"]]
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for row in rows:
        structure, kind = structure_of(folder / row["file"], cache), row.get("kind", "all")
        readings = {kind: structure}
        if structure.embedded_xml and structure.page_sizes:
            readings[f"{kind}, page alone"] = msgspec.structs.replace(structure, embedded_xml=[])
        for name, each in readings.items():
            invoice = read_invoice(each) or Invoice()
            found = faults(invoice, row)
            counts[name].update(["files", *found.values()])
            counts[name].update({"all right": not found, "and sure": not found and invoice.complete})
            for field, fault in found.items() if verbose else ():
                print(f"{row['file']} ({name}): {field} {fault}: {getattr(invoice, field)!s}, not {row[field]}")
    return counts


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--cache", type=Path, help="keep what was extracted here, as OCR is slow")
    parser.add_argument("--verbose", action="store_true", help="list each field that is wrong or unknown")
    arguments = parser.parse_args()
    counts = measure(arguments.folder, arguments.cache, arguments.verbose)
    print("The first three columns count files, the others fields.")
    print(" " * 34 + "".join(f"{column:>15}" for column in COLUMNS))
    for name, count in sorted(counts.items()):
        print(f"{name:34}" + "".join(f"{count[column]:>15}" for column in COLUMNS))


if __name__ == "__main__":
    main()
