"""Deals tasks out in chunks, to this machine's processes or to a cluster, and finds the task behind a failure."""

import os
import pickle
import threading
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from typing import TYPE_CHECKING, Any, TypeVar

from dedup_assets.settings import Settings
from dedup_assets.store.files import Storage
from dedup_assets.workers.pool import Failure, LocalPool

if TYPE_CHECKING:
    from dedup_assets.workers.cluster import DaskPool

T = TypeVar("T")
R = TypeVar("R")

_CHUNK_BYTES = 400_000
_TASK_BYTES = 1_000
"""What a task weighs besides its file."""
_QUEUED_PER_PROCESS = 4


class Workers:
    """A home's worker processes, started on first use. Threads may share it."""

    def __init__(self, settings: Settings, storage: Storage) -> None:
        self._settings, self._storage = settings, storage
        # By process id: a fork of the user's must not talk to its parent's workers.
        self._pools: dict[int, LocalPool | DaskPool] = {}
        self._starting = threading.Lock()

    def map(
        self, function: Callable[[T], R], tasks: Sequence[T], sizes: Sequence[int]
    ) -> Iterator[tuple[T, R | Failure]]:
        """Yields each task with its result, as they finish. An error that `function` raises is raised here.

        Large tasks go first, so that no core idles at the end. Small ones travel in chunks; if a chunk
        fails, its tasks are tried one by one to find the culprit.
        """
        if not tasks:
            return
        pool = self._pool()
        waiting = deque((chunk, False) for chunk in _chunks(tasks, sizes))
        running: dict[Future[bytes | Failure], tuple[list[T], bool]] = {}
        with pool.session() as submit:
            try:
                while waiting or running:
                    room = _QUEUED_PER_PROCESS * pool.processes()
                    while waiting and len(running) < room:
                        chunk, last_try = waiting.popleft()
                        running[submit(pickle.dumps((function, chunk), pickle.HIGHEST_PROTOCOL))] = chunk, last_try
                    for future in wait(running, timeout=1, return_when=FIRST_COMPLETED).done:
                        chunk, last_try = running.pop(future)
                        answer = future.result()
                        if not isinstance(answer, Failure):
                            yield from zip(chunk, _results(answer), strict=True)
                        elif last_try or (len(chunk) == 1 and answer.cause != "crashed"):
                            yield chunk[0], answer
                        else:
                            # Something else may have killed the process, so a crash always gets a second try.
                            waiting.extend(([task], True) for task in chunk)
            finally:
                for future in running:
                    future.cancel()

    def close(self) -> None:
        if pool := self._pools.pop(os.getpid(), None):
            pool.close()

    def _pool(self) -> "LocalPool | DaskPool":
        with self._starting:
            if (pid := os.getpid()) not in self._pools:
                if self._settings.dask_scheduler:
                    from dedup_assets.workers.cluster import DaskPool

                    self._pools[pid] = DaskPool(self._settings, self._storage)
                else:
                    self._pools[pid] = LocalPool(self._settings.limits, self._settings.workers)
            return self._pools[pid]


def _results(answer: bytes) -> list[Any]:
    results = pickle.loads(answer)
    if isinstance(results, Exception):
        raise results
    return results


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
