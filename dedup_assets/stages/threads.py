"""Waiting on several feeds at once, so that one that is slow or down holds up no other."""

from collections.abc import Callable, Sequence
from multiprocessing.pool import ThreadPool
from typing import TypeVar

T = TypeVar("T")
R = TypeVar("R")


def side_by_side(function: Callable[[T], R], values: Sequence[T], threads: int = 16) -> list[R]:
    """The results in order. Unlike an executor's threads, these do not outlast Ctrl-C."""
    if min(threads, len(values)) <= 1:
        return [function(value) for value in values]
    with ThreadPool(min(threads, len(values))) as pool:
        return pool.map(function, values, chunksize=1)
