"""How long each page of the review site takes to answer, and the diff of two 200-page documents.

python -m benchmarks.review_pages HOME [--documents 100000] [--copied] [--no-search]

It builds the home first if it is not there. DEDUP_ASSETS_DATABASE_URL puts its ledger in PostgreSQL.
"""

import argparse
import json
import time
from collections.abc import Callable
from datetime import date, timedelta
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from sqlalchemy import func, select

from benchmarks import large_home
from benchmarks.inputs import texts
from dedup_assets.actions.search_index import update_index
from dedup_assets.home import Home
from dedup_assets.reports.queries import browsing, queue
from dedup_assets.settings import FeedSettings, Settings
from dedup_assets.stages import pipeline
from dedup_assets.stages.deliveries.stage import list_feeds
from dedup_assets.store import views
from dedup_assets.store.schema.intake import deliveries

WORDS_IN_200_PAGES = 100_000
FEEDS = ("portal", "mail", "scanner", "archive")
FIRST_DAY, DAYS = date(2026, 1, 1), 30
REPEATS = 5
SEED_DOCUMENTS = 2_000


def build(folder: Path, documents: int = 100_000) -> None:
    """Three owners and four feeds over 30 days, with copies, near-duplicates, reviews and held invoices."""
    with TemporaryDirectory() as scratch:
        rows: dict[str, list[dict[str, str]]] = {feed: [] for feed in FEEDS}
        for number, text in enumerate(texts(documents, words=80)):
            row = {"id": f"file-{number}.txt", "text": text, "owner": f"owner-{number // 5_000 % 3}"}
            row["received"] = str(FIRST_DAY + timedelta(number * DAYS // documents))
            if number % 100 < 3:
                row |= {"supplier": f"Supplier {number // 1_000} Ltd", "total": f"{number}.50", "currency": "EUR"}
                row |= {"number": f"N-{number // 2}"} | ({"issued_on": row["received"]} if number % 100 < 2 else {})
            rows[FEEDS[number % 4]].append(row)
            if number % 5 == 0:
                rows[FEEDS[(number + 1) % 4]].append(row)
        _load(folder, Path(scratch), rows)


def build_by_copying(folder: Path, documents: int) -> None:
    build(folder, SEED_DOCUMENTS)
    with Home(Settings(home=folder)) as home:
        large_home.multiply(home, documents // SEED_DOCUMENTS, FIRST_DAY)


def measure(home_folder: Path, clock: Callable[[], float] = time.perf_counter, search: bool = True) -> dict[str, float]:
    """Seconds by page, each the median of five warm requests. Searching builds the index first."""
    with Home(Settings(home=Path(home_folder))) as home:
        addresses = _addresses(home) | _lists(home)
        if search:
            update_index(home)
        seconds = _time(home, {name: each for name, each in addresses.items() if search or "search" not in name}, clock)
    with TemporaryDirectory() as scratch:
        pairs = _long_pairs()
        sides = [
            {"id": f"{name} {side}", "text": text} for name, pair in pairs.items() for side, text in enumerate(pair)
        ]
        _load(Path(scratch, "home"), Path(scratch), {"long": sides}, database_url=None)
        with Home(Settings(home=Path(scratch, "home"), database_url=None)) as home:
            with home.ledger.read() as connection:
                ids = {row.source_id: row.document_id for row in views.delivery_rows(connection, range(len(sides) + 1))}
            addresses = {name: f"/compare/{ids[f'{name} 0']}/{ids[f'{name} 1']}" for name in pairs}
            return seconds | _time(home, addresses, clock)


def _load(folder: Path, scratch: Path, rows: dict[str, list[dict[str, str]]], **settings: None) -> None:
    feeds = []
    for name, listed in rows.items():
        manifest = scratch / f"{name}.jsonl"
        manifest.write_text("".join(f"{json.dumps(row)}\n" for row in listed), "utf-8")
        feeds.append(FeedSettings(name=name, location=str(manifest), kind="manifest"))
    with Home(Settings(home=folder, **settings)) as home:
        list_feeds(home, feeds)
        pipeline.process(home)


def _long_pairs() -> dict[str, tuple[str, str]]:
    def long_text(seed: int) -> str:
        return "\n\n".join(texts(200, words=WORDS_IN_200_PAGES // 200, near_share=0, seed=seed))

    def edited(text: str) -> str:
        return " ".join(str(at) if at % 400 == 7 else word for at, word in enumerate(text.split(" ")))

    repetitive = "Item 1 of 1 at 0.00 each, as before.\n\n" * (WORDS_IN_200_PAGES // 9)
    return {
        "diff of 200 pages, edited": (long_text(1), edited(long_text(1))),
        "diff of 200 pages, wholly different": (long_text(2), long_text(3)),
        "diff of 200 pages, repetitive": (repetitive, edited(repetitive)),
    }


def _addresses(home: Home) -> dict[str, str]:
    with home.ledger.read() as connection:
        principals = browsing.principals(connection, None, 0, 1)
        waiting = queue.page(connection, None, 0, 1)
        (row,) = views.delivery_rows(connection, principals or [1])
    addresses = {
        "overview": "/",
        "overview of one owner": f"/?owner={row.owner}",
        "overview of a year": "/?days=365",
        "overview of one feed": f"/?days=365&feed={row.feed}",
        "failed check": "/checks/unique_bytes",
        "invoices": "/invoices",
        "invoices of a rare owner, by total": f"/invoices?owner={large_home.RARE_OWNER}&sort=-total",
        "invoices that are not there": "/invoices?q=no-such-thing&sort=supplier",
        "groups of a rare owner": f"/groups?owner={large_home.RARE_OWNER}",
        "queue of one kind": "/reviews?kind=incomplete",
        "document's text": f"/documents/{row.document_id}/text",
        "queue": "/reviews",
        "queue of one owner": f"/reviews?owner={row.owner}",
        "groups": "/groups",
        "groups of one owner": f"/groups?owner={row.owner}",
        "document": f"/documents/{row.document_id}",
        "day": f"/days/{row.day}",
        "boilerplate": "/boilerplate",
        "decisions": "/decisions",
        "search by file name": f"/search?q={row.source_id}",
        "search by id": f"/search?q={row.document_id}",
        "search by supplier": "/search?q=Supplier 7 Ltd",
        "search that finds nothing": "/search?q=no-such-thing",
    }
    addresses |= {"group": f"/groups/{row.document_id}"} if principals else {}
    return addresses | ({"side by side": "/reviews/at/0"} if waiting else {})


def _lists(home: Home) -> dict[str, str]:
    """Both lists under each filter, common and rare, and in each order, from the start and from the middle."""
    with home.ledger.read() as connection:
        (middle,) = views.delivery_rows(connection, [connection.scalar(select(func.max(deliveries.c.id))) // 2])
    filters = (
        *("", f"owner={middle.owner}", f"owner={large_home.RARE_OWNER}", "feed=mail", f"feed={large_home.RARE_FEED}"),
        *(f"day={middle.day}", f"from={middle.day}", "type=pdf", f"type={large_home.RARE_TYPE}", "type=invoice"),
        *("outcome=new", "outcome=failed", f"flag={large_home.RARE_FLAG}", "hold=any", "hold=incomplete"),
        f"owner={middle.owner}&feed=portal&type=pdf&flag=ocr",
    )
    orders = "sort=-arrival", f"sort=arrival&after={middle.delivery_id}", f"sort=-day&before={middle.delivery_id}"
    orders += "sort=day", "sort=name", f"sort=-size&after={middle.delivery_id}"
    queries = [f"{chosen}&{order}".lstrip("&") for chosen in filters for order in orders]
    addresses = [f"/{('documents', 'deliveries')[number % 7 % 2]}?{each}" for number, each in enumerate(queries)]
    return {each.replace(middle.delivery_id, "MIDDLE"): each for each in addresses}


def _time(home: Home, addresses: dict[str, str], clock: Callable[[], float]) -> dict[str, float]:
    from starlette.testclient import TestClient

    from dedup_assets.review import create_app

    def once(address: str) -> float:
        began = clock()
        client.get(address).raise_for_status()
        return clock() - began

    with TestClient(create_app(home, tokens=()), base_url="http://127.0.0.1") as client:
        return {name: median([once(each) for _ in range(1 + REPEATS)][1:]) for name, each in addresses.items()}


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("home", type=Path)
    parser.add_argument("--documents", type=int, default=100_000)
    parser.add_argument("--copied", action="store_true", help="fill the ledger by SQL, in seconds")
    parser.add_argument("--no-search", action="store_true", help="build no full-text index, and time no search")
    arguments = parser.parse_args()
    if not arguments.home.exists():
        (build_by_copying if arguments.copied else build)(arguments.home, arguments.documents)
    for name, took in measure(arguments.home, search=not arguments.no_search).items():
        print(f"{name:90}{took * 1000:8.0f} ms")
