"""How time grows with the input and with history, and what a long backfill costs."""

import shutil
from collections import defaultdict
from collections.abc import Callable, Iterator
from datetime import date, timedelta
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.bench import COMMAND, Bench, Figure
from benchmarks.inputs import texts
from dedup_assets_tests.postgresql_server import execute, postgresql_server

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


def _run(bench: Bench, home: Path, rows: Iterator[dict[str, Any]], environment: dict[str, str] | None = None) -> float:
    return bench.ours(home, "run", "--manifest", bench.manifest("rows.jsonl", rows), environment=environment)


def _growth(
    bench: Bench,
    name: str,
    rows: Rows,
    large: int,
    day: int,
    environment: Callable[[Path], dict[str, str]] = lambda home: {},
) -> Iterator[Figure]:
    """A first ingest of `large` documents and of a tenth, and then a day of `day` on top of each."""
    ingest, later = {}, {}
    for count in (large // 10, large):
        home = bench.fresh(f"{name}-{count}")
        ingest[count] = _run(bench, home, rows(count, 0), environment(home))
        days = range(1, bench.repeats + 1)
        later[count] = median(_run(bench, home, rows(day, number), environment(home)) for number in days)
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
    yield from _answers(bench, home)
    shutil.rmtree(home)


def million_on_postgresql(bench: Bench) -> Iterator[Figure]:
    """The server shares the cores."""
    with postgresql_server(durable=True) as server:
        urls: dict[Path, str] = defaultdict(server.new_database)

        def on_server(home: Path) -> dict[str, str]:
            return {"DEDUP_ASSETS_DATABASE_URL": urls[home]}

        yield from _growth(bench, "postgresql", short_texts, 1_000_000, 10_000, on_server)
        home = bench.work / "postgresql-1000000"
        ((size,),) = execute(urls[home], "SELECT pg_database_size(current_database())")
        yield Figure("size of the database", size / 1e6, "MB")
        yield from _answers(bench, home, on_server(home))


def _answers(bench: Bench, home: Path, environment: dict[str, str] | None = None) -> Iterator[Figure]:
    for arguments in (("explain", "0-999999"), ("stats",)):
        slowest = max(bench.ours(home, *arguments, environment=environment) for _ in range(3))
        yield Figure(arguments[0], slowest, "s", at_most=1)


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
