"""Waiting on several things at once: on feeds, so that a slow one holds up no other, and on workers while saving."""

import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from functools import partial
from itertools import islice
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


def started(work: Callable[[], R]) -> Future[R]:
    """Unlike an executor's, this thread does not outlast Ctrl-C."""
    result: Future[R] = Future()

    def run() -> None:
        try:
            result.set_result(work())
        except BaseException as error:
            result.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return result


def read_ahead(values: Iterable[T]) -> Iterator[T]:
    """Makes each value on a thread, while the one before is in use."""
    take = partial(_next_of, iter(values))
    coming = take()
    while coming:
        following = started(take)
        yield coming[0]
        coming = following.result()


def _next_of(values: Iterator[T]) -> list[T]:
    return list(islice(values, 1))


def save_behind(save: Callable[[T], object], results: Iterable[T]) -> None:
    """Saves each in turn on a thread, while the next is being made."""
    saving: Future[object] | None = None
    try:
        for result in results:
            if saving:
                saving.result()
            saving = started(partial(save, result))
    finally:
        if saving:
            saving.result()
