"""How time grows with the input and with history, and what a long backfill costs."""

import shutil
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.bench import COMMAND, Bench, Figure
from benchmarks.inputs import texts

Rows = Callable[[int, int], Iterator[dict[str, Any]]]
"""So many rows, for a numbered delivery day."""

BILL = """Harbour Water Ltd
4 Quay Road, Bristol

INVOICE

Invoice number: HW-{number}
Invoice date: {day:%d %B %Y}
Customer number: C-{number}

Water and sewerage for the quarter, as metered at your premises. Charges follow the tariff that is in force on the
first day of the quarter. If you find it hard to pay, please call us, and we will agree a plan with you.

Total: GBP {total:.2f}"""


def _day(number: int) -> date:
    return date(2025, 1, 1) + timedelta(number)


def short_texts(count: int, day: int) -> Iterator[dict[str, Any]]:
    for number, text in enumerate(texts(count, words=60, seed=10 + day)):
        yield {"id": f"{day}-{number}", "text": text, "received": str(_day(day))}


def bills(count: int, day: int) -> Iterator[dict[str, Any]]:
    for number in range(day * 100_000, day * 100_000 + count):
        text = BILL.format(number=1_000_000 + number, day=_day(day), total=40 + number % 50)
        yield {"id": str(number), "text": text, "received": str(_day(day))}


def owners(count: int, day: int) -> Iterator[dict[str, Any]]:
    """Five documents each."""
    for number, row in enumerate(short_texts(count, day)):
        yield row | {"owner": f"owner-{number // 5}"}


def _run(bench: Bench, home: Path, rows: Iterator[dict[str, Any]]) -> float:
    return bench.ours(home, "run", "--manifest", bench.manifest("rows.jsonl", rows))


def _growth(bench: Bench, name: str, rows: Rows, large: int, day: int) -> Iterator[Figure]:
    """A first ingest of `large` documents and of a tenth, and then a day of `day` on top of each."""
    ingest, later = {}, {}
    for count in (large // 10, large):
        home = bench.fresh(f"{name}-{count}")
        ingest[count] = _run(bench, home, rows(count, 0))
        later[count] = median(_run(bench, home, rows(day, number)) for number in range(1, bench.repeats + 1))
        yield Figure(f"{name}: first {count:,}", ingest[count], "s")
        yield Figure(f"{name}: a day of {day:,} on {count:,}", later[count], "s")
    yield Figure(f"{name}: time for ten times the input", ingest[large] / ingest[large // 10], "x", at_most=11)
    yield Figure(f"{name}: a day on ten times the history", later[large] / later[large // 10], "x", at_most=1.5)


def million(bench: Bench) -> Iterator[Figure]:
    yield from _growth(bench, "texts", short_texts, 1_000_000, 10_000)
    home = bench.work / "texts-1000000"
    day = bench.manifest("rows.jsonl", short_texts(10_000, 99))
    yield Figure("peak memory of a day", bench.peak_megabytes(home, "run", "--manifest", day), "MB", at_most=2_000)
    size = sum(path.stat().st_size for path in home.rglob("*") if path.is_file())
    yield Figure("size of the home", size / 1e6, "MB")
    yield Figure("--help", median(bench.seconds(COMMAND, "--help") for _ in range(9)), "s", at_most=0.3)
    for arguments in (("explain", "0-999999"), ("stats",)):
        yield Figure(arguments[0], max(bench.ours(home, *arguments) for _ in range(3)), "s", at_most=1)
    shutil.rmtree(home)


def crowds(bench: Bench) -> Iterator[Figure]:
    yield from _growth(bench, "bills", bills, 20_000, 2_000)
    yield from _growth(bench, "owners", owners, 100_000, 10_000)


def backfill(bench: Bench, days: int = 365, sampled: int = 20) -> Iterator[Figure]:
    """Of a run for each day, the first `sampled` are timed; the later ones have more history, so are no faster."""
    rows = [list(short_texts(10, day)) for day in range(days)]
    at_once = _run(bench, bench.fresh("home"), (row for day in rows for row in day))
    home = bench.fresh("home")
    daily = days * median(_run(bench, home, iter(day)) for day in rows[:sampled])
    yield Figure(f"{days} days in one command", at_once, "s")
    yield Figure(f"a run for each day, from {sampled} of them", daily, "s")
    yield Figure("faster", daily / at_once, "x", at_least=3)
