"""One worker process, which answers one request at a time and never outlives its parent.

It is forked. That takes milliseconds where spawning takes seconds, needs no `__main__` guard in users' scripts,
and works inside Dask's daemonic workers. It shares no queue or lock, so its death disturbs no other process.
"""

import fcntl
import gc
import os
import pickle
import resource
import signal
import stat
import sys
import threading
import time
import traceback
from collections.abc import Container
from contextlib import suppress
from multiprocessing.connection import Connection, Pipe

OUT_OF_MEMORY = 99
"""An exit status."""

_IMPORT_SECONDS = 10
_OBJECTS_BETWEEN_COLLECTIONS = 2_000_000
"""A file's blocks all live until it is answered, so garbage is collected after that, when it costs next to nothing."""
_forking = threading.Lock()


class Process:
    def __init__(self, memory: int, callers: Container[int]) -> None:
        """`callers` are threads that only wait for workers, so an import that they are in will not end first."""
        _wait_for_imports(callers)
        with _forking:
            self.channel, theirs = Pipe()
            watched, self._lifeline = Pipe(duplex=False)
            self._pid = os.fork()
            if not self._pid:
                _live(theirs, watched, memory)
            theirs.close()
            watched.close()

    def end(self) -> int:
        """Kills it unless it has ended, and returns its exit status, which is negative for a signal."""
        status = 0
        # A program that ignores SIGCHLD has no children to wait for.
        with suppress(ChildProcessError, ProcessLookupError):
            os.kill(self._pid, signal.SIGKILL)
            status = os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
        self.channel.close()
        self._lifeline.close()
        return status


def _wait_for_imports(callers: Container[int]) -> None:
    """A module that another thread is importing would stay half made, and locked, in the child."""
    deadline = time.monotonic() + _IMPORT_SECONDS
    while time.monotonic() < deadline and any(
        frame.f_code.co_filename.startswith("<frozen importlib")
        for thread, top in sys._current_frames().items()
        if thread not in callers
        for frame, _ in traceback.walk_stack(top)
    ):
        time.sleep(0.005)


def _live(channel: Connection, lifeline: Connection, memory: int) -> None:
    status = 1
    try:
        # Collecting what was inherited would copy its pages, and might close the parent's connections.
        gc.freeze()
        gc.enable()
        gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        signal.signal(signal.SIGTERM, signal.SIG_DFL)
        _let_go_of_inherited(keep=(0, 1, 2, channel.fileno(), lifeline.fileno()))
        if sys.platform == "linux":
            _end_with(lifeline)
            _limit_memory(memory)
        while True:
            channel.send_bytes(_answer(channel.recv_bytes()))
            gc.collect(0)
    except MemoryError:
        status = OUT_OF_MEMORY
    finally:
        os._exit(status)


def _answer(request: bytes) -> bytes:
    """The pickled list of results, or the pickled error."""
    try:
        function, tasks = pickle.loads(request)
        return pickle.dumps([function(task) for task in tasks], pickle.HIGHEST_PROTOCOL)
    except MemoryError:
        raise
    except Exception as error:
        error.add_note(f"In a worker:\n{traceback.format_exc()}")
        with suppress(Exception):
            pickle.loads(pickled := pickle.dumps(error))
            return pickled
        return pickle.dumps(RuntimeError(f"{type(error).__name__}: {error}"))


def _let_go_of_inherited(keep: Container[int]) -> None:
    """A socket or pipe stays open while any copy does. Their numbers stay taken, as old objects still hold them."""
    nothing = os.open(os.devnull, os.O_RDWR)
    for descriptor in map(int, os.listdir("/dev/fd")):  # noqa: PTH208
        with suppress(OSError):
            if descriptor not in keep and stat.S_IFMT(os.fstat(descriptor).st_mode) in (stat.S_IFSOCK, stat.S_IFIFO):
                os.dup2(nothing, descriptor)


def _end_with(lifeline: Connection) -> None:
    """The kernel kills this process when the pipe's other end closes, even if a reader hangs in C code."""
    fcntl.fcntl(lifeline, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(lifeline, fcntl.F_SETSIG, signal.SIGKILL)
    fcntl.fcntl(lifeline, fcntl.F_SETFL, os.O_ASYNC)
    if lifeline.poll():
        raise EOFError


def _limit_memory(memory: int) -> None:
    with open("/proc/self/statm") as pages:  # noqa: PTH123
        ceiling = int(pages.read().split()[5]) * resource.getpagesize() + memory
    hard = resource.getrlimit(resource.RLIMIT_DATA)[1]
    resource.setrlimit(resource.RLIMIT_DATA, (ceiling if hard < 0 else min(ceiling, hard), hard))
