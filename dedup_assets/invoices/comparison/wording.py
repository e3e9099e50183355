"""All that an invoice's file says, in the form in which it is stored for comparing."""

import zlib
from collections.abc import Iterable
from enum import IntEnum
from hashlib import blake2b

import msgspec
from msgspec import Struct

MAX_PIECES = 5_000
"""Of a longer file the rest is stored as a digest, which keeps two files apart but cannot say where they differ."""
LINE = "line "
"""The section of an e-invoice's line is this and its amount in hundredths."""


class Zone(IntEnum):
    """The part of a file in which something stands."""

    OTHER = 0
    BUYER = 1
    ITEMS = 2
    ENCLOSURE = 3
    """A page before or after the invoice's own, or the header of a mail."""


class Cell(Struct, frozen=True, array_like=True, omit_defaults=True):
    """A line of a page, or one part of it where wide gaps part it."""

    text: str
    page: int
    row: int
    """Cells at one height share it. It rises through the file."""
    zone: Zone = Zone.OTHER
    sure: bool = True
    """False where OCR doubts its reading."""


class Value(Struct, frozen=True, array_like=True, omit_defaults=True):
    """The text of an element or attribute of an e-invoice."""

    text: str
    section: str
    """The same in every syntax: `seller`, `buyer`, a LINE, or nothing."""
    path: str
    """The names of the element and its parent, and that of the attribute."""


class Wording(Struct, frozen=True, omit_defaults=True):
    cells: list[Cell] = []
    month_first: bool = False
    """The pages write 03/04 for the fourth of March."""
    values: list[Value] = []
    syntax: str = ""
    """The name of the XML's invoice element."""
    links: list[str] = []
    unread: list[str] = []
    """Digests of what is no text: attached files, signatures, pictures, and what lies beyond MAX_PIECES."""


def pack(wording: Wording) -> bytes:
    beyond = [cell.text for cell in wording.cells[MAX_PIECES:]] + [value.text for value in wording.values[MAX_PIECES:]]
    kept = msgspec.structs.replace(
        wording,
        cells=wording.cells[:MAX_PIECES],
        values=wording.values[:MAX_PIECES],
        unread=sorted({*wording.unread, *([digest("text", beyond)] if beyond else [])}),
    )
    return zlib.compress(msgspec.msgpack.encode(kept))


def unpack(packed: bytes) -> Wording:
    return msgspec.msgpack.decode(zlib.decompress(packed), type=Wording) if packed else Wording()


def digest(what: str, texts: Iterable[str]) -> str:
    """An entry for `Wording.unread`."""
    return f"{what} {blake2b(' '.join(texts).encode(errors='replace'), digest_size=12).hexdigest()}"
