"""A bar for each stage at work, on a terminal only. The bars are gone before anything else is printed."""

import os
import sys
import threading
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress

_lock = threading.RLock()
_drawing: dict[int, "Progress"] = {}
"""By process id, since a forked worker must neither draw nor wait for a lock that was held at the fork."""


def show(stage: str, done: int, total: int | None) -> None:
    """Updates the stage's bar. A new stage completes the bars of earlier ones."""
    if not sys.stderr.isatty():
        return
    with _lock:
        progress = _drawing[os.getpid()] = _drawing.get(os.getpid()) or _start()
        name = stage.replace("_", " ")
        if (bar := next((each.id for each in progress.tasks if each.description == name), None)) is None:
            for earlier in progress.tasks[1:]:
                progress.update(earlier.id, total=earlier.total or earlier.completed)
            bar = progress.add_task(name, total=total, count="")
        progress.update(bar, completed=done, total=total, count=f"{done:,} of {total:,}" if total else f"{done:,}")


def clear() -> None:
    if os.getpid() in _drawing:
        with _lock:
            if progress := _drawing.pop(os.getpid(), None):
                progress.stop()


def _start() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, SpinnerColumn, TimeElapsedColumn

    columns = SpinnerColumn(), "{task.description}", BarColumn(30), TimeElapsedColumn(), "{task.fields[count]}"
    # Workers inherit `sys.stderr`, so the drawing thread has a stream, and a lock, of its own.
    console = Console(file=os.fdopen(sys.stderr.fileno(), "w", closefd=False))
    progress = Progress(
        *columns, console=console, transient=True, refresh_per_second=4, redirect_stdout=False, redirect_stderr=False
    )
    # One long file, or another run that has to end first, gives no stage anything to report.
    progress.add_task("working", total=None, count="")
    progress.start()
    return progress
