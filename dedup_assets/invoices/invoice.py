"""The records of what one file says as an invoice, and of how two files differ."""

from datetime import date
from enum import StrEnum

from msgspec import Struct

from dedup_assets.records import Box

FIELDS = ("supplier", "number", "issued_on", "total_minor", "currency", "kind")
BANK_ACCOUNT = "bank account"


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


class FieldOrigin(StrEnum):
    XML = "xml"
    PAGE = "page"
    OCR = "ocr"
    QR_CODE = "qr_code"
    LEARNED = "learned"
    MANIFEST = "manifest"
    EXTRACTOR = "extractor"
    REVIEWER = "reviewer"


class FieldSource(Struct, frozen=True, omit_defaults=True):
    """Where a field was read."""

    origin: FieldOrigin
    page: int | None = None
    box: Box | None = None


class Evidence(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a file says beyond the six fields. Records of earlier versions have further keys, which are passed over."""

    accounts: tuple[str, ...] = ()
    """Bank accounts to pay into, as letters and digits alone."""
    ocr: bool = False
    """Some of it was read by OCR, so parts may be missing or slightly wrong."""
    wording: bytes = b""
    """Packed `InvoiceContents`. Empty where the fields were given for a file that was not read as an invoice."""


class InvoiceLine(Struct, frozen=True, kw_only=True, omit_defaults=True):
    description: str = ""
    quantity: str | None = None
    unit_price: str | None = None
    """Both are decimals with a point, as they may have more places than the currency."""
    amount_minor: int


class Details(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """What a ledger needs beyond the six fields. Each is None unless it is sure. Amounts have the total's sign."""

    amount_due_minor: int | None = None
    """The total, less what has been paid."""
    due_on: date | None = None
    net_minor: int | None = None
    tax_minor: int | None = None
    order_number: str | None = None
    bank_account: str | None = None
    """The one to pay into: the first of `Evidence.accounts` that the file names."""
    supplier_tax_id: str | None = None
    """Letters and digits alone, in upper case."""
    buyer: str | None = None
    buyer_tax_id: str | None = None
    lines: tuple[InvoiceLine, ...] = ()


class RelationKind(StrEnum):
    REPLACES = "replaces"
    CREDITS = "credits"
    SETTLES = "settles"


class Reference(Struct, frozen=True):
    """Another invoice of the same supplier that a file names, and what the file does to it."""

    kind: RelationKind
    number: str


class NotOwed(StrEnum):
    """Why a file that is headed as an invoice asks for no payment. Each is a reason in `held`."""

    PRO_FORMA = "pro_forma"
    ADVICE = "advice"
    CUSTOMS_ONLY = "customs_only"
    CANCELLED = "cancelled"
    PAID = "paid"
    DIRECT_DEBIT = "direct_debit"


class Invoice(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """The six fields that identify an invoice, each None where unknown, and what is known about them."""

    supplier: str | None = None
    number: str | None = None
    issued_on: date | None = None
    total_minor: int | None = None
    """With tax, before any payment. In hundredths while the currency is unknown."""
    currency: str | None = None
    kind: InvoiceKind | None = None
    places: dict[str, FieldSource] = {}
    unsure: tuple[str, ...] = ()
    """Fields whose value is only the likeliest reading. They are reported, but prove nothing."""
    details: Details = Details()
    references: tuple[Reference, ...] = ()
    not_owed: tuple[NotOwed, ...] = ()
    receipt: bool = False
    """It calls itself a receipt. It may be the only invoice of its purchase, or confirm that another was paid."""
    vendor_id: str | None = None
    """The user's own code for the supplier, where a manifest gives one."""
    date_is_posting: bool = False
    """`issued_on` is the day on which a ledger posted it, which may be weeks after it was issued."""
    evidence: Evidence = Evidence()
    conflicts: tuple[str, ...] = ()
    """Fields, and the BANK_ACCOUNT, on which the page disagrees with the XML, a QR code or given fields."""
    printed: "Invoice | None" = None
    """The file's own fields, where there are conflicts. Copies of either reading open a review."""
    stack: bool = False
    """The file holds further invoices; the fields are those of the first."""
    fields_only: bool = False
    """There is no file, only fields from a list of invoices already paid."""

    @property
    def known(self) -> list[str]:
        return [field for field in FIELDS if getattr(self, field) is not None]

    def sure(self, field: str) -> bool:
        return getattr(self, field) is not None and field not in self.unsure

    @property
    def complete(self) -> bool:
        return all(map(self.sure, FIELDS))

    @property
    def payable(self) -> bool:
        """False only for what is surely no invoice, so that a doubtful one is held and not overlooked."""
        return self.kind in PAYABLE or not self.sure("kind")


class Discrepancy(Struct, frozen=True):
    """One way in which two invoices differ."""

    sentence: str
    review: str | None = None
    """The kind of review that it opens. None if it only adds something: a remark, an enclosure."""
    page: int | None = None
    texts: tuple[str, str] = ("", "")
    """What the first and the second say there."""
