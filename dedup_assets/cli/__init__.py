"""The command line. Commands import what they need when they run, so that `--help` answers at once."""

import gc
import os
import sys
from typing import NoReturn


def main() -> NoReturn:
    # Imports make millions of objects and no garbage, and nothing needs collecting on the way out.
    gc.set_threshold(1_000_000)
    # The work is shared between processes already. A BLAS thread for each core in each of them would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    from dedup_assets.cli.app import execute

    status = execute(sys.argv[1:])
    gc.freeze()
    sys.exit(status)
