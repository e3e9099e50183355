"""What a format is: the one protocol that built-in readers and users' own implement."""

from collections.abc import Callable
from hashlib import sha256
from typing import Any, Protocol

from msgspec import Struct
from msgspec.structs import replace

from dedup_assets.records import Structure
from dedup_assets.settings import Limits, ReadingSettings

MAX_HEADING = 200
"""Characters of a heading that are kept in the path of each block under it."""
SPACE_WIDTH = 4
"""Points of indentation that a typed space stands for."""
LIST_INDENT, HANGING_INDENT = 36, 18
"""Points by which a level of a list is indented where the file does not say, and by which its marks hang out."""
UNREAD = "\ufffd"
"""What OCR puts for writing that it cannot read."""


class Sharing(Struct, eq=False):
    """Lets one file's pages be read by several processes. See `formats.parts`."""

    processes: int
    idle: bool
    """Some of them would have nothing else to do."""
    done: dict[Callable[..., Any], list[Any]] = {}
    """What each function has given for its pages."""


class ReadOptions(Struct, frozen=True):
    limits: Limits = Limits()
    reading: ReadingSettings = ReadingSettings()
    passwords: tuple[str, ...] = ()
    encoding: str | None = None
    """The file's text encoding, if that is known."""
    sharing: Sharing | None = None
    """For built-in readers only."""

    def without_ocr(self) -> "ReadOptions":
        return replace(self, reading=self.reading.model_copy(update={"ocr": False}))


class Format(Protocol):
    """Recognises and reads one kind of file.

    A format may also have `media_types`, those that `read` gives, and `takes_from`, those under which its files were
    stored before it was added. They spare files of other types from being read again when it changes. One with
    `read_model(data, options)` gives the same-text proof a model, which is otherwise made from its blocks.
    """

    @property
    def version(self) -> str:
        """Raise it when `read` gives another result for the same bytes; `reprocess` then reads those files again."""

    def recognises(self, data: bytes) -> bool: ...

    def read(self, data: bytes, options: ReadOptions) -> Structure:
        """Raises UnreadableError, or anything else, for a file that it cannot read."""


class Outline:
    """The headings that a reader has passed and that are still in force."""

    def __init__(self) -> None:
        self.path: tuple[str, ...] = ()
        self._levels: list[int] = []

    def enter(self, level: int, heading: str) -> None:
        """Opens a section. A lower level is a more important heading."""
        self._levels = [*(each for each in self._levels if each < level), level]
        self.path = (*self.path[: len(self._levels) - 1], " ".join(heading[:MAX_HEADING].split()))

    def leave(self) -> None:
        """Closes all sections, so that what follows, such as a note, is under no heading."""
        self.path, self._levels = (), []


def digest(data: bytes | str) -> str:
    """The SHA-256 in hexadecimal, as it stands for content in `Structure.unseen`."""
    return sha256(data if isinstance(data, bytes) else data.encode(errors="surrogatepass")).hexdigest()


def with_unix_line_ends(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def has_little_text(structure: Structure) -> bool:
    """Whether there is only a stray word or two, so that a picture is better known by its perceptual hash."""
    return sum(len(block.text) for block in structure.blocks) < 60


def flag_partial(structure: Structure, flags: list[str], problem: str) -> None:
    """Records that some of a file could not be read. The first problem is the one that is kept."""
    structure.partial = True
    structure.flags = list(dict.fromkeys([*structure.flags, *flags]))
    structure.problem = structure.problem or problem
