"""A person's corrections of an invoice: checking them as they are typed, and laying them over a reading."""

import re
from collections.abc import Mapping
from datetime import date, timedelta

import msgspec
from msgspec.structs import replace

from dedup_assets.errors import FieldError, UsageError
from dedup_assets.invoices.invoice import BANK_ACCOUNT, FIELDS, FieldOrigin, Invoice
from dedup_assets.invoices.numbers import is_iban
from dedup_assets.invoices.overrides import override_fields

Typed = Mapping[str, str | int | float | None]
"""Values by field, as a person gave them. An empty one makes its field unknown."""

DETAILS = ("bank_account", "due_on", "amount_due", "order_number")
"""The details that a ledger pays by, as they are typed."""
CORRECTABLE = ("supplier", "number", "issued_on", "total", "total_minor", "currency", "kind", *DETAILS)

_TOTALS = ("total", "total_minor")
_YEAR = timedelta(366)
_MOST_YEARS_OLD, _MOST_YEARS_TO_PAY = 15, 5
_LONGEST_ORDER_NUMBER = 100


def checked_corrections(invoice: Invoice | None, typed: Typed, locale: str | None, days: tuple[date, date]) -> Typed:
    """Returns the corrections as they are stored, or raises FieldError. `days` are that of its arrival, and today."""
    if not typed:
        raise UsageError(f"name a field to correct: {', '.join(CORRECTABLE)}")
    if unknown := [name for name in typed if name not in CORRECTABLE]:
        raise UsageError(f"an invoice has no field {unknown[0]!r} to correct: use {', '.join(CORRECTABLE)}")
    result = _corrected(invoice, typed, locale)
    issued, due = result.issued_on, result.details.due_on
    if issued and "issued_on" in typed and not min(days) - _MOST_YEARS_OLD * _YEAR <= issued <= max(days) + _YEAR:
        raise FieldError("issued_on", f"{issued} is too far from {days[0]}, when the document came")
    if due and "due_on" in typed and not (issued or date.min) <= due <= max(days) + _MOST_YEARS_TO_PAY * _YEAR:
        raise FieldError("due_on", f"{due} is before the invoice's date, or over {_MOST_YEARS_TO_PAY} years from now")
    # The feeds of a document's deliveries may order a date's parts in different ways.
    dates = {name: str(day) for name, day in (("issued_on", issued), ("due_on", due)) if day and name in typed}
    return {**typed, **dates}


def merged_corrections(stored: str | None, later: Typed) -> str:
    """Returns a delivery's `corrections`, with later ones laid over those that it has."""
    earlier = msgspec.json.decode(stored or "{}")
    if not later.keys().isdisjoint(_TOTALS):
        earlier = {name: value for name, value in earlier.items() if name not in _TOTALS}
    return msgspec.json.encode(earlier | dict(later)).decode()


def with_corrections(invoice: Invoice | None, stored: str, locale: str | None) -> Invoice:
    """Applies a delivery's `corrections`. One that does not fit this reading leaves its field unsure, or unknown."""
    typed, unfit = msgspec.json.decode(stored), set()
    while True:
        try:
            result = _corrected(invoice, typed, locale)
        except FieldError as error:
            del typed[error.field]
            unfit.add("total_minor" if error.field == "total" else error.field)
        else:
            return replace(result, unsure=tuple(name for name in FIELDS if name in {*result.unsure, *unfit}))


def _corrected(invoice: Invoice | None, typed: Typed, locale: str | None) -> Invoice:
    result = _overridden(invoice, {name: value for name, value in typed.items() if name not in DETAILS}, locale)
    for name in DETAILS:
        if name in typed:
            field = "amount_due_minor" if name == "amount_due" else name
            text = " ".join(str("" if typed[name] is None else typed[name]).split())
            value = _read_detail(name, text, result, locale) if text else None
            result = replace(result, details=replace(result.details, **{field: value}))
    if "bank_account" in typed:
        evidence = replace(result.evidence, accounts=tuple(filter(None, [result.details.bank_account])))
        conflicts = tuple(each for each in result.conflicts if each != BANK_ACCOUNT)
        result = replace(result, evidence=evidence, conflicts=conflicts, printed=result.printed if conflicts else None)
    return result


def _overridden(invoice: Invoice | None, typed: Typed, locale: str | None) -> Invoice:
    try:
        return override_fields(invoice, typed, origin=FieldOrigin.REVIEWER, locale=locale) or Invoice()
    except UsageError as error:
        named, _, problem = str(error).partition(": ")
        at_fault = (name for name in (named, named.removesuffix("_minor"), *typed) if name in typed)
        raise FieldError(next(at_fault), problem) from None


def _read_detail(name: str, text: str, invoice: Invoice, locale: str | None) -> object:
    if name == "bank_account":
        return _read_account(text)
    if name == "order_number":
        if len(text) > _LONGEST_ORDER_NUMBER:
            raise FieldError(name, f"it has over {_LONGEST_ORDER_NUMBER} characters")
        return text
    like = "issued_on" if name == "due_on" else "total"
    try:
        read = _overridden(Invoice(currency=invoice.currency), {like: text}, locale)
    except FieldError as error:
        raise FieldError(name, error.problem) from None
    if name == "due_on":
        return read.issued_on
    amount = read.total_minor or 0
    if read.currency != invoice.currency or abs(amount) > abs(invoice.total_minor or 0):
        raise FieldError(name, "it has to be in the invoice's currency, and no more than its total")
    return abs(amount) if (invoice.total_minor or 0) > 0 else -abs(amount)


def _read_account(text: str) -> str:
    account = re.sub(r"[ ./-]", "", text.upper()).removeprefix("IBAN")
    if re.fullmatch(r"[A-Z]{2}[0-9]{2}[A-Z0-9]{9,}", account) and not is_iban(account):
        raise FieldError("bank_account", "this IBAN's check digits do not fit, so a character is wrong or missing")
    if not re.fullmatch(r"[A-Z0-9]{5,34}", account) or sum(map(str.isdigit, account)) < 5:
        raise FieldError("bank_account", f"cannot read {text[:80]!r}; expected an IBAN, or a bank's code and a number")
    return account
