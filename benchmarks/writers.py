"""Two writers of different owners on PostgreSQL: how much they wait for each other, and what they gain over one."""

import os
import threading
import time
from collections import Counter
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from itertools import chain
from pathlib import Path
from statistics import median

import psutil
import psycopg2

from benchmarks.bench import Bench, Figure
from benchmarks.scale import short_texts
from dedup_assets_tests.postgresql_server import PostgresqlServer, execute, postgresql_server

# A session is either blocked in the server, or between two tries for a lock that it has been refused.
_WAITING = """
SELECT count(DISTINCT application_name) FROM pg_stat_activity
WHERE datname = current_database() AND pid <> pg_backend_pid() AND (
    wait_event_type = 'Lock'
    OR state = 'idle' AND query LIKE 'SELECT pg_try_advisory_lock%'
    AND NOT EXISTS (SELECT FROM pg_locks WHERE pg_locks.pid = pg_stat_activity.pid AND locktype = 'advisory'
                    AND mode = 'ExclusiveLock'))
"""
_RESULT = """
SELECT md5(string_agg(concat_ws(' ', own.document_id, principal.document_id, own.changes), ','
                      ORDER BY own.document_id))
FROM dedup_assets.documents AS own LEFT JOIN dedup_assets.documents AS principal ON principal.id = own.principal
"""


def measure(bench: Bench, each: int = 100_000) -> Iterator[Figure]:
    """Each of two owners has so many texts of 60 words. The server shares the cores."""
    rows = [[row | {"owner": f"owner-{owner}"} for row in short_texts(each, owner)] for owner in range(2)]
    apart = [bench.manifest(f"owner-{owner}.jsonl", rows[owner]) for owner in range(2)]
    mixed = bench.manifest("owners.jsonl", chain.from_iterable(zip(*rows, strict=True)))
    ways = {
        "one command after the other": (apart, 1, 1),
        "two commands at once": (apart, 2, 1),
        "one command, one writer": ([mixed], 1, 1),
        "one command, two writers": ([mixed], 1, 2),
    }
    with postgresql_server(durable=True) as server:
        runs = {way: [_ingest(bench, server, *how) for _ in range(bench.repeats)] for way, how in ways.items()}
    seconds, waiting, cpu, serving = ({way: median(run[at] for run in runs[way]) for way in ways} for at in range(4))
    for one, two in (tuple(ways)[:2], tuple(ways)[2:]):
        yield Figure(one, seconds[one], "s")
        yield Figure(two, seconds[two], "s")
        yield Figure("  faster", seconds[one] / seconds[two], "x")
        yield Figure("  of each writer's time, waiting", 100 * waiting[two] / (2 * seconds[two]), "%", at_most=10)
        yield Figure("  different results", len({run[4] for run in runs[one] + runs[two]}) - 1, "", at_most=0)
    yield Figure("CPU a document, in two commands", 1e3 * cpu["two commands at once"] / (2 * each), "ms")
    yield Figure("CPU a document, in the server", 1e3 * serving["two commands at once"] / (2 * each), "ms")


def _ingest(
    bench: Bench, server: PostgresqlServer, manifests: list[Path], at_once: int, writers: int
) -> tuple[float, float, float, float, str]:
    """Returns seconds (taken, waited, the commands' CPU, the server's CPU) and a digest of the result."""
    home, url = bench.fresh("home"), server.new_database()

    def run(manifest: Path) -> None:
        named = f"{url}?application_name={manifest.stem}"
        environment = {"DEDUP_ASSETS_DATABASE_URL": named, "DEDUP_ASSETS_WRITERS": str(writers)}
        bench.ours(home, "run", "--manifest", manifest, environment=environment)

    # The tables, ours and Dagster's, are made beforehand.
    run(bench.manifest("first.jsonl", short_texts(1, 9)))
    began, cpu, serving = time.perf_counter(), sum(os.times()[2:4]), _server_seconds(server)
    with _sampled_waiting(url) as waited, ThreadPoolExecutor(at_once) as commands:
        list(commands.map(run, manifests))
    spent = time.perf_counter() - began, waited["seconds"], sum(os.times()[2:4]) - cpu
    found = (*spent, _server_seconds(server) - serving, execute(url, _RESULT)[0][0])
    server.drop_database(url)
    return found


def _server_seconds(server: PostgresqlServer) -> float:
    """Of the sessions that have ended."""
    times = psutil.Process(int((server.folder / "data/postmaster.pid").read_text().split()[0])).cpu_times()
    return times.children_user + times.children_system


@contextmanager
def _sampled_waiting(url: str) -> Iterator[Counter[str]]:
    """Adds up the time for which a command has a session that waits for a lock, by asking every 50 ms."""
    waited: Counter[str] = Counter()
    ended = threading.Event()

    def sample() -> None:
        with closing(psycopg2.connect(url)) as connection, connection.cursor() as cursor:
            connection.autocommit, last = True, time.perf_counter()
            while not ended.wait(0.05):
                cursor.execute(_WAITING)
                waited["seconds"] += cursor.fetchone()[0] * (-last + (last := time.perf_counter()))

    with ThreadPoolExecutor(1) as thread:
        sampling = thread.submit(sample)
        try:
            yield waited
        finally:
            ended.set()
        sampling.result()
