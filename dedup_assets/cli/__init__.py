"""The command line. Commands import what they need when they run, so that `--help` answers at once."""

import gc
import os
import sys
from functools import cache, partial
from typing import NoReturn

_YOUNG_OBJECTS = 20_000


def main() -> NoReturn:
    # The work is shared between processes already. A BLAS thread for each core in each of them would only spin.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    collect_garbage_rarely()
    from dedup_assets.cli.app import execute

    status = execute(sys.argv[1:])
    gc.freeze()  # Python would take apart every class and function before it ends.
    sys.exit(status)


@cache
def collect_garbage_rarely() -> None:
    """For a process that is ours alone. By default, a sixth of a run goes on examining modules and rows in use."""
    if sys.platform != "win32":  # A reader's cycles may hold a whole file, so workers collect as usual.
        os.register_at_fork(after_in_child=partial(gc.set_threshold, *gc.get_threshold()))
    gc.set_threshold(_YOUNG_OBJECTS)
