"""Every command that reads or changes a home, on a small home and on a large one."""

from collections.abc import Iterator
from pathlib import Path

from benchmarks import review_pages, scale
from benchmarks.bench import Bench, Figure
from dedup_assets import Corpus
from dedup_assets_tests.postgresql_server import postgresql_server

SIZES = (300, 100_000)
PAYABLES = 2_000


def measure(bench: Bench) -> Iterator[Figure]:
    """Each runs once, since many change the home."""
    for size in SIZES:
        review_pages.build(home := bench.fresh("home"), size)
        with postgresql_server(durable=True) as server:
            for name, arguments in _calls(bench, home, server.new_database()).items():
                yield Figure(f"{size:,}: {name}", bench.ours(home, *arguments), "s")
    yield Figure(f"handoff of {PAYABLES:,} invoices to a folder", _hand_off(bench), "s")


def _hand_off(bench: Bench) -> float:
    home, config, folder = bench.fresh("home"), bench.work / "erp.toml", bench.fresh("to-erp")
    # Bills of one day with equal totals would wait for a review.
    rows = (row | {"text": f"{row['text'].rpartition(' ')[0]} {row['id']}.50"} for row in scale.bills(PAYABLES, 0))
    bench.ours(home, "run", "--manifest", bench.manifest("rows.jsonl", rows))
    config.write_text(f'[[consumers]]\nname = "erp"\nkind = "folder"\ntarget = "{folder.name}"\nview = "payables"\n')
    seconds = bench.ours(home, "--config", config, "handoff")
    assert len(list(folder.glob("*/doc_*"))) == PAYABLES
    return seconds


def _calls(bench: Bench, home: Path, database_url: str) -> dict[str, tuple[object, ...]]:
    with Corpus(home) as corpus:
        first = next(corpus.pages("documents"))
        disputed = corpus.reviews()[0].document_ids
    one, other, day = first[-1].document_id, first[-2].document_id, review_pages.FIRST_DAY
    (stricter := bench.work / "stricter.toml").write_text("[grouping]\nthreshold = 0.9\n")
    tables = ("deliveries", "documents", "reviews", "blocks", "changes")
    return {
        "run, with nothing to do": ("run",),
        "explain": ("explain", one),
        "stats": ("stats",),
        **{f"export {table}": ("export", table, "-o", bench.work / "export.jsonl") for table in tables},
        **{
            f"export documents as {kind}": ("export", "documents", "-o", bench.work / f"export.{kind}")
            for kind in ("csv", "parquet")
        },
        "check": ("check",),
        "check --deep": ("check", "--deep"),
        "trace": ("trace", day),
        "trace under other settings": ("trace", day, "--config", stricter),
        "decide": ("decide", "both-stand", *disputed),
        "delete": ("delete", one),
        "restore": ("restore", one),
        "reprocess one document": ("reprocess", one),
        "delete --purge": ("delete", "--purge", other),
        "reprocess under a new threshold": ("--config", stricter, "reprocess"),
        "copy-home": ("copy-home", database_url),
    }
