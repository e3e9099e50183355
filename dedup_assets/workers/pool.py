"""Keeps worker processes warm, and holds each request to the limits. It serves a home and a Dask worker alike."""

import threading
import time
from collections.abc import Callable
from concurrent.futures import CancelledError, Future
from contextlib import suppress

from msgspec import Struct

from dedup_assets.settings import Limits
from dedup_assets.workers.process import OUT_OF_MEMORY, Process

_GLANCE_SECONDS = 0.02


class Failure(Struct):
    """Stands for the result of a task that took its process down."""

    cause: str
    detail: str


Submit = Callable[[bytes], Future[bytes | Failure]]
"""Takes a pickled function with its tasks, and promises their pickled results."""


class Pool:
    """Has as many processes as threads have called it at once."""

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self._idle: list[Process] = []
        self.closed = False
        self._guard = threading.Lock()
        self.callers: set[int] = set()
        """The threads that are waiting for its results."""

    def start(self, processes: int) -> None:
        for process in [self._take() for _ in range(processes)]:
            self._give_back(process, sound=True)

    def call(self, request: bytes, abandoned: Callable[[], bool] = lambda: False) -> bytes | Failure:
        process = self._take()
        answer = None
        try:
            with suppress(EOFError, OSError):
                process.channel.send_bytes(request)
                if not self._await(process, abandoned):
                    return Failure("timed_out", f"reading it took over {self._limits.seconds:g} s (limits.seconds)")
                answer = process.channel.recv_bytes()
                return answer
        finally:
            status = self._give_back(process, sound=answer is not None)
        if status == OUT_OF_MEMORY:
            most = self._limits.memory.human_readable(True)
            return Failure("out_of_memory", f"reading it took over {most} (limits.memory)")
        return Failure("crashed", f"its reader crashed with status {status}")

    def close(self) -> None:
        """A call that is under way ends its own process, and raises CancelledError."""
        with self._guard:
            idle, self._idle, self.closed = self._idle, [], True
        for process in idle:
            process.end()

    def _take(self) -> Process:
        with self._guard:
            if self.closed:
                raise CancelledError
            while self._idle:
                process = self._idle.pop()
                if not process.channel.poll():
                    return process
                process.end()  # it was killed while idle, which is no fault of the next file
        return Process(self._limits.memory, {threading.get_ident(), *self.callers})

    def _give_back(self, process: Process, *, sound: bool) -> int | None:
        with self._guard:
            if sound and not self.closed:
                self._idle.append(process)
                return None
        return process.end()

    def _await(self, process: Process, abandoned: Callable[[], bool]) -> bool:
        deadline = time.monotonic() + self._limits.seconds
        while not process.channel.poll(_GLANCE_SECONDS):
            if self.closed or abandoned():
                raise CancelledError
            if time.monotonic() > deadline:
                return False
        return True
