"""100,000 rows of paid history in SAP's columns, with planted double payments, and a vendor master of 50,000."""

import csv
import json
import random
import resource
from collections.abc import Iterator
from datetime import date, timedelta
from pathlib import Path

from benchmarks.bench import Bench, Figure

ROWS, VENDORS, ACTIVE_VENDORS, PLANTED = 100_000, 50_000, 2_000, 500
HEADER = ("Vendor", "Document Number", "Document Type", "Reference", "Document Date", "Amount in doc. curr.", "Curr.")
TRADES = ("Timber Ltd", "Freight GmbH", "Cleaning Ltd", "Print BV", "Engineering plc", "Foods SA")


def write_master(path: Path, count: int = VENDORS) -> None:
    chance = random.Random(1)
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(("vendor_id", "name", "tax_id", "accounts"))
        for vendor in range(count):
            word = "".join(chance.choice("bcdfghklmnprstvw") + chance.choice("aeiou") for _ in range(4))
            name = f"{word.title()} {chance.choice(TRADES)}"
            writer.writerow((100_000 + vendor, name, f"GB{500_000_000 + vendor}", 20_000_000 + vendor))


def write_history(path: Path, count: int = ROWS) -> set[str]:
    """Writes three years of invoices, a fifth of them of one amount each month. Returns the planted rows' numbers."""
    chance, invoices = random.Random(2), []
    serials = [chance.randrange(1, 90_000) for _ in range(ACTIVE_VENDORS)]
    while len(invoices) < count - PLANTED:
        vendor = int(ACTIVE_VENDORS * chance.random() ** 3)
        day, cents = date(2024, 1, 1) + timedelta(chance.randrange(730)), chance.randrange(1_000, 2_000_000)
        for month in range(12 if chance.random() < 0.02 else 1):
            serials[vendor] += chance.randrange(1, 9)
            invoices.append((vendor, f"INV-{serials[vendor]}", day + timedelta(30 * month), cents))
    del invoices[count - PLANTED :]
    for vendor, number, day, cents in chance.sample(invoices, PLANTED):
        keyed = chance.choice((number, number[4:], f"{number}A", number.replace("-", " ")))
        invoices.append((vendor, keyed, day + timedelta(chance.choice((0, 0, 9))), cents))
    with path.open("w", newline="") as file:
        writer = csv.writer(file, delimiter=";")
        writer.writerow(HEADER)
        for document, (vendor, number, day, cents) in enumerate(invoices):
            amount = f"{cents // 100},{cents % 100:02}-"
            writer.writerow((100_000 + vendor, document, "KR", number, f"{day:%d.%m.%Y}", amount, "EUR"))
    return set(map(str, range(count - PLANTED, count)))


def measure(bench: Bench) -> Iterator[Figure]:
    folder = bench.fresh("audit")
    folder.mkdir()
    write_master(folder / "vendors.csv")
    planted = write_history(folder / "paid.csv")
    (folder / "dedup.toml").write_text('[invoices]\nvendor_master = "vendors.csv"\n')

    def processor_seconds(*arguments: object) -> float:
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        bench.ours(folder / "home", "--config", folder / "dedup.toml", *arguments)
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    yield Figure("load, CPU", processor_seconds("run", "--manifest", folder / "paid.csv", "--baseline"), "s")
    yield Figure("a run with nothing to do, CPU", processor_seconds("run"), "s", at_most=1)
    yield Figure("audit, CPU", processor_seconds("audit", "--output", folder / "audit.json"), "s", at_most=60)
    sets = json.loads((folder / "audit.json").read_text())["sets"]
    listed = [{each["document_id"].partition("-")[0] for each in found["invoices"]} for found in sets]
    yield Figure("planted double payments found", len(planted & set().union(*listed)), "", at_least=PLANTED)
    yield Figure("other sets", sum(planted.isdisjoint(each) for each in listed), "")
