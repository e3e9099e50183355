"""Keeps a pool busy with a stream of tasks, runs the parts of those that split, and finds the task behind a failure."""

import pickle
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import Future
from contextlib import suppress
from operator import call
from queue import Empty, SimpleQueue
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from dedup_assets.settings import Limits
from dedup_assets.workers.pool import Failure, Submit

_QUEUED_PER_PROCESS = 4


class Split(Struct):
    """A task's answer that it has parts, which any worker may do. They go before the tasks that are still to come.

    `limits.seconds` holds for the sum of all that the task takes. If a part fails, the task does.
    """

    parts: Sequence[Callable[[], Any]]
    join: Callable[[list[Any]], Any]
    """Is given the parts' results in order, in a worker. It returns the task's result, or splits again."""


class _SplitTask(Struct):
    task: Any
    split: Split
    seconds: float
    results: dict[int, Any] = {}
    failed: bool = False


class _Request(Struct):
    function: Callable[[Any], Any]
    tasks: list[Any]
    parent: _SplitTask | None = None
    part: int | None = None
    """Which of the parent's parts it is; None for their join."""
    last_try: bool = False

    @property
    def is_wanted(self) -> bool:
        return not (self.parent and self.parent.failed)


class Schedule:
    """The state of one call of `Workers.map`."""

    def __init__(self, function: Callable[[Any], Any], chunks: Iterable[list[Any]], limits: Limits) -> None:
        self._stream = (_Request(function, chunk) for chunk in chunks if chunk)
        self._limits = limits
        self._waiting: deque[_Request] = deque()
        self._running: dict[Future[bytes | Failure], _Request] = {}

    def has_work(self) -> bool:
        """Whether a request is left to submit."""
        if not self._waiting and (request := next(self._stream, None)):
            self._waiting.append(request)
        return bool(self._waiting)

    def run(self, submit: Submit, processes: Callable[[], int]) -> Iterator[tuple[Any, Any]]:
        finished: SimpleQueue[Future[bytes | Failure]] = SimpleQueue()
        results: list[tuple[Any, Any]] = []
        try:
            while True:
                room = _QUEUED_PER_PROCESS * processes()
                while len(self._running) < room and self.has_work():
                    if (request := self._waiting.popleft()).is_wanted:
                        future = submit(pickle.dumps((request.function, request.tasks), pickle.HIGHEST_PROTOCOL))
                        self._running[future] = request
                        future.add_done_callback(finished.put)
                yield from results
                if not self._running:
                    return
                results = []
                with suppress(Empty):  # A cluster may have grown, or been lost.
                    future = finished.get(timeout=1)
                    if future in self._running:
                        results = list(self._receive(self._running.pop(future), future.result()))
        finally:
            for future in self._running:
                future.cancel()

    def _receive(self, request: _Request, answer: bytes | Failure) -> Iterator[tuple[Any, Any]]:
        if not isinstance(answer, Failure):
            if isinstance(loaded := pickle.loads(answer), Exception):
                raise loaded
            results, seconds = loaded
        elif request.last_try or (len(request.tasks) == 1 and answer.cause != "crashed"):
            results, seconds = [answer], 0
        else:
            # Something else may have killed the process, so a crash always gets a second try.
            self._waiting.extend(replace(request, tasks=[task], last_try=True) for task in request.tasks)
            return
        if request.parent:
            yield from self._advance(request.parent, request.part, results[0], seconds)
            return
        for task, result in zip(request.tasks, results, strict=True):
            if isinstance(result, Split):
                self._queue_parts(_SplitTask(task, result, seconds / len(results)))
            else:
                yield task, result

    def _advance(self, parent: _SplitTask, part: int | None, result: Any, seconds: float) -> Iterator[tuple[Any, Any]]:
        """Takes the result of a part, or of the join."""
        parent.seconds += seconds
        if parent.seconds > self._limits.seconds:
            result = Failure.timed_out(self._limits)
        if isinstance(result, Failure):
            parent.failed = True
            for future in [future for future, request in self._running.items() if not request.is_wanted]:
                future.cancel()
                del self._running[future]
            yield parent.task, result
        elif part is not None:
            parent.results[part] = result
            if len(parent.results) == len(parent.split.parts):
                in_order = [each for _, each in sorted(parent.results.items())]
                self._waiting.appendleft(_Request(parent.split.join, [in_order], parent))
        elif isinstance(result, Split):
            self._queue_parts(_SplitTask(parent.task, result, parent.seconds))
        else:
            yield parent.task, result

    def _queue_parts(self, parent: _SplitTask) -> None:
        self._waiting.extend(_Request(call, [each], parent, part) for part, each in enumerate(parent.split.parts))
