"""One worker process, which answers one request at a time, and the watchdog that lets none outlive its parent.

Each has a pipe to itself. Where workers share a pipe and a lock, one that is killed while it sends blocks the others.
"""

import gc
import multiprocessing
import os
import pickle
import signal
import stat
import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Container, Iterable
from contextlib import suppress
from multiprocessing.connection import Connection

import psutil

from dedup_assets.errors import DedupError
from dedup_assets.settings import Limits

START_METHOD = "fork" if sys.platform == "linux" else "spawn"
"""Forking takes milliseconds where spawning takes seconds, and needs no `__main__` guard in users' scripts."""
NO_MEMORY = 112
"""The exit status of a worker that has reached `limits.memory`."""

_IMPORT_SECONDS = 10
_LONGEST_WAIT = 2_000_000
"""In seconds. The system call takes no more."""
_WATCHDOG = """
import os, sys
line = ""
for line in sys.stdin: pass
for pid in line.split():
    try: os.kill(int(pid), 9)
    except OSError: pass
"""
"""When its input ends, it kills the processes that the last line names."""
_starting = threading.Lock()


class WorkerProcess:
    def __init__(self, limits: Limits, callers: Container[int]) -> None:
        """`callers` are the threads that wait for workers, so an import that they are in will not end first."""
        self._seconds = min(limits.seconds, _LONGEST_WAIT)
        # A daemonic process, such as Dask's worker, may have no children. Ours end with their parent in any case.
        multiprocessing.current_process().daemon = False
        with _starting:
            self._pipe, far_end = multiprocessing.Pipe()
            with far_end:
                inherited = _prepare_to_fork(callers) if START_METHOD == "fork" else {}
                inherited.pop(far_end.fileno(), None)
                context = multiprocessing.get_context(START_METHOD)
                self.process = context.Process(target=_serve, args=(far_end, limits.memory, inherited))  # type: ignore[attr-defined]
                self.process.start()
        try:
            self._pipe.recv_bytes()
        except (EOFError, OSError) as error:
            self.close()
            raise DedupError(f"a worker process ended with status {self.process.exitcode} as it started") from error
        self._size_at_start = self._size()

    def ask(self, request: bytes) -> bytes:
        """Returns the answer to a pickled function with its tasks. Raises TimeoutError, or EOFError if it has died."""
        try:
            self._pipe.send_bytes(request)
            if self._pipe.poll(self._seconds):
                return self._pipe.recv_bytes()
        except OSError as error:
            raise EOFError from error
        raise TimeoutError

    def growth(self) -> int:
        """The bytes of memory that it has taken since it started."""
        return self._size() - self._size_at_start

    def _size(self) -> int:
        with suppress(psutil.Error):
            return int(psutil.Process(self.process.pid).memory_info().rss)
        return 0

    def close(self) -> None:
        self.process.kill()
        self.process.join()
        self._pipe.close()


class Watchdog:
    """An idle worker sees its parent go. One that hangs in C code sees nothing, so this small process kills it."""

    def __init__(self) -> None:
        command = [sys.executable, "-I", "-S", "-c", _WATCHDOG]
        with _starting:
            self._process = subprocess.Popen(command, bufsize=0, stdin=subprocess.PIPE, start_new_session=True)

    def watch(self, busy: Iterable[WorkerProcess]) -> None:
        """Idle workers are left out: if one dies, its process id may soon be another's."""
        assert self._process.stdin
        with suppress(OSError):
            self._process.stdin.write(b" ".join(b"%d" % worker.process.pid for worker in busy) + b"\n")

    def close(self) -> None:
        self._process.kill()
        self._process.communicate()


def _prepare_to_fork(callers: Container[int]) -> dict[int, os.stat_result]:
    """Returns the open sockets and pipes, once other threads' imports have ended: they would stay locked in a fork."""
    deadline = time.monotonic() + _IMPORT_SECONDS
    while time.monotonic() < deadline and any(
        frame.f_code.co_filename.startswith("<frozen importlib")
        for thread, top in sys._current_frames().items()
        if thread not in callers
        for frame, _ in traceback.walk_stack(top)
    ):
        time.sleep(0.005)
    found = {}
    # Descriptors are numbered from the lowest that is free, so they lie close to their count.
    for descriptor in range(3, psutil.Process().num_fds() + 1024):
        with suppress(OSError):
            if stat.S_IFMT((status := os.fstat(descriptor)).st_mode) in (stat.S_IFSOCK, stat.S_IFIFO):
                found[descriptor] = status
    return found


def _initialise(memory: int, inherited: dict[int, os.stat_result]) -> None:
    # Collecting what was inherited would cost a tenth of a second and its pages, and might close connections.
    gc.freeze()
    if _starting.locked():  # The parent held it as it forked, and a writer starts workers of its own.
        _starting.release()
    # Ctrl-C is for the parent to handle, and an inherited handler would wait for a reader that hangs in C code.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    # A socket or pipe stays open while any copy does. Their numbers stay taken, as old objects still hold them.
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor, status in inherited.items():
        with suppress(OSError):
            if os.path.samestat(os.fstat(descriptor), status):
                os.dup2(nothing, descriptor)
    if hasattr(psutil, "RLIMIT_DATA"):
        process = psutil.Process()
        ceiling, hard = process.memory_info().data + memory, process.rlimit(psutil.RLIMIT_DATA)[1]
        process.rlimit(psutil.RLIMIT_DATA, (ceiling if hard < 0 else min(ceiling, hard), hard))


def _serve(pipe: Connection, memory: int, inherited: dict[int, os.stat_result]) -> None:
    try:
        _initialise(memory, inherited)
        pipe.send_bytes(b"")
        while True:
            pipe.send_bytes(_answer(pipe.recv_bytes()))
    except MemoryError:
        os._exit(NO_MEMORY)
    finally:  # The parent has gone, or a reader has exited or panicked. None of the parent's clean-up may run here.
        os._exit(1)


def _answer(request: bytes) -> bytes:
    """Returns the pickled results with the seconds that they took, or the pickled error."""
    try:
        began = time.monotonic()
        function, tasks = pickle.loads(request)
        results = [function(task) for task in tasks]
        return pickle.dumps((results, time.monotonic() - began), pickle.HIGHEST_PROTOCOL)
    except MemoryError:
        raise
    except Exception as error:
        error.add_note(f"In a worker:\n{traceback.format_exc()}")
        with suppress(Exception):
            pickle.loads(pickled := pickle.dumps(error))
            return pickled
        return pickle.dumps(RuntimeError(f"{type(error).__name__}: {error}"))
