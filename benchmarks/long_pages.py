"""How long the review site's longest pages take: invoices, the queue, a huge group, and a document with much to it.

python -m benchmarks.long_pages HOME [--documents 1000000]     builds the home first if it is not there

A few documents go through the pipeline, and SQL multiplies their rows. Such a home serves only for timing pages.
"""

import argparse
import json
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from sqlalchemy import Connection, Table, select
from starlette.testclient import TestClient

from benchmarks.inputs import texts
from dedup_assets.home import Home
from dedup_assets.review import create_app
from dedup_assets.settings import FeedSettings, Settings
from dedup_assets.stages import pipeline
from dedup_assets.stages.deliveries.stage import list_feeds
from dedup_assets.stages.passages.stage import cut_passages
from dedup_assets.store.schema.documents import documents, relations, reviews
from dedup_assets.store.schema.intake import deliveries
from dedup_assets.store.schema.invoice_list import invoice_list
from dedup_assets.store.schema.similarity import sources
from dedup_assets.store.views import public_document_ids

BOOK, INVOICE, HELD, DRAFT, NEXT_DRAFT = range(1, 6)
"""The row ids of the documents that the pipeline makes."""
FIRST_CLONE = 100
VERSIONS, COPIES, RELATIONS = 5_000, 20_000, 5_000
REPEATS = 5

_DAY = "date('2026-01-01', (n / 3000) || ' days')"
_OWNER = "'owner-' || (n % 3)"


def build(folder: Path, count: int) -> None:
    """Half are invoices, of which 1% are held and 2% in reviews. A tenth are one group, and a tenth groups of two."""
    (draft,) = texts(1, words=3_000, seed=2)
    bill = {"supplier": "Alder Ltd", "number": "A-1", "issued_on": "2026-01-05", "total": "10.00", "currency": "EUR"}
    rows = [
        {"text": "\n\n".join(texts(2_000, words=250, near_share=0, seed=1))},
        {"text": "First bill"} | bill,
        {"text": "Second bill"} | bill | {"supplier": "Birch Ltd", "number": "B-7", "total": "99.00", "issued_on": ""},
        {"text": draft},
        {"text": f"{draft} Signed."},
    ]
    with TemporaryDirectory() as scratch, Home(Settings(home=folder)) as home:
        manifest = Path(scratch, "feed.jsonl")
        lines = (json.dumps(row | {"id": f"seed-{at}", "owner": "owner-0"}) for at, row in enumerate(rows))
        manifest.write_text("\n".join(lines), "utf-8")
        list_feeds(home, [FeedSettings(name="portal", location=str(manifest), kind="manifest")])
        pipeline.process(home)
        cut_passages(home)
        with home.ledger.write() as connection:
            _multiply(connection, count)


def _multiply(connection: Connection, count: int) -> None:
    def insert(table: Table, numbers: range, source: str = "", **values: str) -> None:
        """Adds a row for each number `n`. Columns without a value are those of the `source` row."""
        series = f"SELECT {numbers.start} UNION ALL SELECT n + {numbers.step} FROM s WHERE n < {numbers[-1]}"
        columns = ", ".join(values.get(each.name, f'"{each.name}"' if source else "NULL") for each in table.c)
        joined = f"s CROSS JOIN (SELECT * FROM {table.name} WHERE {source} LIMIT 1)" if source else "s"
        connection.exec_driver_sql(
            f"WITH RECURSIVE s(n) AS ({series}) INSERT INTO {table.name} SELECT {columns} FROM {joined}"
        )

    def deliver(seed: int, numbers: range, **values: str) -> None:
        own = dict.fromkeys(("delivery_id", "item", "source_id", "location"), "printf('file-%08d', n)")
        insert(deliveries, numbers, f"id = {seed}", **own | {"id": "n", "document": "n", "day": _DAY} | values)

    def clone(seed: int, number: int, owner: str = "owner", delivery: Mapping[str, str] = {}, **values: str) -> range:
        nonlocal start
        numbers, start = range(start, start + number), start + number
        deliver(seed, numbers, owner=owner, **delivery)
        insert(documents, numbers, f"id = {seed}", id="n", document_id="'doc_' || n", owner=owner, day=_DAY, **values)
        return numbers

    start = FIRST_CLONE
    chain = {"state": "'superseded'", "principal": "NULL", "successor": f"iif(n = {start}, {BOOK}, n - 1)"}
    clone(DRAFT, VERSIONS, delivery={"item": "item", "revision": "n"}, **chain)
    members = clone(NEXT_DRAFT, count // 10)
    clone(NEXT_DRAFT, count // 10, principal="n - n % 2")
    others = clone(DRAFT, count * 3 // 10, _OWNER, principal="NULL")
    for seed, number, owner in ((INVOICE, count * 99 // 200, _OWNER), (HELD, count // 200, _OWNER)):
        fields = {"supplier": "'supplier ' || (n * 7919 % 20011) || ' ltd'", "number": "'n-' || (n * 104729 % 999983)"}
        fields |= {"document": "n", "owner": owner, "issued_on": _DAY, "total": "n * 7907 % 1000003 / 100.0"}
        insert(invoice_list, numbers := clone(seed, number, owner), f"document = {seed}", **fields)
    pairs = range(others.stop, numbers.start - 3, 100)
    about = {"review_id": "'rev_' || n", "owner": _OWNER, "first": "n", "second": "n + 3", "opened_at": "1.7e9 + n"}
    insert(reviews, pairs, kind="'changed_invoice'", detail="'The totals differ.'", **about)
    deliver(BOOK, range(start, start + COPIES), document=str(BOOK), outcome="'duplicate'")
    insert(relations, members[:RELATIONS], document=str(BOOK), kind="'contains'", other="n", share="1.0")


def measure(folder: Path, clock: Callable[[], float] = time.perf_counter) -> dict[str, float]:
    """Seconds by page, each the median of five warm requests. The audit is being made meanwhile for the last two."""

    def once(address: str) -> float:
        began = clock()
        client.get(address).raise_for_status()
        return clock() - began

    with Home(Settings(home=folder)) as home:
        with home.ledger.read() as connection:
            names, source = public_document_ids(connection, [BOOK, INVOICE, DRAFT]), connection.scalar(select(sources))
        book = f"/documents/{names[BOOK]}"
        addresses = [
            *(f"/invoices?sort={sort}" for sort in ("-arrival", "supplier", "number", "-date", "-total")),
            "/invoices?sort=supplier&page=5000",
            "/invoices?q=no-such-thing",
            "/invoices?q=no-such-thing&sort=total",
            "/invoices?owner=owner-1&state=held&sort=-total&from=2026-03-01",
            "/invoices?state=rejected&sort=number",
            "/reviews",
            "/reviews?kind=changed_invoice",
            "/reviews?kind=incomplete&owner=owner-1",
            "/reviews?kind=paid",
            "/groups",
            "/groups?owner=owner-1",
            "/groups?page=1001",
            f"/groups/{names[DRAFT]}",
            f"/groups/{names[DRAFT]}?page=1000",
            book,
            f"{book}/text?page=20",
            *(f"{book}/all/{part}?page=40" for part in ("versions", "relations", "deliveries", "passages")),
            f"/documents/doc_{FIRST_CLONE + VERSIONS - 1}",
            "/boilerplate",
            f"/boilerplate/{source}",
            "/audit",
            f"/documents/{names[INVOICE]}",
        ]
        # Without its lifespan the site builds no index of words meanwhile.
        client = TestClient(app := create_app(home, tokens=()), base_url="http://127.0.0.1")
        try:
            return {each: median([once(each) for _ in range(1 + REPEATS)][1:]) for each in addresses}
        finally:
            app.state.audits.stop()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path)
    parser.add_argument("--documents", type=int, default=1_000_000)
    parser.add_argument("--cpu", action="store_true", help="give CPU time, for a busy machine")
    arguments = parser.parse_args()
    if not arguments.home.exists():
        build(arguments.home, arguments.documents)
    for address, took in measure(arguments.home, time.process_time if arguments.cpu else time.perf_counter).items():
        print(f"{address:70}{took * 1000:8.0f} ms")
