"""The record of what one file says as an invoice."""

from datetime import date
from enum import StrEnum

from msgspec import Struct

from dedup_assets.records import Box

FIELDS = ("supplier", "number", "issued_on", "total_minor", "currency", "kind")
BANK_ACCOUNT = "bank account"

Descriptions = dict[int, tuple[str, ...]]
"""Lines of folded words, by the amount of the item that they describe, in hundredths and unsigned."""


class InvoiceKind(StrEnum):
    INVOICE = "invoice"
    """Receipts too: a receipt is the invoice of its purchase."""
    CREDIT_NOTE = "credit_note"
    CORRECTION = "correction"
    SELF_BILLED = "self_billed"
    REMINDER = "reminder"
    PRO_FORMA = "pro_forma"
    DELIVERY_NOTE = "delivery_note"
    QUOTE = "quote"
    ORDER = "order"
    STATEMENT = "statement"
    """A statement of account, a remittance advice or a confirmation that an invoice was paid."""


PAYABLE = frozenset({InvoiceKind.INVOICE, InvoiceKind.CREDIT_NOTE, InvoiceKind.CORRECTION, InvoiceKind.SELF_BILLED})


class Origin(StrEnum):
    XML = "xml"
    PAGE = "page"
    OCR = "ocr"
    MANIFEST = "manifest"
    EXTRACTOR = "extractor"
    REVIEWER = "reviewer"


class Place(Struct, frozen=True, omit_defaults=True):
    """Where a field was read."""

    origin: Origin
    page: int | None = None
    box: Box | None = None


class Evidence(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What else a file says that can show two invoices with equal fields to be two obligations."""

    accounts: tuple[str, ...] = ()
    """Bank accounts to pay into, as letters and digits alone."""
    line_amounts: tuple[int, ...] = ()
    """The net amount of each line of an e-invoice, in hundredths, unsigned and sorted."""
    line_descriptions: Descriptions = {}
    """The name and description of each line of an e-invoice."""
    printed_amounts: tuple[int, ...] = ()
    """The distinct amounts on the pages, in hundredths, unsigned and sorted."""
    priced_pages: int = 0
    """How many pages show an amount."""
    items: dict[str, tuple[int, ...]] = {}
    """The figures that end the rows above the sums, in hundredths, by the row's wording."""
    descriptions: Descriptions = {}
    """What the pages say of each item."""
    pages: int = 0
    buyer: str | None = None
    references: dict[str, tuple[str, ...]] = {}
    """Other codes by their label, such as `order number`, `customer no` or `time of sale`."""
    ocr: bool = False
    """The evidence was read by OCR, so parts of it may be missing or slightly wrong."""


class Invoice(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The six fields that identify an invoice, each None where unknown, and what is known about them."""

    supplier: str | None = None
    number: str | None = None
    issued_on: date | None = None
    total_minor: int | None = None
    """With tax, before any payment. In hundredths while the currency is unknown."""
    currency: str | None = None
    kind: InvoiceKind | None = None
    places: dict[str, Place] = {}
    unsure: tuple[str, ...] = ()
    """Fields whose value is only the likeliest reading. They are reported, but prove nothing."""
    evidence: Evidence = Evidence()
    conflicts: tuple[str, ...] = ()
    """Fields, and the BANK_ACCOUNT, on which the page disagrees with the XML, or with the fields that were given."""
    printed: "Invoice | None" = None
    """The file's own fields, where there are conflicts. Copies of either reading open a review."""
    stack: bool = False
    """The file holds further invoices; the fields are those of the first."""
    fields_only: bool = False
    """There is no file, only fields from a list of invoices already paid."""

    def sure(self, field: str) -> bool:
        return getattr(self, field) is not None and field not in self.unsure

    @property
    def complete(self) -> bool:
        return all(map(self.sure, FIELDS))

    @property
    def payable(self) -> bool:
        """False only for what is surely no invoice, so that a doubtful one is held and not overlooked."""
        return self.kind in PAYABLE or not self.sure("kind")
