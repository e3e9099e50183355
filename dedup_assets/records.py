"""The small typed records that pass between feeds, formats, stages and the store."""

from collections import Counter
from collections.abc import Sequence
from datetime import date, datetime
from enum import StrEnum
from typing import Any

from msgspec import Struct

NO_OWNER = ""
"""Stands for an unknown owner. It is not NULL, because NULLs pass every unique index."""

PURGED = "purged"
"""The reason of a purged delivery, and the flag of a purged document."""

INVOICE_COPY = "invoice_copy"
"""The flag, and the hold, of a document whose invoice is paid through another document."""

POSSIBLE_BILL = "possible_bill"
"""The hold of a document that may be a bill, and was not read as an invoice."""

RECEIPT = "receipt"
"""The flag of a document that confirms the payment of an invoice which came before it. It is no payable."""

EXPORTED_PAYABLES = "export:payables"
"""The consumer under whose name `export changes --view payables` is planned."""

SAME_BYTES, SAME_INVOICE, REVIEWER = "same_bytes", "same_invoice", "reviewer"
"""The reasons of duplicates that the judge itself finds. `proofs.REASONS` has all."""

Box = tuple[int, int, int, int]
"""Left, top, right and bottom, in points from the top left corner of the page as it is shown."""

Span = tuple[int, int]
"""The offsets at which a piece of a text begins and ends."""

Report = Counter[str]
"""What a stage did, as counts by name."""


class Outcome(StrEnum):
    PENDING = "pending"
    NEW = "new"
    DUPLICATE = "duplicate"
    UNPACKED = "unpacked"
    SKIPPED = "skipped"
    FAILED = "failed"


class DocumentState(StrEnum):
    LIVE = "live"
    DELETED = "deleted"
    RETIRED = "retired"
    SUPERSEDED = "superseded"
    MERGED = "merged"
    REJECTED = "rejected"


class Scope(Struct, frozen=True):
    """The deliveries that a stage may work on: those of some days, those named, or else all."""

    days: tuple[date, ...] | None = None
    deliveries: tuple[int, ...] | None = None
    """Row ids. What is unpacked from these deliveries belongs to the scope too."""
    owners: tuple[str, ...] | None = None
    """Set where other owners' work is left to other writers."""


class Item(Struct, kw_only=True):
    """One thing that a feed lists."""

    source_id: str
    location: str
    """A path or link, shown to users and stored: never with a credential in it."""
    owner: str | None = None
    """None takes the feed's owner; NO_OWNER says that it is unknown."""
    day: date | None = None
    """The day that the feed states, if it states one."""
    stamp: str | None = None
    """Changes whenever the bytes may have (stat fields, an ETag). None where the listing cannot tell."""
    recheck: bool = False
    """Ask for the bytes on every run, with a conditional request, although nothing listed has changed."""
    data: bytes | None = None
    """The bytes themselves, where the listing holds them."""
    encoding: str | None = None
    """That of `data`, if it is text and the feed knows. Otherwise it is detected."""
    size: int | None = None
    modified: float | None = None
    """Seconds since the epoch; used only to wait for files that are still being written."""
    sha256: str | None = None
    source_url: str | None = None
    metadata: dict[str, Any] = {}
    skip: tuple[str, str] | None = None
    """A reason and a sentence, for an item that the feed lists but will not give (a bad row, a link out)."""
    flags: tuple[str, ...] = ()
    shard: str = ""
    """The file of a data set that holds it. Items of two shards are two items, even if they have one source id."""


class Kind(StrEnum):
    PARAGRAPH = "paragraph"
    HEADING = "heading"
    LIST_ITEM = "list_item"
    CODE = "code"
    TABLE_ROW = "table_row"
    """A row known from geometry alone: each line of the block's text is one cell."""
    CELL = "cell"
    """A cell known from markup, or in a PDF; `Block.cell` says where. Empty cells need no block."""
    HEADER = "header"
    FOOTER = "footer"
    NAVIGATION = "navigation"
    NOTE = "note"
    COMMENT = "comment"
    FIELD = "field"
    """A form's value, or a mail's sender, recipients, subject or date."""
    INSERTED = "inserted"
    DELETED = "deleted"


class Block(Struct, array_like=True, omit_defaults=True, gc=False):
    """One paragraph, heading, cell or the like, in reading order."""

    kind: Kind
    text: str
    """As it was read, with a newline at each line break."""
    page: int = 0
    """Counted from 1; 0 in formats without pages."""
    boxes: tuple[Box, ...] = ()
    """One for each line of `text`, where the format has geometry."""
    headings: tuple[str, ...] = ()
    """Those that it stands under, the outermost first. A heading is the last of its own."""
    cell: tuple[int, int, int] | None = None
    """Table, row and column, each counted from 0."""
    confidences: tuple[float, ...] = ()
    """One for each line, from 0 to 1, where the text was read by OCR; else empty."""
    indent: int = 0
    """Points by which markup indents it. A list item's mark hangs to the left of the item's further paragraphs."""
    bullet: bool = False
    """Markup puts a bullet before it."""
    continues: bool = False
    """It is the rest of a paragraph that the end of a page or column has cut. `text.flow` joins the pieces."""
    furniture: bool = False
    """Whatever its kind, it only frames the content, as a teaser or a caption does. It is left out of the body."""

    @property
    def level(self) -> int:
        """A heading's depth in the document's outline, from 1; 0 for other blocks."""
        return max(len(self.headings), 1) if self.kind is Kind.HEADING else 0


class Member(Struct, array_like=True):
    """A file inside a mail or an archive. It becomes a delivery of its own."""

    name: str
    """Unique within its container."""
    data: bytes = b""
    skip: tuple[str, str] | None = None
    """A reason and a sentence, for a member that is no document (a signature logo)."""


class QrCode(Struct, frozen=True, array_like=True):
    payload: bytes
    page: int


class MailHeaders(Struct, frozen=True, omit_defaults=True):
    """What places a mail in a conversation. Ids have their angle brackets."""

    message_id: str | None = None
    date: datetime | None = None
    sender: str | None = None
    ancestors: tuple[str, ...] = ()
    """The ids of the mails before it in its thread, ending with the one that it answers."""
    from_list: bool = False


class Structure(Struct, kw_only=True):
    """All that extraction learns from one file."""

    media_type: str
    blocks: Sequence[Block] = []
    """A list, unless there are very many: see `store.packed_blocks`."""
    title: str = ""
    page_sizes: list[tuple[int, int]] = []
    ocr_pages: list[int] = []
    flags: list[str] = []
    """`ocr`, or `unreadable` with its cause (`locked`, `damaged`, `too_many_pages`, ...)."""
    problem: str = ""
    """A sentence on why the file, or a part of it, could not be read."""
    partial: bool = False
    """Some of the text could not be read, so what was read proves nothing."""
    unseen: list[str] = []
    """The remainder, where a format gives no model of its own: digests of whatever the blocks leave out."""
    links: list[str] = []
    """The addresses that its links lead to, outside the file. A long PDF lists none."""
    pixel_keys: list[bytes] = []
    """Of a picture or a scan. A copy that shows the same has at least one of them too."""
    picture_hash: int | None = None
    """A signed 64-bit perceptual hash, for a picture without text."""
    embedded_xml: list[bytes] = []
    """The file itself if it is XML, or the XML files attached to a PDF: where e-invoices are found."""
    payment_codes: list[QrCode] = []
    """The Swiss QR-bills and EPC codes that its pages show."""
    members: list[Member] = []
    container: bool = False
    """The file is nothing but its members (an archive, a mailbox), and makes no document."""
    mail: MailHeaders | None = None


class NormalisedText(Struct, array_like=True):
    """A file's text in one spelling."""

    text: str
    """Paragraphs in reading order, parted by a blank line; no paragraph holds one."""
    furniture: list[int] = []
    """The paragraphs, by position, that markup or running heads show to be boilerplate."""
    text_hash: bytes | None = None
    """None where the text proves nothing: it is empty, junk, partial or read by OCR."""
    omitted: list[Span] = []
    """A mail's furniture, in order. It depends on the owner's other mails, so it is set when a body is loaded."""

    def paragraphs(self) -> list[str]:
        return self.text.split("\n\n") if self.text else []
