"""Overlaps waiting, on feeds, workers and the ledger. Unlike an executor's, these threads do not outlast Ctrl-C."""

from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Future
from multiprocessing.pool import ThreadPool
from operator import call
from typing import TypeVar

from pebble import concurrent

T = TypeVar("T")
R = TypeVar("R")

in_thread = concurrent.thread(call)
"""Calls a function with these arguments on a daemon thread, and returns the Future of its result."""


def thread_map(function: Callable[[T], R], values: Sequence[T], threads: int = 16) -> list[R]:
    """Applies the function to the values on several threads, and returns the results in order."""
    if min(threads, len(values)) <= 1:
        return [function(value) for value in values]
    with ThreadPool(min(threads, len(values))) as pool:
        return pool.map(function, values, chunksize=1)


def write_behind(save: Callable[[T], object], results: Iterable[T], *, several: bool = True) -> None:
    """Saves each result in turn on a thread, while the next is being made. A lone one is not worth the thread."""
    if not several:
        for result in results:
            save(result)
        return
    saving: Future[object] | None = None
    try:
        for result in results:
            if saving:
                saving.result()
            saving = in_thread(save, result)
    finally:
        if saving:
            saving.result()
