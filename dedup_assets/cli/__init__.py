"""The command line. Commands import what they need when they run, so that `--help` answers at once."""

import os
import sys
from typing import NoReturn

from dedup_assets.cli.app import execute


def main() -> NoReturn:
    # The work is shared between processes already. A BLAS thread for each core in each of them would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    sys.exit(execute(sys.argv[1:]))
