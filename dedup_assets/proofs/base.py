"""What a proof is."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

from msgspec import Struct

from dedup_assets import formats
from dedup_assets.formats.base import ReadOptions
from dedup_assets.formats.model import Model
from dedup_assets.invoices import Invoice
from dedup_assets.records import NormalisedText, Structure
from dedup_assets.settings import InvoiceSettings


class FileDifference(Struct, frozen=True):
    """One reason why two files are not one document."""

    what: str
    """Such as `text`, `bold` or `what the page shows`."""
    place: str = ""
    """In the first file: a page, line or paragraph, and the words there. Empty for the file as a whole."""
    first: str = ""
    second: str = ""
    """What each file has there, if that can be put into words."""

    def __str__(self) -> str:
        sides = f": {self.first or 'none'} against {self.second or 'none'}" if self.first or self.second else ""
        return f"{self.place}: {self.what}{sides}" if self.place else f"{self.what}{sides}"


class Mismatch(NamedTuple):
    """A difference between two models, from one position to another."""

    what: str
    start: int
    end: int
    first: str = ""
    second: str = ""


@dataclass
class ComparedFile:
    """A file that is being compared. It is read when a proof first needs its type or model."""

    data: bytes
    options: ReadOptions
    invoice: Invoice | None = None
    owner: str = ""
    suppliers: InvoiceSettings | None = None
    """The settings under which its invoice is compared."""

    @cached_property
    def type(self) -> str:
        """Such as `pdf` or `image`."""
        return formats.type_name(formats.media_type_of(self.data, self.options))

    @cached_property
    def model(self) -> Model:
        """Raises UnreadableError."""
        return formats.read_model(self.data, self.options)


class ParsedFile(NamedTuple):
    """What the pipeline has made of a file before any proof looks at it."""

    structure: Structure
    text: NormalisedText


class Proof(Protocol):
    """A reason why two files are one document. It ignores a short, documented list of things, and nothing else.

    `blocking_keys` nominate pairs, and `differences` decides them. The other methods only save work.
    """

    name: str
    """The `reason` of a duplicate, and the setting under `[proofs]` that turns it off."""
    version: str
    """Raise it when any method gives another result. Stored files are then compared again."""

    def differences(self, first: ComparedFile, second: ComparedFile) -> Iterator[FileDifference] | None:
        """Yields where two files differ; nothing if the proof holds. Returns None for files that it is not about."""

    def blocking_keys(self, reading: ParsedFile) -> list[bytes]:
        """Cheap keys, taken of every file. Only files that share one are compared."""
        return []

    def fingerprint(self, file: ComparedFile) -> bytes:
        """A digest that proves a copy without comparing the pair. Unequal ones prove nothing."""
        return b""

    def sketch(self, file: ComparedFile) -> bytes:
        """A summary by which candidates are picked where many files share a key: equal ones, or the `nearest`."""
        return b""

    def nearest(self, sketch: bytes, others: Sequence[bytes]) -> list[int]:
        """The positions of the other sketches that may be of a copy, the likeliest first."""
        return []
