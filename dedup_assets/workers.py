"""Runs per-file work in other processes, where a crash, a hang or a runaway costs that one file and no more."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import Any, TypeVar

from msgspec import Struct

from dedup_assets.settings import Settings

T = TypeVar("T")
R = TypeVar("R")

_CHUNK_BYTES = 400_000
_TASK_BYTES = 1_000
"""What a task weighs besides its file."""


class Failure(Struct):
    """Stands for the result of a task that took its process down."""

    cause: str
    detail: str


class Workers:
    """A pool of processes, started on first use. It may be shared between threads."""

    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._pool: Any = None
        self._starting = threading.Lock()

    def map(
        self, function: Callable[[T], R], tasks: Sequence[T], sizes: Sequence[int]
    ) -> Iterator[tuple[T, R | Failure]]:
        """Each task with its result, as they finish. An error that `function` raises is raised here.

        Large tasks go first, so that no core idles at the end. Small ones travel in chunks; if a chunk
        fails, its tasks are tried one by one to find the culprit.
        """
        waiting = deque((chunk, False) for chunk in _chunks(tasks, sizes))
        running: dict[Future[list[R]], tuple[list[T], bool]] = {}
        try:
            while waiting or running:
                while waiting and len(running) < self._in_flight():
                    chunk, last_try = waiting.popleft()
                    running[self._submit(function, chunk)] = chunk, last_try
                for future in wait(running, return_when=FIRST_COMPLETED).done:
                    chunk, last_try = running.pop(future)
                    failure = self._failure(future.exception())
                    if failure is None:
                        yield from zip(chunk, future.result(), strict=True)
                    elif last_try or (len(chunk) == 1 and failure.cause != "crashed"):
                        yield chunk[0], failure
                    else:
                        # Something else may have killed the process, so a crash always gets a second try.
                        waiting.extend(([task], True) for task in chunk)
        finally:
            for future in running:
                future.cancel()

    def close(self) -> None:
        pool, self._pool = self._pool, None
        if pool is not None:
            pool.stop()
            pool.join()

    def _in_flight(self) -> int:
        return 4 * self._settings.workers

    def _submit(self, function: Callable[[T], R], chunk: list[T]) -> Future[list[R]]:
        with self._starting:
            if self._pool is None:
                self._pool = _start_pool(self._settings.workers, self._settings.limits.memory)
        return self._pool.schedule(_run_chunk, (function, chunk), timeout=self._settings.limits.seconds)

    def _failure(self, error: BaseException | None) -> Failure | None:
        from pebble import ProcessExpired

        limits = self._settings.limits
        if isinstance(error, ProcessExpired):
            return Failure("crashed", f"its reader crashed with status {error.exitcode}")
        if isinstance(error, TimeoutError):
            return Failure("timed_out", f"reading it took over {limits.seconds:g} s (limits.seconds)")
        if isinstance(error, MemoryError):
            return Failure(
                "out_of_memory", f"reading it took over {limits.memory.human_readable(True)} (limits.memory)"
            )
        return None


def _chunks(tasks: Sequence[T], sizes: Sequence[int]) -> Iterator[list[T]]:
    chunk: list[T] = []
    weight = 0
    for index in sorted(range(len(tasks)), key=sizes.__getitem__, reverse=True):
        chunk.append(tasks[index])
        weight += sizes[index] + _TASK_BYTES
        if weight >= _CHUNK_BYTES:
            yield chunk
            chunk, weight = [], 0
    if chunk:
        yield chunk


def _run_chunk(function: Callable[[T], R], chunk: list[T]) -> list[R]:
    return [function(task) for task in chunk]


def _start_pool(size: int, memory: int) -> Any:
    from pebble import ProcessPool

    # Forking takes milliseconds where spawning takes seconds, and needs no `__main__` guard in users' scripts.
    context = multiprocessing.get_context("spawn" if sys.platform == "win32" else "fork")
    return ProcessPool(size, context=context, initializer=_prepare_worker, initargs=(os.getpid(), memory))


def _prepare_worker(parent: int, memory: int) -> None:
    # Collecting what was inherited would copy its pages, and might close the parent's connections.
    gc.freeze()
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_end_with, args=(parent,), daemon=True).start()
    if sys.platform == "linux":
        import resource

        import psutil

        ceiling = psutil.Process().memory_info().data + memory
        hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
        resource.setrlimit(resource.RLIMIT_DATA, (ceiling if hard < 0 else min(ceiling, hard), hard))


def _end_with(parent: int) -> None:
    while os.getppid() == parent:
        time.sleep(0.2)
    os._exit(1)
