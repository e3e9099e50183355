"""Text to verified groups, in memory, on one core: `python -m benchmarks.grouping PEERS_PYTHON`.

Each tool runs in a process of its own on the same texts, after a warm-up, with word 3-grams and 128 permutations.
dedup-assets has its default settings. The peers have less to do: 32 bands for its 42, and no verification.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

THRESHOLD = 0.65
PERMUTATIONS, BANDS = 128, 32
TARGETS = {"rensa": 2, "datasketch": 10}


def shingles(text: str) -> list[str]:
    words = text.lower().split()
    return list(map(" ".join, zip(words, words[1:], words[2:], strict=False)))


def with_dedup_assets(texts: list[str]) -> int:
    from dedup_assets.settings import GroupingSettings
    from dedup_assets.text.similarity.groups import group_in_memory
    from dedup_assets.text.similarity.thresholds import GroupingInput

    return len(group_in_memory([GroupingInput("owner", text) for text in texts], GroupingSettings()))


def with_rensa(texts: list[str]) -> int:
    from rensa import RMinHash, RMinHashLSH

    signatures = RMinHash.from_token_sets(map(shingles, texts), PERMUTATIONS, 1)
    index = RMinHashLSH(THRESHOLD, PERMUTATIONS, BANDS)
    index.insert_many(signatures)
    return sum(min(found) < number for number, found in enumerate(index.query_all(signatures)))


def with_datasketch(texts: list[str]) -> int:
    from datasketch import MinHash, MinHashLSH

    index = MinHashLSH(num_perm=PERMUTATIONS, params=(BANDS, PERMUTATIONS // BANDS))
    encoded = ([shingle.encode() for shingle in shingles(text)] for text in texts)
    near = 0
    for number, signature in enumerate(MinHash.generator(encoded, num_perm=PERMUTATIONS)):
        near += bool(index.query(signature))
        index.insert(number, signature)
    return near


TOOLS = {"dedup-assets": with_dedup_assets, "rensa": with_rensa, "datasketch": with_datasketch}


def time_tool(tool: str, path: Path, repeats: int) -> dict[str, float]:
    """The best of some runs, in this process."""
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    texts = json.loads(path.read_text())
    TOOLS[tool](texts[:1000])
    runs = []
    for _ in range(repeats):
        wall, cpu = time.perf_counter(), time.process_time()
        near = TOOLS[tool](texts)
        runs.append({"seconds": time.perf_counter() - wall, "cpu_seconds": time.process_time() - cpu, "near": near})
    return min(runs, key=lambda run: run["seconds"])


def measure(peers_python: str, size: float = 100, repeats: int = 3) -> dict[str, dict[str, float]]:
    """For each tool: wall and CPU seconds, and the documents that it found near to an earlier one."""
    from benchmarks.inputs import megabytes

    results = {}
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch, "texts.json")
        path.write_text(json.dumps(megabytes(size)))
        for tool in TOOLS:
            python = peers_python if tool in TARGETS else sys.executable
            command = [python, __file__, python, f"--repeats={repeats}", "--time", tool, str(path)]
            results[tool] = json.loads(subprocess.run(command, check=True, stdout=subprocess.PIPE).stdout)
    return results


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("peers_python", help="the Python of an environment with rensa and datasketch")
    parser.add_argument("--megabytes", type=float, default=100)
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--time", nargs=2, help=argparse.SUPPRESS)
    arguments = parser.parse_args()
    if arguments.time:
        print(json.dumps(time_tool(arguments.time[0], Path(arguments.time[1]), arguments.repeats)))
        return 0
    results = measure(arguments.peers_python, arguments.megabytes, arguments.repeats)
    ratios = {tool: run["seconds"] / results["dedup-assets"]["seconds"] for tool, run in results.items()}
    print(f"{'':14}{'seconds':>8}{'CPU':>8}{'near':>8}{'ratio':>8}{'target':>8}")
    for tool, run in results.items():
        figures = f"{run['seconds']:8.2f}{run['cpu_seconds']:8.2f}{run['near']:8}{ratios[tool]:8.1f}"
        print(f"{tool:14}{figures}{TARGETS.get(tool, ''):>8}")
    return int(any(ratios[tool] < target for tool, target in TARGETS.items()))


if __name__ == "__main__":
    sys.exit(main())
