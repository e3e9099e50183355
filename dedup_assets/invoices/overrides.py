"""Fields that users give: manifest columns, an extractor's result, a reviewer's corrections."""

from collections.abc import Callable, Mapping
from decimal import Decimal
from functools import lru_cache
from typing import Any

from msgspec.structs import replace

from dedup_assets.errors import UsageError
from dedup_assets.invoices.amounts import to_minor
from dedup_assets.invoices.columns import cells
from dedup_assets.invoices.currencies import OF_COUNTRY, country_of_locale, decimals_of
from dedup_assets.invoices.details import details_under
from dedup_assets.invoices.einvoice.type_codes import KIND_OF_CODE
from dedup_assets.invoices.invoice import BANK_ACCOUNT, FIELDS, FieldOrigin, FieldSource, Invoice, InvoiceKind
from dedup_assets.invoices.kinds import KIND_OF_TITLE
from dedup_assets.invoices.numbers import loose_key
from dedup_assets.invoices.spelling import compact
from dedup_assets.text.dates import order_of_country

# Within a field, an earlier name wins over a later one.
_NAMES = {
    "supplier": "supplier suppliername vendor vendorname seller sellername creditor lieferant kreditor fournisseur "
    "proveedor leverancier fornitore",
    "number": "invoicenumber invoiceno invoicenr invoicenum invno rechnungsnummer rechnungsnr numerodefacture "
    "numerofacture numerodefactura numerofactura factuurnummer numerofattura number invoice invoiceid",
    "issued_on": "issuedon invoicedate issuedate dateofissue issued rechnungsdatum datedefacture datefacture "
    "fechadefactura fechafactura factuurdatum datafattura date datum fecha",
    "total_minor": "totalminor",
    "total": "total invoicetotal totalamount grandtotal grossamount gross invoiceamount bruttobetrag rechnungsbetrag "
    "gesamtbetrag totalttc montantttc totaal totale amount betrag montant importe bedrag importo",
    "currency": "currency currencycode ccy wahrung waehrung devise moneda valuta",
    "kind": "kind invoicekind invoicetype documenttype doctype",
}
_COLUMNS = {name: (rank, field) for field, names in _NAMES.items() for rank, name in enumerate(names.split())}
_VAGUE_COLUMNS = frozenset("date datum fecha amount betrag montant importe bedrag number kind invoiceid".split())
"""Alone, these may be about anything, such as the day of the mail."""
_EXPECTED = {
    "supplier": "a name",
    "number": "an invoice number with a digit in it",
    "issued_on": "a date with one reading, such as 2026-08-14",
    "total_minor": "an amount that the currency can have, such as 1284.00",
    "currency": "a currency code, such as EUR",
    "kind": f"one of {', '.join(InvoiceKind)}",
}
_TOTALS = frozenset({"total", "total_minor"})
_KINDS = {compact(kind): kind for kind in InvoiceKind} | KIND_OF_TITLE | KIND_OF_CODE


def override_fields(
    invoice: Invoice | None,
    fields: Mapping[str, object],
    *,
    origin: str,
    locale: str | None = None,
    fields_only: bool = False,
) -> Invoice | None:
    """The invoice with the given fields laid over it. Other columns and empty cells are passed over.

    Columns make an invoice of a file not recognised as one only if they give a number and a supplier or total, or
    a supplier, date and total. A value that cannot be read leaves its field unsure; from a reviewer it raises
    UsageError. A reviewer's empty value makes the field unknown.
    """
    by_reviewer = origin == FieldOrigin.REVIEWER
    if by_reviewer and (unknown := [name for name in fields if not _column(name)]):
        raise UsageError(f"an invoice has no field {unknown[0]!r}: use {', '.join(_NAMES)}")
    usable = (name for name, value in fields.items() if by_reviewer or not _is_empty(value))
    ranked = sorted(((column, name) for name in usable if (column := _column(name))), reverse=True)
    names = {field: name for (_, field), name in ranked}
    if not (by_reviewer or fields_only or origin == FieldOrigin.EXTRACTOR or _describes_invoice(set(names))):
        names = {field: name for field, name in names.items() if invoice and compact(name) not in _VAGUE_COLUMNS}
    if not names:
        return invoice
    invoice = invoice or Invoice(fields_only=fields_only)
    given = {field: None if _is_empty(fields[name]) else fields[name] for field, name in names.items()}
    values = _parse(given, invoice, country_of_locale(locale), typed=by_reviewer)
    for field, value in values.items() if by_reviewer else ():
        if value is None and (typed := given.get(field, given.get(field.removesuffix("_minor")))) is not None:
            raise UsageError(f"{field}: cannot read {str(typed)[:80]!r}; expected {_EXPECTED[field]}")
    result = _overlay(invoice, values, FieldOrigin(origin))
    if by_reviewer and invoice.total_minor is not None and result.total_minor is None and not given.keys() & _TOTALS:
        raise UsageError(f"currency: {result.currency} cannot have this invoice's total; give the total too")
    return result


def conflicting_fields(stated: Invoice, read: Invoice) -> list[str]:
    """The fields of `stated` that a sure reading contradicts, beyond spelling and sign.

    The supplier is not among them, as vendor lists have their own names.
    """
    keys: dict[str, Callable[[Any], object]] = {"number": loose_key, "total_minor": abs}
    both = ((field, keys.get(field, str)) for field in FIELDS[1:] if read.sure(field) and field in stated.known)
    return [field for field, key in both if key(getattr(stated, field)) != key(getattr(read, field))]


def _overlay(invoice: Invoice, values: dict[str, Any], origin: FieldOrigin) -> Invoice:
    """Replaces fields by parsed values. A reviewer's resolve conflicts, and anyone else's may raise them."""
    unsure, conflicts = set(invoice.unsure), set(invoice.conflicts)
    if origin is FieldOrigin.REVIEWER:
        # Confirming the supplier confirms whom to pay.
        conflicts -= values.keys() | ({BANK_ACCOUNT} if "supplier" in values else set())
    else:
        # A `kind` column often holds the user's own categories, which cast no doubt on the page.
        unsure |= values.keys() - {"kind"}
        values = {field: value for field, value in values.items() if value is not None}
    unsure -= values.keys()
    if invoice.kind is None and not invoice.places:
        values.setdefault("kind", InvoiceKind.INVOICE)
    places = invoice.places | dict.fromkeys(values, FieldSource(origin))
    if "currency" in values and invoice.total_minor is not None:
        total = Decimal(invoice.total_minor).scaleb(-decimals_of(invoice.currency))
        values.setdefault("total_minor", to_minor(total, decimals_of(values["currency"])))
    result = replace(invoice, **values)
    if origin is not FieldOrigin.REVIEWER:
        conflicts.update(conflicting_fields(result, invoice))
    return replace(
        result,
        places={field: places[field] for field in result.known if field in places},
        unsure=tuple(field for field in result.known if field in unsure),
        details=details_under(invoice, result.total_minor, result.currency),
        conflicts=tuple(sorted(conflicts)),
        printed=(invoice.printed or invoice) if conflicts else None,
    )


@lru_cache(maxsize=1024)
def _column(name: str) -> tuple[int, str] | None:
    """The rank of a column's name, and its field."""
    return _COLUMNS.get(compact(str(name).replace("#", "no")))


def _is_empty(value: object) -> bool:
    return value is None or value != value or not str(value).strip()


def _describes_invoice(fields: set[str]) -> bool:
    has_total = not fields.isdisjoint(_TOTALS)
    if "number" in fields:
        return has_total or "supplier" in fields
    return has_total and {"supplier", "issued_on"} <= fields


def _parse(given: Mapping[str, object], invoice: Invoice, country: str | None, *, typed: bool) -> dict[str, Any]:
    """Each given field in its stored form, or None where it cannot be read. A person has `typed` them."""
    likely = invoice.currency, OF_COUNTRY.get(country or "")
    parsers: dict[str, Callable[[object], object]] = {
        "supplier": cells.read_name,
        "number": cells.read_number,
        "issued_on": lambda cell: cells.read_date(cell, order_of_country(country)),
        "currency": lambda cell: cells.read_currency(cell, likely),
        "kind": lambda cell: _KINDS.get(compact(cells.cell_text(cell))),
    }
    values: dict[str, Any] = {field: parse(given[field]) for field, parse in parsers.items() if field in given}
    if currency := cells.read_currency(given.get("total"), likely):
        values.setdefault("currency", currency)
    currency = values.get("currency") or invoice.currency
    # A feed's locale says nothing of how a person types.
    mark = cells.usual_decimal_mark(None if typed else country, currency)
    if "total_minor" in given:
        values["total_minor"] = _minor(given["total_minor"], 0, mark)
    elif "total" in given:
        values["total_minor"] = _minor(given["total"], decimals_of(currency), mark)
    return values


def _minor(cell: object, decimals: int, mark: str | None) -> int | None:
    amount = cells.read_amount(cell, decimals, mark)
    # In pounds, `453.600` is as likely a slip, or thousands in another country's way, as it is 453.60.
    if amount is None or (isinstance(cell, str) and decimals != 3 and amount.as_tuple().exponent == -3):
        return None
    return to_minor(amount, decimals)
