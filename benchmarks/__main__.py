"""Runs the benchmarks, all of them or those named, and exits with 1 if a target is missed. Use a quiet machine."""

import argparse
from pathlib import Path

from benchmarks import (
    audit,
    commands,
    interactive,
    interfaces,
    links,
    memory,
    pdfs,
    scale,
    scan,
    search,
    text,
    web_pages,
    writers,
)
from benchmarks.bench import Bench

BENCHMARKS = {
    "grouping": text.in_memory,
    "pdfs": pdfs.without_passages,
    "passages": pdfs.to_passages,
    "scan": scan.measure,
    "text": text.whole_command,
    "large-text": text.large_command,
    "pages": web_pages.measure,
    "links": links.measure,
    "memory": memory.measure,
    "interactive": interactive.measure,
    "interfaces": interfaces.measure,
    "commands": commands.measure,
    "audit": audit.measure,
    "backfill": scale.backfill,
    "crowds": scale.crowds,
    "million": scale.million,
    "postgresql": scale.million_on_postgresql,
    "writers": writers.measure,
    "search": search.on_sqlite,
    "search-postgresql": search.on_postgresql,
}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(BENCHMARKS))
    parser.add_argument("--work", type=Path, default=Path("build/benchmarks"), help="for inputs, homes and the peers")
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - set(BENCHMARKS):
        parser.error(f"there is no benchmark {min(unknown)}")
    bench, missed = Bench(arguments.work, arguments.repeats), False
    for name in arguments.names or BENCHMARKS:
        print(f"\n{name}", flush=True)
        for figure in BENCHMARKS[name](bench):
            target = f"at least {figure.at_least:g}" if figure.at_least else ""
            target += f"at most {figure.at_most:g}" if figure.at_most is not None else ""
            print(
                f"  {figure.what:48}{figure.value:10.2f} {figure.unit:3} {target}{' MISSED' * figure.missed}",
                flush=True,
            )
            missed |= figure.missed
    return int(missed)


if __name__ == "__main__":
    raise SystemExit(main())
