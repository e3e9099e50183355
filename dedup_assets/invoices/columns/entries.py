"""One row of a ledger's export: what sort of entry it is, and the invoice that it records."""

import re
from datetime import date
from decimal import Decimal
from enum import StrEnum

from msgspec import Struct

from dedup_assets.invoices.columns import cells
from dedup_assets.invoices.columns.layout import DATES, TableLayout
from dedup_assets.invoices.columns.names import column_key
from dedup_assets.invoices.invoice import PAYABLE, InvoiceKind
from dedup_assets.invoices.overrides import KINDS
from dedup_assets.tabular.table import Cells, is_empty

UNREADABLE = "?"
"""Stands for a cell that cannot be read, which leaves its field unsure."""


class EntryType(StrEnum):
    BILL = "bill"
    CREDIT = "credit"
    EXPENSE = "expense"
    """Paid at once, with no bill. Its date is that of the payment."""
    CHEQUE = "cheque"
    """Likewise, and its number may be the cheque's."""
    PAYMENT = "payment or clearing"
    OTHER = "order, sale or journal entry"
    VOID = "void, deleted or zero"


# SAP's document types and posting keys, and the words of Xero and QuickBooks.
_TYPES = {
    EntryType.BILL: "kr kn re rn bill accpay payableinvoice purchaseinvoice vendorinvoice vendorbill supplierinvoice",
    EntryType.CREDIT: """kg credit vendorcredit suppliercredit billcredit billcreditnote accpaycredit payablecreditnote
        purchasecreditnote creditcardcredit""",
    EntryType.EXPENSE: "expense cashexpense creditcardexpense creditcardcharge spendmoney",
    EntryType.CHEQUE: "check cheque",
    EntryType.PAYMENT: """kz zp zv ab kp payment vendorpayment supplierpayment overpayment prepayment payablepayment
        payableoverpayment payableprepayment billoverpayment billprepayment clearing zahlung ausgleich""",
    EntryType.OTHER: """purchaseorder itemreceipt journal journalentry generaljournal deposit paycheck accrec
        accreccredit salesinvoice salescreditnote receivableinvoice receivablecreditnote""",
}
_TYPE_OF_WORD = {word: each for each, words in _TYPES.items() for word in words.split()}
_TYPE_OF_KEY = dict.fromkeys("25 26 27 28 29 35 36 37 38 39".split(), EntryType.PAYMENT)
_TYPE_OF_KEY |= {"31": EntryType.BILL, "32": EntryType.BILL, "21": EntryType.CREDIT, "22": EntryType.CREDIT}
_SIGN_OF_SIDE = {"h": 1, "c": 1, "s": -1, "d": -1}
"""A vendor's account is credited (Haben) with an invoice."""
_VOID = frozenset({"void", "voided", "deleted"})
_TOTAL_ROW = re.compile(r"\*|(?:grand |sub-?)?total|(?:gesamt|zwischen|end)?summe|gesamt", re.IGNORECASE)
_TEXTS = {
    "supplier": cells.read_name,
    "vendor_id": cells.read_vendor_code,
    "number": cells.read_number,
    "order_number": cells.read_name,
    "bank_account": cells.read_code,
    "supplier_tax_id": cells.read_code,
}


class Entry(Struct, kw_only=True):
    line: int
    cells: Cells
    type: EntryType | None = None
    fields: dict[str, str] = {}
    """All but the amounts, under our names and in our spelling."""
    amounts: dict[str, Decimal] = {}
    """With the table's own sign."""
    unreadable: list[str] = []
    """Fields whose cells say something that is no value."""


def read_entry(layout: TableLayout, line: int, row: Cells) -> Entry:
    entry = Entry(line=line, cells=row)
    currency = layout.currency(row)
    for field in layout.columns:
        if (cell := layout.cell(row, field)) is None:
            continue
        value: str | date | Decimal | int | None
        if field in _TEXTS:
            value = _TEXTS[field](cell)
        elif field in DATES:
            value = cells.read_date(cell, layout.order)
        elif field in ("total", "net", "tax", "credit", "debit"):
            value = layout.amount(row, field, currency)
        elif field == "total_minor":
            value = cells.read_minor(cell, 0, None)
        elif field == "currency":
            value = currency
        else:
            continue
        if value is None:
            entry.unreadable.append(field)
        elif isinstance(value, Decimal):
            entry.amounts[field] = value
        else:
            entry.fields[field] = str(value)
    if currency:
        entry.fields["currency"] = currency
    if entry.amounts.keys() & {"credit", "debit"}:
        entry.amounts["total"] = entry.amounts.pop("credit", Decimal()) - entry.amounts.pop("debit", Decimal())
    if "total" in entry.amounts and (sign := _SIGN_OF_SIDE.get(_word(layout, row, "side"))):
        entry.amounts["total"] = sign * abs(entry.amounts["total"])
    word = _word(layout, row, "kind")
    if word in KINDS:
        entry.fields["kind"] = KINDS[word]
    entry.type = _entry_type(layout, entry, word)
    if entry.type is EntryType.CHEQUE and not layout.has_invoice_numbers:
        entry.fields.pop("number", None)
    return entry


def is_total_row(entry: Entry) -> bool:
    """Whether the row only adds others up. A supplier called Total has a date or a number."""
    given = {*entry.fields, *entry.unreadable}
    if "issued_on" in entry.fields or "posted_on" in entry.fields or {"supplier", "number"} <= given:
        return False
    label = next((cells.cell_text(cell) for cell in entry.cells.values() if not is_empty(cell)), "")
    return bool(_TOTAL_ROW.match(label)) or (
        entry.type in (None, EntryType.VOID) and given.isdisjoint({"supplier", "number", "issued_on"})
    )


def _word(layout: TableLayout, row: Cells, field: str) -> str:
    return column_key(cells.cell_text(layout.cell(row, field)))


def _entry_type(layout: TableLayout, entry: Entry, word: str) -> EntryType | None:
    row = entry.cells
    if _word(layout, row, "status") in _VOID or entry.amounts.get("total") == 0:
        return EntryType.VOID
    if by_key := _TYPE_OF_KEY.get(_word(layout, row, "posting_key")):
        return by_key
    if word.startswith(("billpayment", "billpmt")):
        return EntryType.PAYMENT
    if word in _TYPE_OF_WORD:
        return _TYPE_OF_WORD[word]
    if word in KINDS:
        others = EntryType.BILL if KINDS[word] in PAYABLE else EntryType.OTHER
        return EntryType.CREDIT if KINDS[word] is InvoiceKind.CREDIT_NOTE else others
    # A payment is the document that clears both the invoice and itself.
    if (document := _word(layout, row, "document")) and document == _word(layout, row, "clearing"):
        return EntryType.PAYMENT
    return {1: EntryType.BILL, -1: EntryType.CREDIT}.get(_SIGN_OF_SIDE.get(_word(layout, row, "side"), 0))
