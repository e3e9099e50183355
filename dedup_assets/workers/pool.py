"""Keeps this machine's worker processes warm, and turns the death of one into a Failure."""

import threading
from collections.abc import Callable, Iterator
from concurrent.futures import CancelledError, Future
from contextlib import contextmanager
from multiprocessing.util import Finalize
from queue import SimpleQueue

from msgspec import Struct

from dedup_assets.settings import Limits
from dedup_assets.workers.process import NO_MEMORY, Watchdog, WorkerProcess

_LARGE_ANSWER = 8 << 20
"""A process that has given one is ended, as it would keep the memory that the work took."""
_LONG_SESSION, _GROWTH = 16, 80 << 20
"""So is one that has grown by so much, as by loading the OCR models, after a session of so many requests a process.
The next stage needs the room. After a short session it stays warm, since loading again would cost more than the work.
"""


class Failure(Struct):
    """Stands for the result of a task that took its process down."""

    cause: str
    detail: str

    @classmethod
    def timed_out(cls, limits: Limits) -> "Failure":
        return cls("timed_out", f"reading it took over {limits.seconds:g} s (limits.seconds)")


Submit = Callable[[bytes], Future[bytes | Failure]]
"""Takes a pickled function with its tasks, and promises their pickled results."""


class LocalPool:
    """Has as many processes as threads have called it at once. Sessions call it from `size` threads."""

    def __init__(self, limits: Limits, size: int = 1) -> None:
        self._limits, self._size = limits, size
        self._requests: SimpleQueue[tuple[Future[bytes | Failure], bytes, threading.Event] | None] = SimpleQueue()
        self._threads: list[threading.Thread] = []
        self._idle: list[WorkerProcess] = []
        self._busy: dict[WorkerProcess, threading.Event] = {}
        """Each with the event that is set when its answer is no longer wanted."""
        self._callers: set[int] = set()
        self._closed = threading.Event()
        self._lock = threading.Lock()
        self._watchdog = Watchdog()
        self.close = Finalize(None, self._close, exitpriority=0)
        """Also runs at exit, where multiprocessing would otherwise wait for the workers for ever."""

    def processes(self) -> int:
        if self._closed.is_set():
            raise RuntimeError("the home has been closed")
        return self._size

    @contextmanager
    def session(self) -> Iterator[Submit]:
        """Queues requests, first come first served. Those still at work when it ends are killed."""
        ended, requests = threading.Event(), 0

        def submit(request: bytes) -> Future[bytes | Failure]:
            nonlocal requests
            requests += 1
            return self._submit(request, ended)

        self._callers.add(caller := threading.get_ident())
        try:
            yield submit
        finally:
            self._callers.discard(caller)
            with self._lock:
                ended.set()
                for worker in (worker for worker, event in self._busy.items() if event is ended):
                    worker.process.kill()
                if requests > _LONG_SESSION * self._size:
                    for worker in [worker for worker in self._idle if worker.growth() > _GROWTH]:
                        self._idle.remove(worker)
                        worker.close()

    def call(self, request: bytes, ended: threading.Event | None = None) -> bytes | Failure:
        """Waits for a worker's answer. Raises CancelledError if its session ends first, or the pool is closed."""
        ended = ended or self._closed
        worker, answer = self._take(ended), None
        try:
            answer = worker.ask(request)
            return answer
        except TimeoutError:
            return Failure.timed_out(self._limits)
        except EOFError:
            self._raise_if_ended(ended)
        finally:
            self._release(worker, reusable=answer is not None and len(answer) < _LARGE_ANSWER)
        if worker.process.exitcode == NO_MEMORY:
            most = self._limits.memory.human_readable(True)
            return Failure("out_of_memory", f"reading it took over {most} (limits.memory)")
        return Failure("crashed", f"its reader crashed with status {worker.process.exitcode}")

    def _submit(self, request: bytes, ended: threading.Event) -> Future[bytes | Failure]:
        future: Future[bytes | Failure] = Future()
        with self._lock:
            if len(self._threads) < self.processes():
                # An executor's threads would hold up the program's exit, and refuse work once its main thread ends.
                self._threads.append(threading.Thread(target=self._serve, daemon=True))
                self._threads[-1].start()
            self._requests.put((future, request, ended))
        return future

    def _serve(self) -> None:
        while queued := self._requests.get():
            self._fulfil(*queued)
            del queued  # It may hold a whole file, and the next may be long in coming.

    def _fulfil(self, future: Future[bytes | Failure], request: bytes, ended: threading.Event) -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(self.call(request, ended))
            except Exception as error:
                future.set_exception(error)

    def _raise_if_ended(self, ended: threading.Event) -> None:
        if ended.is_set() or self._closed.is_set():
            raise CancelledError

    def _take(self, ended: threading.Event) -> WorkerProcess:
        while True:
            with self._lock:
                self._raise_if_ended(ended)
                while self._idle:
                    if (worker := self._idle.pop()).process.is_alive():
                        self._busy[worker] = ended
                        self._watchdog.watch(self._busy)
                        return worker
                    worker.close()  # It was killed while idle, which is no fault of the next file.
            self._release(WorkerProcess(self._limits, {threading.get_ident(), *self._callers}), reusable=True)

    def _release(self, worker: WorkerProcess, *, reusable: bool) -> None:
        with self._lock:
            ended = self._busy.pop(worker, self._closed)
            if not self._closed.is_set():
                self._watchdog.watch(self._busy)
                if reusable and not ended.is_set():
                    self._idle.append(worker)
                    return
        worker.close()

    def _close(self) -> None:
        with self._lock:
            self._closed.set()
            for worker in (*self._idle, *self._busy):
                worker.process.kill()
        for _ in self._threads:
            self._requests.put(None)
        for thread in self._threads:
            thread.join()
        while self._idle:
            self._idle.pop().close()
        self._watchdog.close()
