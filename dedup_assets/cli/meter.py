"""A bar for each stage at work, on a terminal only. The bars are gone before anything else is printed."""

import os
import sys
import threading
from typing import Any


class _Bars:
    def __init__(self) -> None:
        self.lock = threading.RLock()
        self.progress: Any = None
        self.tasks: dict[str, Any] = {}


_bars = _Bars()
# A worker must neither draw, nor wait for a lock that the drawing thread held at the fork.
os.register_at_fork(after_in_child=lambda: _Bars.__init__(_bars))


def show(stage: str, done: int, total: int | None) -> None:
    if not sys.stderr.isatty():
        return
    with _bars.lock:
        progress = _bars.progress = _bars.progress or _start()
        if stage not in _bars.tasks:
            for earlier in progress.tasks[1:]:
                progress.update(earlier.id, total=earlier.total or earlier.completed)
            _bars.tasks[stage] = progress.add_task(stage.replace("_", " "), total=total, count="")
        count = f"{done:,} of {total:,}" if total else f"{done:,}"
        progress.update(_bars.tasks[stage], completed=done, total=total, count=count)


def clear() -> None:
    with _bars.lock:
        if _bars.progress:
            _bars.progress.stop()
        _bars.progress, _bars.tasks = None, {}


def _start() -> Any:
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TimeElapsedColumn

    progress = Progress(
        SpinnerColumn(),
        "{task.description}",
        BarColumn(30),
        TimeElapsedColumn(),
        "{task.fields[count]}",
        # Workers inherit `sys.stderr`, so the drawing thread has a stream, and a lock, of its own.
        console=Console(file=os.fdopen(sys.stderr.fileno(), "w", closefd=False)),
        transient=True,
        refresh_per_second=4,
        redirect_stdout=False,
        redirect_stderr=False,
    )
    # One long file, or another run that has to end first, gives no stage anything to report.
    progress.add_task("working", total=None, count="")
    progress.start()
    return progress
