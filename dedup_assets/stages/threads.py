"""Waiting on several things at once: on feeds, so that a slow one holds up no other, and on workers while saving."""

from collections.abc import Callable, Iterator, Sequence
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


def one_ahead(function: Callable[[T], R], values: Sequence[T]) -> Iterator[R]:
    """The results in order. While the caller deals with one, a thread works out the next."""
    if len(values) <= 1:
        yield from map(function, values)
        return
    with ThreadPool(1) as pool:
        coming = pool.apply_async(function, (values[0],))
        for value in values[1:]:
            result, coming = coming.get(), pool.apply_async(function, (value,))
            yield result
        yield coming.get()
