"""Texts of 2 KB: in memory beside rensa and datasketch, and as a command beside text-dedup and datatrove."""

import os
from collections.abc import Generator, Iterator
from pathlib import Path
from statistics import median

from benchmarks import grouping
from benchmarks.bench import PEERS, Bench, Figure
from benchmarks.inputs import megabytes

TEXT_DEDUP = """
debug = {{}}
input = {{ input_type = "local_files", file_type = "json", read_arguments = {{ path = "json", data_files = "{manifest}", split = "train" }} }}
algorithm = {{ algorithm_name = "minhash", text_column = "text", num_perm = 128, ngram_size = 3, threshold = 0.65 }}
output = {{ output_dir = "{output}" }}
"""  # noqa: E501


def in_memory(bench: Bench) -> Iterator[Figure]:
    took = {tool: run["seconds"] for tool, run in grouping.measure(str(bench.peers_python), 100, bench.repeats).items()}
    yield from (Figure(tool, seconds, "s") for tool, seconds in took.items())
    for peer, target in grouping.TARGETS.items():
        yield Figure(f"faster than {peer}", took[peer] / took["dedup-assets"], "x", at_least=target)


def whole_command(bench: Bench) -> Iterator[Figure]:
    manifest, shards = _inputs(bench, 100)
    ours = yield from _beside_datatrove(bench, manifest, shards, at_least=1.5)
    (bench.work / "config.toml").write_text(TEXT_DEDUP.format(manifest=manifest, output=bench.fresh("kept")))
    offline = {"HF_HOME": str(bench.fresh("datasets")), "HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1"}
    peers = {
        "text-dedup": (bench.seconds(bench.peers_python, "-m", "text_dedup.minhash", environment=offline), 2),
        "datatrove": (_datatrove(bench, shards, "default"), 5),
    }
    for peer, (seconds, target) in peers.items():
        yield Figure(peer, seconds, "s")
        yield Figure(f"faster than {peer}", seconds / ours, "x", at_least=target)


def large_command(bench: Bench) -> Iterator[Figure]:
    yield from _beside_datatrove(bench, *_inputs(bench, 500), at_least=2)


def _inputs(bench: Bench, size: int) -> tuple[Path, Path]:
    """Returns a manifest with so many megabytes of text, and a folder with a share of its rows for each core."""
    rows = [{"id": str(number), "text": text} for number, text in enumerate(megabytes(size, seed=2))]
    shards, cores = bench.fresh("shards"), os.cpu_count() or 1
    for core in range(cores):
        bench.manifest(f"shards/{core}.jsonl", rows[core::cores])
    return bench.manifest("texts.jsonl", rows), shards


def _beside_datatrove(bench: Bench, manifest: Path, shards: Path, at_least: float) -> Generator[Figure, None, float]:
    """Returns our seconds."""
    command = ("run", "--manifest", manifest)
    yield Figure("peak memory", bench.peak_megabytes(bench.fresh("home"), *command), "MB", at_most=2_000)
    runs = [
        (bench.ours(bench.fresh("home"), *command), _datatrove(bench, shards, "spaces")) for _ in range(bench.repeats)
    ]
    ours, theirs = map(median, zip(*runs, strict=True))
    yield Figure("dedup-assets", ours, "s")
    yield Figure("datatrove on spaces", theirs, "s")
    yield Figure("faster than datatrove on spaces", theirs / ours, "x", at_least=at_least)
    return ours


def _datatrove(bench: Bench, shards: Path, tokeniser: str) -> float:
    return bench.seconds(bench.peers_python, PEERS / "with_datatrove.py", shards, bench.fresh("datatrove"), tokeniser)
