"""Fields that users give: manifest columns, an extractor's result, a reviewer's corrections."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from dedup_assets.errors import UsageError
from dedup_assets.invoices.invoice import Invoice, Origin
from dedup_assets.invoices.spelling import compact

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
_ALSO_ON_OTHER_DOCUMENTS = frozenset({"date", "datum", "fecha", "amount", "betrag", "montant", "importe", "bedrag"})


def with_fields(
    invoice: Invoice | None,
    fields: Mapping[str, Any],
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
    by_reviewer = origin == Origin.REVIEWER
    if by_reviewer and (unknown := [name for name in fields if not _column(name)]):
        raise UsageError(f"an invoice has no field {unknown[0]!r}: use {', '.join(_NAMES)}")
    named = sorted(
        (column, name)
        for name, value in fields.items()
        if (column := _column(name)) and (by_reviewer or not _empty(value))
    )
    names = {field: name for (_, field), name in reversed(named)}
    describes_invoice = by_reviewer or fields_only or origin == Origin.EXTRACTOR or _enough(set(names))
    if not describes_invoice:
        # A lone `date`, `number` or `amount` column may be about anything, such as the day of the mail.
        names = {field: name for field, name in names.items() if invoice and _specific(name)}
    if not names:
        return invoice
    from dedup_assets.invoices.overlay import overlay

    values = {field: None if _empty(fields[name]) else fields[name] for field, name in names.items()}
    return overlay(invoice or Invoice(fields_only=fields_only), values, Origin(origin), locale)


@lru_cache(maxsize=1024)
def _column(name: str) -> tuple[int, str] | None:
    return _COLUMNS.get(compact(str(name).replace("#", "no")))


def _empty(value: object) -> bool:
    return value is None or value != value or not str(value).strip()


def _specific(name: str) -> bool:
    return compact(name) not in _ALSO_ON_OTHER_DOCUMENTS | {"number", "kind", "invoiceid"}


def _enough(fields: set[str]) -> bool:
    has_total = not fields.isdisjoint({"total", "total_minor"})
    if "number" in fields:
        return has_total or "supplier" in fields
    return has_total and {"supplier", "issued_on"} <= fields
