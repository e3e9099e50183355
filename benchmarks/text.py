"""100 MB of 2 KB texts: in memory beside rensa and datasketch, and as a command beside text-dedup and datatrove."""

import os
from collections.abc import Iterator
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
    rows = [{"id": str(number), "text": text} for number, text in enumerate(megabytes(100, seed=2))]
    manifest = bench.manifest("texts.jsonl", rows)
    # datatrove gives each core a file.
    shards, cores = bench.fresh("shards"), os.cpu_count() or 1
    for core in range(cores):
        bench.manifest(f"shards/{core}.jsonl", rows[core::cores])
    (bench.work / "config.toml").write_text(TEXT_DEDUP.format(manifest=manifest, output=bench.fresh("kept")))
    offline = {"HF_HOME": str(bench.fresh("datasets")), "HF_HUB_OFFLINE": "1", "HF_DATASETS_OFFLINE": "1"}
    datatrove = (bench.peers_python, PEERS / "with_datatrove.py", shards)

    peak = bench.peak_megabytes(bench.fresh("home"), "run", "--manifest", manifest)
    ours = median(bench.ours(bench.fresh("home"), "run", "--manifest", manifest) for _ in range(bench.repeats))
    peers = {
        "text-dedup": (bench.seconds(bench.peers_python, "-m", "text_dedup.minhash", environment=offline), 2),
        "datatrove": (bench.seconds(*datatrove, bench.fresh("datatrove"), "default"), 5),
        "datatrove on spaces": (bench.seconds(*datatrove, bench.fresh("datatrove"), "spaces"), None),
    }
    yield Figure("dedup-assets", ours, "s")
    yield Figure("peak memory", peak, "MB")
    for peer, (seconds, target) in peers.items():
        yield Figure(peer, seconds, "s")
        yield Figure(f"faster than {peer}", seconds / ours, "x", at_least=target)
