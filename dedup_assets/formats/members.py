"""Collects the files inside one archive or mail, within the limits and under names of their own."""

import re
from collections import Counter

from dedup_assets.errors import UnreadableError
from dedup_assets.records import Member
from dedup_assets.settings import Limits

MAX_NAME = 1_000
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f\ud800-\udfff]")


class Members:
    def __init__(self, limits: Limits) -> None:
        self.limits = limits
        self.found: list[Member] = []
        self._size = 0
        self._names: Counter[str] = Counter()

    def add(self, name: str, data: bytes = b"", skip: tuple[str, str] | None = None) -> None:
        self._size += len(data)
        check_limits(len(self.found) + 1, self._size, self.limits)
        self.found.append(Member(self._unique(name), data, skip))

    def _unique(self, name: str) -> str:
        name = unique = _UNPRINTABLE.sub(" ", name[-MAX_NAME:]).strip() or "unnamed"
        stem, dot, suffix = name.rpartition(".") if "." in name.rpartition("/")[2][1:] else (name, "", "")
        while unique in self._names:
            self._names[name] += 1
            unique = f"{stem} ({self._names[name]}){dot}{suffix}"
        self._names[unique] = 1
        return unique


def check_limits(count: int, size: int, limits: Limits) -> None:
    if count > limits.members:
        raise UnreadableError("too_many_members", f"It holds more than {limits.members:,} files.")
    if size > limits.unpacked_size:
        raise UnreadableError("unpacks_too_large", f"It unpacks to more than {limits.unpacked_size:,} bytes.")
