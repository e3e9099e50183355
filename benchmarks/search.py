"""How long the search page takes to answer in a large home of short texts, and how long its index takes to build."""

import time
from collections import Counter
from collections.abc import Iterator
from statistics import median

from benchmarks.bench import Bench, Figure
from benchmarks.inputs import texts
from dedup_assets.actions.search_index import update_index
from dedup_assets.home import Home
from dedup_assets.settings import FeedSettings, Settings
from dedup_assets.stages import pipeline
from dedup_assets.stages.deliveries.stage import list_feeds

WORDS = 30
SMALL_OWNER = 100
"""Its documents are the oldest. Three large owners share the rest."""


def on_sqlite(bench: Bench) -> Iterator[Figure]:
    return measure(bench, 1_000_000)


def on_postgresql(bench: Bench) -> Iterator[Figure]:
    from dedup_assets_tests.postgresql_server import postgresql_server

    with postgresql_server(durable=True) as server:
        yield from measure(bench, 200_000, server.new_database())


def measure(bench: Bench, documents: int, database_url: str | None = None) -> Iterator[Figure]:
    rows = (
        {"id": f"file-{number}.txt", "text": text, "owner": "small" if number < SMALL_OWNER else f"large-{number % 3}"}
        for number, text in enumerate(texts(documents, words=WORDS, near_share=0))
    )
    feed = FeedSettings(name="texts", location=str(bench.manifest("search.jsonl", rows)), kind="manifest")
    with Home(Settings.model_validate({"home": bench.fresh("search"), "database_url": database_url})) as home:
        list_feeds(home, [feed])
        pipeline.process(home)
        began = time.perf_counter()
        update_index(home)
        yield Figure(f"indexing {documents:,} documents", time.perf_counter() - began, "s")
        yield from answers(home)


def answers(home: Home) -> Iterator[Figure]:
    from starlette.testclient import TestClient

    from dedup_assets.review import create_app

    def once(**query: str) -> float:
        began = time.perf_counter()
        client.get("/search", params=query).raise_for_status()
        return (time.perf_counter() - began) * 1_000

    with TestClient(create_app(home, tokens=()), base_url="http://127.0.0.1") as client:
        for name, query in _queries().items():
            for whose, owner in (("", {}), (", small owner", {"owner": "small"})):
                yield Figure(name + whose, median(once(q=query, **owner) for _ in range(3)), "ms", at_most=300)


def _queries() -> dict[str, str]:
    ranked = [word for word, _ in Counter(" ".join(texts(2_000, words=WORDS)).lower().split()).most_common()]
    return {
        "the commonest word": ranked[0],
        "a rare word": ranked[-1],
        "a phrase of the two commonest": f'"{ranked[0]} {ranked[1]}"',
        "a prefix of two letters": f"{ranked[0][:2]}*",
        "a prefix of four letters": f"{next(word for word in ranked if len(word) >= 4)[:4]}*",
        "a file name": "file-77.txt",
        "a word in every name": "file",
        "nothing": "no-such-thing",
    }
