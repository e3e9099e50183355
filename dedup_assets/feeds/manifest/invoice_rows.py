"""Reads the invoices in a manifest's rows, and says what it understood of them."""

from collections import Counter
from collections.abc import Iterator

from msgspec import Struct, field

from dedup_assets.feeds.credentials import redact_text
from dedup_assets.feeds.manifest.columns import CONTENT_COLUMNS, has_own_invoice_columns, lists_files
from dedup_assets.feeds.options import ManifestOptions
from dedup_assets.invoices.columns import history
from dedup_assets.invoices.columns.cells import cell_text
from dedup_assets.invoices.columns.entries import UNREADABLE, Entry, EntryType, is_total_row, read_entry
from dedup_assets.invoices.columns.layout import AMOUNTS, DATES, TableLayout
from dedup_assets.invoices.columns.names import FIELD_NAMES, IDENTIFYING, describes_invoice, is_ledger_export
from dedup_assets.records import Item
from dedup_assets.tabular.table import BadRow, Cells, Table, TableError, is_empty

NOT_AN_INVOICE = "not_an_invoice"
"""The reason for skipping a ledger's payments and the like."""

_SHOWN = 5
_IDENTITY = frozenset({*IDENTIFYING, "vendor_id", "posted_on"})
_NEEDED = {
    "supplier": ("the supplier", "Vendor", {"supplier", "vendor_id"}),
    "number": ("the supplier's invoice number", "Invoice Number or Reference", {"number"}),
    "issued_on": ("the date", "Invoice Date or Posting Date", {"issued_on", "posted_on"}),
    "total": ("the total", "Amount", {"total", "total_minor", "credit"}),
}


class InvoiceRow(Struct):
    """A row with the fields that the whole table shows it to have."""

    cells: Cells
    fields: dict[str, str]
    identity: dict[str, str] = {}
    """Of a row without a file: the fields that it is known by."""
    has_id: bool = False
    from_ledger: bool = False
    """It is from a ledger's export, so it must never be handed to that ledger as new."""


class LoadReport(Struct):
    """How a table of invoices without files was understood."""

    columns: dict[str, str] = {}
    """The column of each field."""
    notes: list[str] = []
    invoices: Counter[str] = field(default_factory=Counter)
    """The number that were loaded, by owner."""
    left_out: Counter[str] = field(default_factory=Counter)
    """The other rows, by what they are."""
    unreadable: int = 0
    """Cells that could not be read. Their rows are loaded without them."""
    examples: list[str] = []


Rows = Iterator[tuple[int, Cells | InvoiceRow | BadRow]]


class InvoiceRows:
    def __init__(self, table: Table, options: ManifestOptions, locale: str | None) -> None:
        self._table, self._report = table, LoadReport()
        self._mapping = {name: column for name, column in options.columns.items() if name in FIELD_NAMES}
        self._is_history = bool(table.names) and not lists_files(table.names)
        self._own_names = has_own_invoice_columns(table.names) and not is_ledger_export(table.names)
        self._layout = TableLayout(table, self._mapping, locale, options.currency, ledger=self._is_history)

    def rows(self) -> Rows:
        """Yields the table's rows, with their invoices. Headings and totals are no rows."""
        if not (self._is_history or self._mapping or self._own_names or describes_invoice(self._layout.columns)):
            return self._table.rows()
        self._layout.survey()
        if self._is_history:
            return self._history()
        return ((line, self._beside_files(line, row)) for line, row in self._table.rows())

    def count(self, item: Item, feed_owner: str) -> None:
        if "fields_only" in item.flags:
            self._report.invoices[feed_owner if item.owner is None else item.owner] += 1
        elif item.skip and item.skip[0] == "bad_row":
            self._report.left_out["unusable"] += 1

    def report(self) -> LoadReport | None:
        """Call it after the last row. A manifest of files has none."""
        if not (self._is_history or self._report.invoices):
            return None
        columns = self._layout.columns
        self._report.columns |= {name: columns[name] for name in (*FIELD_NAMES, "credit", "debit") if name in columns}
        self._report.columns |= {"id": columns["document"]} if "document" in columns else {}
        self._report.columns |= {name: name for name in ("id", "owner") if name in self._table.names}
        return self._report

    def _beside_files(self, line: int, row: Cells | BadRow) -> Cells | InvoiceRow | BadRow:
        """Reads a row of a manifest that lists files. One to which the other rows add nothing is left as it is."""
        if isinstance(row, BadRow):
            return row
        entry = read_entry(self._layout, line, row)
        fields = entry.fields | {name: f"{amount:f}" for name, amount in entry.amounts.items()}
        if all(is_empty(row.get(name)) for name in CONTENT_COLUMNS):
            return self._paid(entry, fields) if self._own_names and describes_invoice(fields) else row
        layout = self._layout
        shown = (DATES if layout.shown_order else ()) + (AMOUNTS if layout.shown_mark else ())
        if not (any(layout.ambiguity(row, name) for name in shown) or self._mapping or layout.stated_currency):
            return row
        return InvoiceRow(row, self._completed(entry, fields))

    def _history(self) -> Rows:
        """Holds the table in memory, since an invoice's lines and its sign depend on other rows."""
        layout, left_out = self._layout, self._report.left_out
        entries, skipped = self._entries()
        no_invoices = {EntryType.OTHER, EntryType.VOID}
        # In a list of nothing but payments, each with its invoice's number, the payments are the history.
        if not layout.has_invoice_numbers or any(each.type is EntryType.BILL for each in entries):
            no_invoices.add(EntryType.PAYMENT)
        for entry in (each for each in entries if each.type in no_invoices):
            left_out[str(entry.type)] += 1
            skipped.append((entry.line, BadRow(f"it is no invoice: {entry.type}", repr(entry.cells), NOT_AN_INVOICE)))
        entries = [each for each in entries if each.type not in no_invoices]
        self._require_columns(entries)
        invoices = history.join_lines(layout, entries)
        if further := len(entries) - len(invoices):
            left_out["further line of an invoice"] = further
        negative = layout.columns.get("total") != "total" and history.bills_are_negative(invoices)
        self._note_assumptions(invoices, negative=negative)
        for entry in invoices:
            fields = history.invoice_fields(entry, negative_bills=negative)
            if describes_invoice(fields):
                yield entry.line, self._paid(entry, fields)
            else:
                lacking = (what for what, _, names in _NEEDED.values() if names.isdisjoint(fields))
                yield entry.line, BadRow(f"it lacks {' and '.join(lacking)}", repr(entry.cells))
        yield from skipped

    def _entries(self) -> tuple[list[Entry], list[tuple[int, BadRow]]]:
        """Reads the rows that are neither headings nor totals. Also returns those that cannot be read."""
        headings, columns = history.Headings(self._table.titles), self._layout.columns
        entries, bad = [], []
        for line, row in self._table.rows():
            if isinstance(row, BadRow):
                bad.append((line, row))
            elif not all(map(is_empty, row.values())):
                entry = read_entry(self._layout, line, row)
                says_little = not describes_invoice({*entry.fields, *entry.amounts})
                if (says_little and headings.take(row.values())) or is_total_row(entry):
                    self._report.left_out["heading or total"] += 1
                    continue
                # Beside a column of vendor codes, a stray line is no supplier's name.
                is_named = "supplier" in columns or ("vendor_id" in columns and "vendor_id" not in headings.fields)
                for name in () if is_named else headings.fields.keys() - columns.keys():
                    entry.fields[name], self._report.columns[name] = headings.fields[name], "the headings"
                entries.append(entry)
        return entries, bad

    def _require_columns(self, entries: list[Entry]) -> None:
        """Stops a load that would protect from nothing, or that would have to guess."""
        present = {*self._layout.columns, *self._report.columns, *self._mapping}
        for name, (what, example, names) in _NEEDED.items():
            if names.isdisjoint(present):
                problem = f"no column gives {what}, such as {example}: name it with --column {name}=NAME"
                if not (self._own_names and describes_invoice(present)):
                    raise TableError(f"{problem}. Its columns are {', '.join(self._table.names)}")
                self._report.notes.append(f"{problem[0].upper()}{problem[1:]}.")
        for entry in entries:
            for name in _IDENTITY.intersection(entry.unreadable):
                unsettled = not (self._layout.shown_mark if name == "total" else self._layout.order)
                if unsettled and (doubt := self._layout.ambiguity(entry.cells, name)):
                    raise TableError(f"{self._cell(entry, name)} {doubt}: give a --locale, such as en_GB or de_DE")

    def _note_assumptions(self, invoices: list[Entry], *, negative: bool) -> None:
        fields = {name for each in invoices for name in each.fields}
        no_currency = "currency" not in fields and not self._layout.stated_currency
        notes = {
            "Invoices are negative in this table, and positive amounts are credit notes.": negative,
            "Its dates are days of posting or payment, not of issue.": "issued_on" not in fields,
            "It has vendor codes and no names: a vendor master ties them to invoices.": "supplier" not in fields,
            "It names no currency, so its amounts match those in any: --currency gives one.": no_currency,
        }
        self._report.notes += [note for note, applies in notes.items() if applies and invoices]

    def _paid(self, entry: Entry, fields: dict[str, str]) -> InvoiceRow:
        if is_empty(entry.cells.get("id")) and (document := history.document_id(self._layout, entry)):
            entry.cells["id"] = document
        for name in entry.unreadable:
            self._report.unreadable += 1
            if len(self._report.examples) < _SHOWN:
                self._report.examples.append(self._cell(entry, name))
        # A day of payment may be missing from one export, and there in the next.
        dated = {"posted_on"} if "issued_on" in fields else set()
        identity = {name: value for name, value in fields.items() if name in _IDENTITY - dated}
        has_id = not is_empty(entry.cells.get("id"))
        from_ledger = bool(self._mapping) or not self._own_names
        return InvoiceRow(entry.cells, self._completed(entry, fields), identity, has_id, from_ledger)

    def _completed(self, entry: Entry, fields: dict[str, str]) -> dict[str, str]:
        stated = {"currency": self._layout.stated_currency} if self._layout.stated_currency else {}
        return stated | dict.fromkeys(_IDENTITY.intersection(entry.unreadable), UNREADABLE) | fields

    def _cell(self, entry: Entry, name: str) -> str:
        column = self._layout.columns[name]
        return f"line {entry.line}, column {column}: {redact_text(cell_text(entry.cells[column]))[:60]!r}"
