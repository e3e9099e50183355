"""Keeps this machine's worker processes warm, and turns the death of one into a Failure."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import FIRST_COMPLETED, BrokenExecutor, CancelledError, Future, wait
from contextlib import contextmanager
from multiprocessing.util import Finalize

from msgspec import Struct
from pebble import ProcessExpired, ThreadPool

from dedup_assets.settings import Limits
from dedup_assets.workers.process import WorkerProcess

_LARGE_ANSWER = 8 << 20
"""A process that has given one is ended, as it would keep the memory that the work took."""


class Failure(Struct):
    """Stands for the result of a task that took its process down."""

    cause: str
    detail: str


Submit = Callable[[bytes], Future[bytes | Failure]]
"""Takes a pickled function with its tasks, and promises their pickled results."""


class LocalPool:
    """Has as many processes as threads have called it at once. Sessions call it from `size` threads."""

    def __init__(self, limits: Limits, size: int = 1) -> None:
        self._limits, self._size = limits, size
        # An executor's threads would hold up the program's exit, and refuse work once its main thread has ended.
        self._threads = ThreadPool(size)
        self._idle: list[WorkerProcess] = []
        self._callers: set[int] = set()
        self._closed: Future[bytes | None] = Future()
        self._lock = threading.Lock()
        self.close = Finalize(None, self._close, exitpriority=0)
        """Also runs at exit, where multiprocessing would otherwise wait for the workers for ever."""

    def processes(self) -> int:
        if self._closed.done():
            raise RuntimeError("the home has been closed")
        return self._size

    @contextmanager
    def session(self) -> Iterator[Submit]:
        """Queues requests, first come first served. Those still at work when it ends are killed."""
        ended: Future[bytes | None] = Future()
        self._callers.add(caller := threading.get_ident())
        try:
            yield lambda request: self._threads.schedule(self.call, (request, ended))
        finally:
            ended.set_result(None)
            self._callers.discard(caller)

    def call(self, request: bytes, *cancellers: Future[bytes | None]) -> bytes | Failure:
        """Waits for a worker's answer. Raises CancelledError if a canceller is done first, or the pool is closed."""
        worker, answer = self._take(), None
        try:
            future = worker.submit(request)
            if future not in wait([future, self._closed, *cancellers], return_when=FIRST_COMPLETED).done:
                raise CancelledError
            most = self._limits.memory.human_readable(True)
            answer = future.result()
            return answer or Failure("out_of_memory", f"reading it took over {most} (limits.memory)")
        except TimeoutError:
            return Failure("timed_out", f"reading it took over {self._limits.seconds:g} s (limits.seconds)")
        except (ProcessExpired, BrokenExecutor) as error:
            return Failure("crashed", f"its reader crashed with status {getattr(error, 'exitcode', 'unknown')}")
        finally:
            self._release(worker, reusable=answer is not None and len(answer) < _LARGE_ANSWER)

    def _take(self) -> WorkerProcess:
        with self._lock:
            if self._closed.done():
                raise CancelledError
            while self._idle:
                if (worker := self._idle.pop()).is_alive():
                    return worker
                worker.close()  # It was killed while idle, which is no fault of the next file.
        return WorkerProcess(self._limits, {threading.get_ident(), *self._callers})

    def _release(self, worker: WorkerProcess, *, reusable: bool) -> None:
        with self._lock:
            if reusable and not self._closed.done():
                worker.mark_idle()
                self._idle.append(worker)
                return
        worker.close()

    def _close(self) -> None:
        with self._lock:
            self._closed.set_result(None)
        # Each pool takes a moment to notice, so all are told first.
        for pool in (self._threads, *(worker.pool for worker in self._idle)):
            pool.stop()
        while self._idle:
            self._idle.pop().close()
        self._threads.join()
