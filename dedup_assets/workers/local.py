"""Sends requests to this machine's processes, first come first served, each from a thread that waits for it."""

import threading
from collections.abc import Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from queue import SimpleQueue

from dedup_assets.settings import Settings
from dedup_assets.workers.pool import Failure, Pool, Submit

Answer = Future[bytes | Failure]


class ThisMachine:
    def __init__(self, settings: Settings) -> None:
        self._size = settings.workers
        self._pool = Pool(settings.limits)
        self._queue: SimpleQueue[tuple[bytes, threading.Event, Answer] | None] = SimpleQueue()
        # An executor's threads would hold up the program's exit, and refuse work once its main thread has ended.
        for _ in range(self._size):
            threading.Thread(target=self._serve, name="dedup-assets-worker", daemon=True).start()

    def processes(self) -> int:
        if self._pool.closed:
            raise RuntimeError("the home has been closed")
        return self._size

    def start(self, processes: int) -> None:
        self._pool.start(min(processes, self._size))

    @contextmanager
    def session(self) -> Iterator[Submit]:
        """What is still at work when it ends is killed."""
        ended, caller = threading.Event(), threading.get_ident()

        def submit(request: bytes) -> Answer:
            answer = Answer()
            self._queue.put((request, ended, answer))
            return answer

        self._pool.callers.add(caller)
        try:
            yield submit
        finally:
            ended.set()
            self._pool.callers.discard(caller)

    def close(self) -> None:
        self._pool.close()
        for _ in range(self._size):
            self._queue.put(None)

    def _serve(self) -> None:
        for request, ended, answer in iter(self._queue.get, None):
            if answer.set_running_or_notify_cancel():
                try:
                    answer.set_result(self._pool.call(request, ended.is_set))
                except Exception as error:
                    answer.set_exception(error)
