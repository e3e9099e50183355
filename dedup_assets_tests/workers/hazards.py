"""A format whose files do to their reader what they say, and ways to watch processes."""

import os
import re
import signal
import time
from contextlib import suppress
from pathlib import Path

import psutil

from dedup_assets.records import Block, Kind, Structure

FORMAT = f"{__name__}:Hazard"


def act(order):
    verb, _, path = order.partition(" ")
    if verb == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    if verb == "exit":
        raise SystemExit
    if verb == "swell":
        bytearray(1 << 40)
    if verb == "raise":
        raise KeyError(path)
    if verb == "hang" or (verb == "hang-once" and not Path(path).exists()):
        if path:
            Path(f"{path}.new").write_text(f"{os.getpid()} {os.getppid()}")
            Path(f"{path}.new").rename(path)
        re.fullmatch("(a+)+", "a" * 99 + "b")  # in C, so no other thread of this process gets a turn
    return order


class Hazard:
    media_type = "text/x-hazard"
    version = "1"

    def recognises(self, data):
        return data.startswith(b"hazard: ")

    def read(self, data, options):
        order = act(data.decode().removeprefix("hazard: "))
        return Structure(media_type=self.media_type, blocks=[Block(Kind.PARAGRAPH, order)])


def eventually(condition, seconds=90):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it did not happen in time"
        time.sleep(0.02)
    return result


def hanging(path):
    """The process that hangs on this order, and its parent."""
    eventually(path.exists)
    return [psutil.Process(int(pid)) for pid in path.read_text().split()]


def has_ended(process):
    with suppress(psutil.NoSuchProcess):
        return not process.is_running() or process.status() == psutil.STATUS_ZOMBIE
    return True
