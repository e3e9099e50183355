"""What a format is: the one protocol that built-in readers and users' own implement."""

from typing import Protocol

from msgspec import Struct

from dedup_assets.records import Structure
from dedup_assets.settings import Limits, Reading

MAX_HEADING = 200
"""Characters of a heading that are kept in the path of each block under it."""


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


class Outline:
    """The headings that a reader has passed and that are still in force."""

    def __init__(self) -> None:
        self.path: tuple[str, ...] = ()
        self._levels: list[int] = []

    def enter(self, level: int, heading: str) -> None:
        """A lower level is a more important heading."""
        self._levels = [*(each for each in self._levels if each < level), level]
        self.path = (*self.path[: len(self._levels) - 1], " ".join(heading[:MAX_HEADING].split()))


def with_unix_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def has_little_text(structure: Structure) -> bool:
    """A picture with a stray word or two is known by its looks, not by what OCR made of them."""
    return sum(len(block.text) for block in structure.blocks) < 60
