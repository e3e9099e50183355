"""The floor: `get_text()` over a folder's PDFs on every core, the largest first, and nothing else."""

import sys
from multiprocessing import get_context
from pathlib import Path

import pymupdf


def characters(path: Path) -> int:
    with pymupdf.open(path) as document:
        return sum(len(page.get_text()) for page in document)


if __name__ == "__main__":
    paths = sorted(Path(sys.argv[1]).rglob("*.pdf"), key=lambda path: -path.stat().st_size)
    with get_context("fork").Pool() as pool:
        print(sum(pool.imap_unordered(characters, paths)))
