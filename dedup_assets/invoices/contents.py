"""All that an invoice's file says, in the form in which it is stored for comparing."""

import re
import zlib
from collections.abc import Iterable
from enum import IntEnum
from hashlib import blake2b

from msgspec import Struct, msgpack
from msgspec.structs import replace

MAX_PIECES = 5_000
"""Of a longer file the rest is stored as a digest, which keeps two files apart but cannot say where they differ."""
UNREAD_WRITING = "writing"
"""Among what is unread: OCR passed over some. It is never the same as another file's."""
LINE = "line "
"""The section of an e-invoice's line is this and its amount in hundredths."""
_TOPICS = {
    "attribute": "@",
    "start": "StartDate|DataInizio",
    "end": "EndDate|DataFine",
    "due": "DueDate|DataScadenza",
    "delivered": "ActualDeliveryDate|OccurrenceDateTime",
    "address": "Address|^Country/|^Sede/",
    "quantity": "(?:Invoiced|Credited|Billed)Quantity|Quantita",
    "price": "/PriceAmount|^NetPrice.*Amount|PrezzoUnitario",
    "payable": "PayableAmount",
    "order": "^OrderReference/ID|^BuyerOrderReferencedDocument/(?:IssuerAssigned)?ID|^DatiOrdineAcquisto/",
    "text": "(?:Note|Content|Description|Name|Causale|Descrizione|Denominazione)$",
}


class Zone(IntEnum):
    """The part of a file in which something stands."""

    OTHER = 0
    BUYER = 1
    ITEMS = 2
    ENCLOSURE = 3
    """A page before or after the invoice's own, or the header of a mail."""


class PageCell(Struct, frozen=True, array_like=True, omit_defaults=True):
    """A line of a page, or one part of it where wide gaps part it."""

    text: str
    page: int
    row: int
    """Cells at one height share it. It rises through the file."""
    zone: Zone = Zone.OTHER
    sure: bool = True
    """False where OCR doubts its reading."""


class XmlValue(Struct, frozen=True, array_like=True, omit_defaults=True):
    """The text of an element or attribute of an e-invoice."""

    text: str
    section: str
    """The same in every syntax: `seller`, `buyer`, a LINE, or nothing."""
    path: str
    """The names of the element and its parent, and that of the attribute."""

    @property
    def zone(self) -> Zone:
        return Zone.ITEMS if self.section.startswith(LINE) else Zone.BUYER if self.section == "buyer" else Zone.OTHER

    @property
    def topic(self) -> str:
        """What the element is about, in any syntax: the first of the topics that matches its path."""
        return next((topic for topic, pattern in _TOPICS.items() if re.search(pattern, self.path)), "")


class InvoiceContents(Struct, frozen=True, omit_defaults=True):
    cells: list[PageCell] = []
    month_first: bool = False
    """The pages write 03/04 for the fourth of March."""
    values: list[XmlValue] = []
    syntax: str = ""
    """The name of the XML's invoice element."""
    links: list[str] = []
    transfers: list[str] = []
    """What its payment codes would tell a bank."""
    unread: list[str] = []
    """Digests of what is no text: attached files, signatures, pictures, and what lies beyond MAX_PIECES."""


def pack(contents: InvoiceContents) -> bytes:
    beyond = [each.text for pieces in (contents.cells, contents.values) for each in pieces[MAX_PIECES:]]
    unread = sorted({*contents.unread, *([digest("text", beyond)] if beyond else [])})
    kept = replace(contents, cells=contents.cells[:MAX_PIECES], values=contents.values[:MAX_PIECES], unread=unread)
    return zlib.compress(msgpack.encode(kept))


def unpack(packed: bytes) -> InvoiceContents:
    return msgpack.decode(zlib.decompress(packed), type=InvoiceContents) if packed else InvoiceContents()


def digest(what: str, texts: Iterable[str]) -> str:
    """An entry for `InvoiceContents.unread`."""
    return f"{what} {blake2b(' '.join(texts).encode(errors='replace'), digest_size=12).hexdigest()}"
