"""How much memory one large file of each kind takes in whole commands, as a multiple of its size."""

import os
from collections.abc import Iterator

from benchmarks.bench import Bench, Figure
from dedup_assets_tests.large_files import KINDS, large_file, resaved, unpacked_size

SMALL = 20_000
TARGET = 10


def measure(bench: Bench) -> Iterator[Figure]:
    """`MEMORY_MEGABYTES` sets the size, and `MEMORY_KINDS` picks file names, with spaces between them."""
    size = int(float(os.environ.get("MEMORY_MEGABYTES", "20")) * 1e6)
    list(_peaks(bench, "table.csv", SMALL))  # The first run after an installation compiles.
    idle = {what: peak for what, peak, _ in _peaks(bench, "table.csv", SMALL)}
    for name in os.environ.get("MEMORY_KINDS", "").split() or KINDS:
        for what, peak, megabytes in _peaks(bench, name, size):
            yield Figure(f"{name}: {what}", (peak - idle[what]) / megabytes, "x", at_most=TARGET)


def _peaks(bench: Bench, name: str, size: int) -> Iterator[tuple[str, float, float]]:
    """Yields each command's peak and the size of the files that it works on, both in megabytes."""
    home, folder = bench.fresh("home"), bench.fresh("large")
    folder.mkdir()
    first, copy, data = folder / name, folder / f"copy-{name}", large_file(name, size)
    first.write_bytes(data)
    megabytes = unpacked_size(data) / 1e6
    yield "run", bench.peak_megabytes(home, "run", folder), megabytes
    for table in ("documents", "passages", "blocks", "markdown"):
        peak = bench.peak_megabytes(home, "export", table, "--output", bench.work / "export.jsonl")
        yield f"export {table}", peak, megabytes
    copy.write_bytes(resaved(data))
    yield "run with a re-saved copy", bench.peak_megabytes(home, "run", folder), 2 * megabytes
    yield "explain both", bench.peak_megabytes(home, "explain", first, copy), 2 * megabytes
