"""One worker process, run by pebble, that answers one request at a time and does not outlive its parent.

Each has a pebble pool to itself. The workers of one pool share a pipe and a lock, so one that is killed while it
sends would block the others.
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
from collections.abc import Container
from concurrent.futures import Future
from contextlib import suppress

import psutil
from pebble import ProcessPool

from dedup_assets.settings import Limits

START_METHOD = "fork" if sys.platform == "linux" else "spawn"
"""Forking takes milliseconds where spawning takes seconds, and needs no `__main__` guard in users' scripts."""

_IMPORT_SECONDS = 10
_WATCHDOG = """
import os, sys
line = ""
for line in sys.stdin: pass
if line.strip(): os.kill(int(line), 9)
"""
"""When its input ends, it kills the process that the last line names."""
_starting = threading.Lock()


class WorkerProcess:
    def __init__(self, limits: Limits, callers: Container[int]) -> None:
        """`callers` are the threads that wait for workers, so an import that they are in will not end first."""
        self._limits = limits
        # A daemonic process, such as Dask's worker, may have no children. Ours end with their parent in any case.
        multiprocessing.current_process().daemon = False
        with _starting:
            inherited = _prepare_to_fork(callers) if START_METHOD == "fork" else {}
            context = multiprocessing.get_context(START_METHOD)
            self.pool = ProcessPool(1, initializer=_initialise, initargs=(limits.memory, inherited), context=context)
            started = self.pool.schedule(os.getpid)
            command = [sys.executable, "-I", "-S", "-c", _WATCHDOG]
            self._watchdog = subprocess.Popen(command, bufsize=0, stdin=subprocess.PIPE, start_new_session=True)
        self._pid = started.result()

    def submit(self, request: bytes) -> Future[bytes | None]:
        """Returns the future answer to a pickled function with its tasks.

        An idle worker sees its parent go. One that hangs in C code sees nothing, so the watchdog is told to kill it.
        """
        self._tell_watchdog(b"%d\n" % self._pid)
        return self.pool.schedule(_answer, (request,), timeout=self._limits.seconds)

    def mark_idle(self) -> None:
        """Disarms the watchdog: if the worker dies now, its process id may soon be another's."""
        self._tell_watchdog(b"\n")

    def is_alive(self) -> bool:
        return any(child.pid == self._pid for child in multiprocessing.active_children())

    def close(self) -> None:
        self.pool.stop()
        self.pool.join()
        self._watchdog.kill()
        self._watchdog.communicate()

    def _tell_watchdog(self, line: bytes) -> None:
        assert self._watchdog.stdin
        with suppress(OSError):
            self._watchdog.stdin.write(line)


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
    # pebble's handler would wait for a reader that hangs in C code.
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


def _answer(request: bytes) -> bytes | None:
    """Returns the pickled list of results, or the pickled error; None if memory ran out."""
    try:
        function, tasks = pickle.loads(request)
        return pickle.dumps([function(task) for task in tasks], pickle.HIGHEST_PROTOCOL)
    except MemoryError:
        return None
    except Exception as error:
        error.add_note(f"In a worker:\n{traceback.format_exc()}")
        with suppress(Exception):
            pickle.loads(pickled := pickle.dumps(error))
            return pickled
        return pickle.dumps(RuntimeError(f"{type(error).__name__}: {error}"))
    except BaseException:  # A reader that exits or panics has crashed, and must not end the run.
        os._exit(1)
