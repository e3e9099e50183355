"""Dagster's own processes, run as a user runs them."""

import os
import socket
import struct
import sys
import time
from contextlib import contextmanager
from pathlib import Path

import psutil

CHECKOUT = Path(__file__).parents[2]
DAGSTER = (sys.executable, "-m", "dagster")


def until(condition, seconds=300):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline, "it did not happen"
        time.sleep(0.5)
    return found


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@contextmanager
def running(*command, cwd=CHECKOUT, **environment):
    """Nothing is left running when it is told to end."""
    variables = os.environ | {"PYTHONPATH": str(CHECKOUT)} | {name: str(each) for name, each in environment.items()}
    process = psutil.Popen(list(map(str, command)), cwd=cwd, env=variables)
    try:
        yield process
    finally:
        family, services = [process, *process.children(recursive=True)], [process, *process.children()]
        process.terminate()
        # On a busy machine Dagster's daemon now and then misses the first word.
        for each in set(psutil.wait_procs(family, 30)[1]).intersection(services):
            each.terminate()
        _, left = psutil.wait_procs(family, 60)
        left = {each: each.cmdline() for each in left if each.status() != psutil.STATUS_ZOMBIE}
        for each in left:
            each.kill()
    assert not left, left


def write_time_zone(path, minutes_after_midnight):
    """A zone of whole minutes, in which it is now that time of day (RFC 8536)."""
    offset = (minutes_after_midnight - int(time.time()) // 60 + 720) % 1_440 - 720
    path.write_bytes(
        b"TZif" + bytes(16) + struct.pack(">6l", 0, 0, 0, 0, 1, 4) + struct.pack(">lBB", offset * 60, 0, 0) + b"TST\0"
    )
