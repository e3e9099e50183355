"""Reads given values in users' spellings and lays them over what the file says."""

from collections.abc import Mapping
from datetime import date, datetime
from decimal import Decimal
from typing import Any

from msgspec.structs import replace

from dedup_assets.errors import UsageError
from dedup_assets.invoices.amounts import parse_amount, to_minor
from dedup_assets.invoices.currencies import country_of_locale, decimals_of, find_currencies, settle_currency
from dedup_assets.invoices.dates import order_of_country, parse_date
from dedup_assets.invoices.invoice import BANK_ACCOUNT, FIELDS, Invoice, InvoiceKind, Origin, Place
from dedup_assets.invoices.kinds import kind_named
from dedup_assets.invoices.numbers import bare, normalise_number
from dedup_assets.invoices.spelling import compact
from dedup_assets.invoices.suppliers import nearly_same

_EXPECTED = {
    "supplier": "a name",
    "number": "an invoice number with a digit in it",
    "issued_on": "a date with one reading, such as 2026-08-14",
    "total_minor": "an amount that the currency can have, such as 1284.00",
    "currency": "a currency code, such as EUR",
    "kind": f"one of {', '.join(InvoiceKind)}",
}
_NO_NAME = frozenset({"", "na", "none", "null", "nan", "unknown", "tbd"})
_POINT_COUNTRIES = frozenset({"GB", "US", "KW", "BH", "OM", "JO"})


def overlay(invoice: Invoice, given: Mapping[str, Any], origin: Origin, locale: str | None) -> Invoice:
    values = _read(invoice, given, country_of_locale(locale))
    unread = {field for field, value in values.items() if value is None}
    if origin is Origin.REVIEWER:
        for field in unread:
            typed = given.get(field, given.get("total") if field == "total_minor" else None)
            if typed is not None:
                raise UsageError(f"{field}: cannot read {str(typed)[:80]!r}; expected {_EXPECTED[field]}")
        unsure = set(invoice.unsure) - set(values)
        # Confirming the supplier confirms whom to pay.
        conflicts = set(invoice.conflicts) - set(values) - ({BANK_ACCOUNT} if "supplier" in values else set())
    else:
        values = {field: value for field, value in values.items() if value is not None}
        # A `kind` column often holds the user's own categories, which cast no doubt on the page.
        unsure = (set(invoice.unsure) - set(values)) | (unread - {"kind"})
        conflicts = set(invoice.conflicts)
    places = invoice.places | dict.fromkeys(values, Place(origin))
    if "currency" in values and "total_minor" not in values and invoice.total_minor is not None:
        total = Decimal(invoice.total_minor).scaleb(-decimals_of(invoice.currency))
        values["total_minor"] = to_minor(total, decimals_of(values["currency"]))
    if invoice.kind is None and "kind" not in values and not invoice.places:
        values["kind"], places["kind"] = InvoiceKind.INVOICE, Place(origin)
    result = replace(invoice, **values)
    if origin is not Origin.REVIEWER:
        # Vendor lists have their own names for suppliers.
        conflicts.update(set(disagreements(result, invoice)) - {"supplier"})
    known = [field for field in FIELDS if getattr(result, field) is not None]
    return replace(
        result,
        places={field: places[field] for field in known if field in places},
        unsure=tuple(field for field in known if field in unsure),
        conflicts=tuple(sorted(conflicts)),
        printed=(invoice.printed or invoice) if conflicts else None,
    )


def disagreements(stated: Invoice, read: Invoice) -> list[str]:
    """The fields of `stated` that a sure reading of the file contradicts, beyond spelling and sign."""
    both = [field for field in FIELDS if read.sure(field) and getattr(stated, field) is not None]
    return [field for field in both if not _agree(field, getattr(stated, field), getattr(read, field))]


def _agree(field: str, stated: Any, read: Any) -> bool:
    match field:
        case "supplier":
            return nearly_same(stated, read)
        case "number":
            return bare(stated) == bare(read)
        case "total_minor":
            return bool(abs(stated) == abs(read))
    return bool(stated == read)


def _read(invoice: Invoice, given: Mapping[str, Any], country: str | None) -> dict[str, Any]:
    """Each given field in its stored form, or None where it cannot be read."""
    texts = {field: _text(value) for field, value in given.items()}
    values: dict[str, Any] = {}
    if "supplier" in given:
        values["supplier"] = None if compact(texts["supplier"]) in _NO_NAME else texts["supplier"]
    if "number" in given:
        values["number"] = normalise_number(texts["number"])
    if "issued_on" in given:
        values["issued_on"] = parse_date(texts["issued_on"], order_of_country(country))
    if "kind" in given:
        values["kind"] = kind_named(texts["kind"])
    if "currency" in given:
        values["currency"] = _currency(texts["currency"].upper(), invoice, country)
    elif currency := _currency(texts.get("total", ""), invoice, country):
        values["currency"] = currency
    decimals = decimals_of(values.get("currency") or invoice.currency)
    if "total_minor" in given:
        values["total_minor"] = _minor(given["total_minor"], 0, country)
    elif "total" in given:
        values["total_minor"] = _minor(given["total"], decimals, country)
    return values


def _text(value: object) -> str:
    """Spreadsheets and data frames turn whole numbers into floats, and dates into timestamps."""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, datetime | date):
        return value.isoformat()[:10]
    return "" if value is None else " ".join(str(value)[:300].split())


def _currency(text: str, invoice: Invoice, country: str | None) -> str | None:
    for _, _, codes in find_currencies(text):
        return invoice.currency if invoice.currency in codes else settle_currency(codes, country)
    return None


def _minor(value: object, decimals: int, country: str | None) -> int | None:
    if isinstance(value, int | float | Decimal) and not isinstance(value, bool):
        amount: Decimal | None = Decimal(str(round(value, 6)))
    else:
        mark = None if country is None else "." if country in _POINT_COUNTRIES else ","
        amount = parse_amount(_text(value), decimals, mark if decimals == 3 else None)
    return None if amount is None else to_minor(amount, decimals)
