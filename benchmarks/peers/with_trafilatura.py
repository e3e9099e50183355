"""Extracts the pages of a folder with trafilatura, and writes their bodies and the CPU seconds to a JSON file."""

import json
import sys
import time
from pathlib import Path

import trafilatura

if __name__ == "__main__":
    pages = {path.stem: path.read_bytes() for path in sorted(Path(sys.argv[1]).glob("*.html"))}
    trafilatura.extract(next(iter(pages.values())))
    began = time.process_time()
    bodies = {name: trafilatura.extract(data, include_comments=False) or "" for name, data in pages.items()}
    Path(sys.argv[2]).write_text(json.dumps({"seconds": time.process_time() - began, "bodies": bodies}))
