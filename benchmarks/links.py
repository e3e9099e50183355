"""A manifest of 1,000 links on a loopback server that takes 50 ms to answer."""

import time
from collections.abc import Iterator

import httpx

from benchmarks.bench import Bench, Figure
from benchmarks.inputs import texts
from dedup_assets.home import Home
from dedup_assets.records import Scope
from dedup_assets.settings import FeedSettings, Settings
from dedup_assets.stages.deliveries.stage import list_feeds
from dedup_assets.stages.fetched_files.stage import fetch_files
from dedup_assets_tests.feeds.web_server import Reply, web_server


def measure(bench: Bench) -> Iterator[Figure]:
    with web_server() as server:
        links = [
            server.serve(f"/{number}", Reply(text.encode(), delay=0.05)) for number, text in enumerate(texts(1_000))
        ]
        manifest = bench.manifest("links.jsonl", ({"url": link} for link in links))

        began = time.perf_counter()
        with httpx.Client() as client:
            for link in links:
                client.get(link).raise_for_status()
        one_at_a_time = time.perf_counter() - began

        with Home(Settings(home=bench.fresh("home"))) as home:
            began = time.perf_counter()
            list_feeds(home, [FeedSettings(name="links", location=str(manifest), kind="manifest")])
            fetch_files(home, Scope())
            fetching = time.perf_counter() - began

        home_folder = bench.fresh("home")
        whole = bench.ours(home_folder, "run", "--manifest", manifest)
        server.requests.clear()
        bench.ours(home_folder, "run", "--manifest", manifest)
        bodies = sum(request.status == 200 for request in server.requests)
    yield Figure("one at a time", one_at_a_time, "s")
    yield Figure("listing and fetching", fetching, "s")
    yield Figure("the whole command", whole, "s")
    yield Figure("fetching, faster", one_at_a_time / fetching, "x", at_least=10)
    yield Figure("bodies downloaded by a second run", bodies, "", at_most=0)
