"""Fields that users give: manifest columns, an extractor's result, a reviewer's corrections."""

from collections.abc import Callable, Mapping
from decimal import Decimal
from typing import Any

from msgspec.structs import replace

from dedup_assets.errors import UsageError
from dedup_assets.invoices.amounts import to_minor
from dedup_assets.invoices.columns import cells
from dedup_assets.invoices.columns.names import IDENTIFYING, UNDERSTOOD, choose_columns, describes_invoice, is_vague
from dedup_assets.invoices.currencies import OF_COUNTRY, country_of_locale, decimals_of
from dedup_assets.invoices.details import details_under
from dedup_assets.invoices.einvoice.type_codes import KIND_OF_CODE
from dedup_assets.invoices.invoice import BANK_ACCOUNT, FIELDS, Evidence, FieldOrigin, FieldSource, Invoice, InvoiceKind
from dedup_assets.invoices.kinds import KIND_OF_TITLE
from dedup_assets.invoices.numbers import loose_key
from dedup_assets.invoices.spelling import compact
from dedup_assets.tabular.table import is_empty
from dedup_assets.text.dates import order_of_country

_EXPECTED = {
    "supplier": "a name",
    "number": "an invoice number with a digit in it",
    "issued_on": "a date with one reading, such as 2026-08-14",
    "total_minor": "an amount that the currency can have, such as 1284.00",
    "currency": "a currency code, such as EUR",
    "kind": f"one of {', '.join(InvoiceKind)}",
}
_TOTALS = frozenset({"total", "total_minor"})
KINDS = {compact(kind): kind for kind in InvoiceKind} | KIND_OF_TITLE | KIND_OF_CODE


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
    if by_reviewer and (unknown := [name for name in fields if choose_columns((name,)).keys().isdisjoint(IDENTIFYING)]):
        raise UsageError(f"an invoice has no field {unknown[0]!r}: use {', '.join(IDENTIFYING)}")
    understood = fields.get(UNDERSTOOD)
    fields = understood if isinstance(understood, dict) else fields
    names = choose_columns(tuple(name for name, value in fields.items() if by_reviewer or not is_empty(value)))
    if not (by_reviewer or fields_only or origin == FieldOrigin.EXTRACTOR or describes_invoice(names)):
        names = {field: name for field, name in names.items() if invoice and not is_vague(name)}
    if not names or (invoice is None and names.keys().isdisjoint(IDENTIFYING)):
        return invoice
    invoice = invoice or Invoice(fields_only=fields_only)
    given = {field: None if is_empty(fields[name]) else fields[name] for field, name in names.items()}
    # A page's own date of issue is better than the day on which a ledger posted it.
    if invoice.fields_only and "posted_on" in given and "issued_on" not in given:
        given["issued_on"], invoice = given["posted_on"], replace(invoice, date_is_posting=True)
    country = country_of_locale(locale)
    # A feed's locale says nothing of how a person types.
    mark = "." if fields is understood else cells.usual_decimal_mark(None if by_reviewer else country)
    values = _parse(given, invoice, country, mark)
    for field, value in values.items() if by_reviewer else ():
        if value is None and (typed := given.get(field, given.get(field.removesuffix("_minor")))) is not None:
            raise UsageError(f"{field}: cannot read {str(typed)[:80]!r}; expected {_EXPECTED[field]}")
    result = _overlay(invoice, values, FieldOrigin(origin))
    if by_reviewer and invoice.total_minor is not None and result.total_minor is None and not given.keys() & _TOTALS:
        raise UsageError(f"currency: {result.currency} cannot have this invoice's total; give the total too")
    if by_reviewer and "issued_on" in given:
        return replace(result, date_is_posting=False)
    return result if given.keys() <= set(IDENTIFYING) else _with_details(result, given, country, mark)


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


def _with_details(invoice: Invoice, given: Mapping[str, object], country: str | None, mark: str | None) -> Invoice:
    """Adds what the columns give beyond the six fields. The bank account that a file names is never replaced."""
    account, tax_id = (cells.read_code(given.get(field)) for field in ("bank_account", "supplier_tax_id"))
    read: dict[str, Any] = {
        "due_on": cells.read_date(given.get("due_on"), order_of_country(country)),
        "net_minor": cells.read_minor(given.get("net"), decimals_of(invoice.currency), mark),
        "tax_minor": cells.read_minor(given.get("tax"), decimals_of(invoice.currency), mark),
        "order_number": cells.read_name(given.get("order_number")),
        "bank_account": None if invoice.evidence.accounts else account,
        "supplier_tax_id": tax_id,
    }
    return replace(
        invoice,
        details=replace(invoice.details, **{field: value for field, value in read.items() if value is not None}),
        vendor_id=cells.read_name(given.get("vendor_id")) or invoice.vendor_id,
        evidence=Evidence(accounts=(account,)) if account and invoice.fields_only else invoice.evidence,
    )


def _parse(given: Mapping[str, object], invoice: Invoice, country: str | None, mark: str | None) -> dict[str, Any]:
    """Each given field in its stored form, or None where it cannot be read."""
    likely = invoice.currency, OF_COUNTRY.get(country or "")
    parsers: dict[str, Callable[[object], object]] = {
        "supplier": cells.read_name,
        "number": cells.read_number,
        "issued_on": lambda cell: cells.read_date(cell, order_of_country(country)),
        "currency": lambda cell: cells.read_currency(cell, likely),
        "kind": lambda cell: KINDS.get(compact(cells.cell_text(cell))),
    }
    values: dict[str, Any] = {field: parse(given[field]) for field, parse in parsers.items() if field in given}
    if currency := cells.read_currency(given.get("total"), likely):
        values.setdefault("currency", currency)
    currency = values.get("currency") or invoice.currency
    mark = mark or cells.usual_decimal_mark(None, currency)
    if "total_minor" in given:
        values["total_minor"] = cells.read_minor(given["total_minor"], 0, mark)
    elif "total" in given:
        values["total_minor"] = cells.read_minor(given["total"], decimals_of(currency), mark)
    return values
