"""What an audit finds."""

from datetime import date
from decimal import Decimal
from enum import StrEnum

from msgspec import Struct


class PaymentStatus(StrEnum):
    PAID = "paid"
    """It is paid history, or was adopted as a baseline."""
    HANDED_ON = "handed_on"
    """Nothing holds it, so payables have it or are about to."""
    STOPPED = "stopped"
    """It is held, but payables had it before, and may have paid it."""
    HELD = "held"
    CLOSED = "closed"
    """A person has merged, superseded, rejected or deleted it."""


class Likelihood(StrEnum):
    HIGH = "high"
    MEDIUM = "medium"
    LOW = "low"


class SetStatus(StrEnum):
    PAID_TWICE = "paid_twice"
    HELD = "held"
    REVERSED = "reversed"
    DECIDED = "decided"


class AuditedInvoice(Struct, kw_only=True):
    document_id: str
    owner: str
    status: PaymentStatus
    kind: str | None
    supplier: str | None
    vendor_id: str | None
    number: str | None
    issued_on: date | None
    total: Decimal | None
    currency: str | None
    location: str


class DuplicateSet(Struct, kw_only=True):
    """Invoices that may be one obligation."""

    status: SetStatus
    likelihood: Likelihood
    points: int
    """The score of its weakest link."""
    currency: str | None
    at_risk: Decimal
    """All its totals but the largest, less credit notes and what a person has decided."""
    paid_twice: Decimal
    """The part of that which is not held."""
    evidence: list[str]
    invoices: list[AuditedInvoice]
    credit_notes: list[AuditedInvoice]
    """Each reverses one of the invoices."""


class CurrencyTotal(Struct):
    currency: str | None
    sets: int
    at_risk: Decimal
    paid_twice: Decimal


class Audit(Struct):
    examined: int
    """The number of invoices and credit notes."""
    totals: list[CurrencyTotal]
    sets: list[DuplicateSet]
    """Those with an amount at risk first, and among them the likeliest and largest."""
