"""Makes invoices of a ledger's entries: suppliers from headings, one invoice of its lines, and one sign for all."""

import re
from collections.abc import Iterable, Sequence
from decimal import Decimal

from dedup_assets.invoices.columns import cells
from dedup_assets.invoices.columns.entries import Entry, EntryType
from dedup_assets.invoices.columns.layout import TableLayout
from dedup_assets.invoices.columns.names import candidate_columns, column_key
from dedup_assets.invoices.invoice import InvoiceKind
from dedup_assets.tabular.table import is_empty

_LINE_AMOUNTS = frozenset({"gross", "grosssource", "amount"})
_AFTER_LABEL = re.compile(r":\s*|\s{2,}")


class Headings:
    """Follows the lines that say whose the rows below them are, in a report without a column for that."""

    def __init__(self, titles: Iterable[Sequence[object]]) -> None:
        self.fields: dict[str, str] = {}
        self._labelled = False
        for title in titles:
            self.take(title, is_title=True)

    def take(self, row: Iterable[object], *, is_title: bool = False) -> bool:
        """Notes what the row says, if it is a heading such as `Alder Works` or `Vendor: 1042`. Tells if it is one."""
        filled = [cell for cell in row if not is_empty(cell)]
        if not 0 < len(filled) < 3:
            return False
        label, *rest = filled if filled[1:] else _AFTER_LABEL.split(str(filled[0]).strip(), maxsplit=1)
        named = candidate_columns([str(label)], ledger=True) if rest else {}
        if named.keys() & {"supplier", "vendor_id"} and column_key(str(label)) != "from":
            value, self._labelled = cells.cell_text(rest[0]), True
            is_code = "vendor_id" in named or value.isdigit()
            self.fields = {"vendor_id": value} if is_code else self.fields | {"supplier": value}
        elif filled[1:]:
            return self._labelled
        elif not (self._labelled or is_title) and (name := cells.read_name(filled[0])):
            self.fields = {"supplier": name}
        return True


def document_id(layout: TableLayout, entry: Entry) -> str | None:
    """The ledger's own number of the entry. It restarts each year, in each company."""
    company, document, year = (cells.read_name(layout.cell(entry.cells, f)) for f in ("company", "document", "year"))
    year = year or entry.fields.get("posted_on", entry.fields.get("issued_on", ""))[:4]
    return "-".join(filter(None, (company, document, year))) if document else None


def join_lines(layout: TableLayout, entries: list[Entry]) -> list[Entry]:
    """Gives one entry for each invoice, where a table has a row for each of its lines or instalments."""
    has_lines = not layout.columns.keys().isdisjoint({"line_amount", "unit_price"})
    repeats_total = has_lines and column_key(layout.columns.get("total", "").partition("(")[0]) not in _LINE_AMOUNTS
    groups: dict[object, list[Entry]] = {}
    for entry in entries:
        document = document_id(layout, entry)
        whose = (cells.cell_text(entry.cells.get(column)) for column in ("owner", "id"))
        named = map(entry.fields.get, ("supplier", "vendor_id", "number", "issued_on", "currency"))
        key = (document, *whose, *named, entry.type, entry.amounts.get("total") if repeats_total else None)
        groups.setdefault(key if document or has_lines else len(groups), []).append(entry)
    if repeats_total:
        return [each for lines in groups.values() for each in lines[: _times_billed(layout, lines)]]
    return [_added_up(lines, by_document=not has_lines) for lines in groups.values()]


def _times_billed(layout: TableLayout, lines: list[Entry]) -> int:
    """How many equal bills these lines make. A bill that was entered twice has lines that add up to twice its total."""
    first = lines[0]
    amounts = (layout.amount(each.cells, "line_amount", each.fields.get("currency")) for each in lines)
    added, total = abs(sum(filter(None, amounts), Decimal())), abs(first.amounts.get("total", Decimal()))
    wholes = total, total - abs(first.amounts.get("tax", Decimal()))
    return next((int(added / whole) for whole in wholes if whole > 0 and added and added % whole == 0), 1)


def _added_up(lines: list[Entry], *, by_document: bool) -> Entry:
    if by_document and lines[1:]:
        # Exports that overlap, pasted together, repeat a document's very row.
        lines = list({repr(each.cells): each for each in lines}.values())
    first = lines[0]
    if lines[1:]:
        complete = (field for field in first.amounts if all(field in each.amounts for each in lines))
        first.amounts = {field: sum((each.amounts[field] for each in lines), Decimal()) for field in complete}
    return first


def bills_are_negative(entries: Iterable[Entry]) -> bool:
    """Whether the table shows what is owed as a credit, as SAP does."""
    bills = (each for each in entries if each.type in (EntryType.BILL, EntryType.PAYMENT, None))
    totals = [each.amounts["total"] for each in bills if "total" in each.amounts]
    # Credit notes are the fewer, or else the smaller.
    by_count, by_size = sum(-1 if total < 0 else 1 for total in totals), sum(totals, Decimal())
    return (by_count or by_size) < 0


def invoice_fields(entry: Entry, *, negative_bills: bool) -> dict[str, str]:
    """The entry as a manifest's columns. What is owed is positive, and a credit note negative."""
    fields, total = dict(entry.fields), entry.amounts.get("total", Decimal())
    paid_at_once = entry.type in (EntryType.EXPENSE, EntryType.CHEQUE)
    is_credit = entry.type is EntryType.CREDIT or (not paid_at_once and total and (total < 0) != negative_bills)
    if is_credit and fields.get("kind", InvoiceKind.INVOICE) == InvoiceKind.INVOICE:
        fields["kind"] = InvoiceKind.CREDIT_NOTE
    if paid_at_once and "issued_on" in fields:
        fields["posted_on"] = fields.pop("issued_on")
    return fields | {field: f"{-abs(each) if is_credit else abs(each):f}" for field, each in entry.amounts.items()}
