"""What a format is: the one protocol that built-in readers and users' own implement."""

from typing import Protocol

from msgspec import Struct

from dedup_assets.records import Structure
from dedup_assets.settings import Limits, Reading


class ReadOptions(Struct, frozen=True):
    limits: Limits = Limits()
    reading: Reading = Reading()
    passwords: tuple[str, ...] = ()


class Format(Protocol):
    version: str
    """Raise it when `read` gives another result for the same bytes; `reprocess` then reads those files again."""

    def recognises(self, data: bytes) -> bool: ...

    def read(self, data: bytes, options: ReadOptions) -> Structure:
        """Raises UnreadableError, or anything else, for a file that it cannot read."""
        ...
