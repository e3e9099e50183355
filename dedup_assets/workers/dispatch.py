"""A home's workers: this machine's processes or a cluster, and the chunks in which tasks travel to them."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, TypeVar

from dedup_assets.settings import Settings
from dedup_assets.store.files import Storage
from dedup_assets.store.sql.bulk import batched_by_weight
from dedup_assets.workers.pool import Failure, LocalPool
from dedup_assets.workers.schedule import Schedule, Split

if TYPE_CHECKING:
    from dedup_assets.workers.cluster import DaskPool

T = TypeVar("T")
R = TypeVar("R")

_CHUNK_BYTES = 400_000
_TASK_BYTES = 1_000
"""What a task weighs besides its file."""


class Workers:
    """A home's worker processes, started on first use. Threads may share it."""

    def __init__(self, settings: Settings, storage: Storage) -> None:
        self._settings, self._storage = settings, storage
        # By process id: a fork of the user's must not talk to its parent's workers.
        self._pools: dict[int, LocalPool | DaskPool] = {}
        self._starting = threading.Lock()

    def map(
        self, function: Callable[[T], R | Split], tasks: Iterable[T], sizes: Sequence[int] | None = None
    ) -> Iterator[tuple[T, R | Failure]]:
        """Yields each task with its result, as they finish. An error that `function` raises is raised here.

        With `sizes`, large tasks go first, so that no core idles at the end, and small ones travel in chunks.
        Without, each travels alone, and is taken from `tasks` only shortly before a worker is free for it.
        """
        if sizes is None:
            return self.map_chunks(function, ([task] for task in tasks))
        sized = sorted(zip(tasks, sizes, strict=True), key=lambda pair: -pair[1])
        return self.map_chunks(function, ([task for task, _ in each] for each in chunks(sized, lambda pair: pair[1])))

    def map_chunks(
        self, function: Callable[[T], R | Split], stream: Iterable[list[T]]
    ) -> Iterator[tuple[T, R | Failure]]:
        """Like `map`, for a lazy stream of chunks. If one fails, its tasks are tried one by one to find the culprit."""
        schedule = Schedule(function, stream, self._settings.limits)
        if schedule.has_work():
            pool = self._pool()
            with pool.session() as submit:
                yield from schedule.run(submit, pool.processes)

    def processes(self) -> int:
        """How many tasks can run at once. A cluster counts as two at least, since it may grow."""
        if not self._settings.dask_scheduler:
            return self._settings.workers
        with (pool := self._pool()).session():
            return max(pool.processes(), 2)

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


def chunks(tasks: Iterable[T], size: Callable[[T], int]) -> Iterator[list[T]]:
    """Gathers tasks, in their order, until they are worth a journey to a worker. `size` is in bytes."""
    return batched_by_weight(tasks, lambda task: size(task) + _TASK_BYTES, _CHUNK_BYTES // _TASK_BYTES, _CHUNK_BYTES)
