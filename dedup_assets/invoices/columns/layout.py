"""What the whole of a table shows: which column is which field, and how dates, amounts and signs are written."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from decimal import Decimal
from itertools import islice

from dedup_assets.invoices.columns import cells
from dedup_assets.invoices.columns.names import candidate_columns, choose_columns, column_key, split_currency
from dedup_assets.invoices.currencies import OF_COUNTRY, country_of_locale, decimals_of
from dedup_assets.tabular.table import Cells, Table, TableError, is_empty
from dedup_assets.text.dates import DateOrder, order_of_country

DATES = ("issued_on", "posted_on", "due_on")
AMOUNTS = ("total", "net", "tax", "credit", "debit", "line_amount")
_VENDOR_CODE = re.compile(r"[A-Za-z]{0,4}[-_]?\d{2,}")
_SAMPLE = 2_000


class TableLayout:
    def __init__(
        self, table: Table, mapping: Mapping[str, str], locale: str | None, currency: str | None, *, ledger: bool
    ) -> None:
        """`mapping` is the user's word on columns. A `ledger`'s table lists no files."""
        self._table, self._country = table, country_of_locale(locale)
        self.columns = self._choose_columns(mapping, ledger=ledger)
        """The column of each field."""
        number = self.columns.get("number", "")
        self.has_invoice_numbers = "number" in mapping or "number" in choose_columns((number,))
        """Its column says so, where `Num` or `Reference` may also hold a cheque's."""
        self.stated_currency = currency
        self._likely = currency, OF_COUNTRY.get(self._country or "")
        self._header_currency = cells.read_currency(split_currency(self.columns.get("total", ""))[1], self._likely)
        self.shown_order: DateOrder | None = None
        self.shown_mark: str | None = None

    def survey(self) -> None:
        """Reads the table once, for its order of dates and its decimal mark."""
        dates: set[object] = set()
        marks: Counter[str | None] = Counter()
        date_columns, amount_columns = ([self.columns[f] for f in of if f in self.columns] for of in (DATES, AMOUNTS))
        for row in self._rows():
            dates.update(cells.cell_text(row.get(column)) for column in date_columns)
            marks.update(cells.shown_decimal_mark(row.get(column)) for column in amount_columns)
        self.shown_order = cells.shown_date_order(dates)
        shown = marks.keys() - {None}
        self.shown_mark = shown.pop() if len(shown) == 1 else None

    @property
    def order(self) -> DateOrder | None:
        return self.shown_order or order_of_country(self._country)

    def cell(self, row: Cells, field: str) -> object:
        """The row's cell for a field, or None if it is empty or there is no such column."""
        cell = row.get(self.columns[field]) if field in self.columns else None
        return None if is_empty(cell) else cell

    def currency(self, row: Cells) -> str | None:
        """The currency that the amount, its column's name or the column of currencies gives."""
        named = self._header_currency or cells.read_currency(self.cell(row, "currency"), self._likely)
        return named or cells.read_currency(self.cell(row, "total"), self._likely)

    def amount(self, row: Cells, field: str, currency: str | None) -> Decimal | None:
        """The amount in a field's cell, if it has one reading and the currency can have it."""
        cell, currency = self.cell(row, field), currency or self.stated_currency
        mark = self.shown_mark or cells.usual_decimal_mark(self._country, currency)
        minor = cells.read_minor(cell, decimals_of(currency), mark, certain=self.shown_mark is not None)
        return None if minor is None else Decimal(minor).scaleb(-decimals_of(currency))

    def ambiguity(self, row: Cells, field: str) -> str | None:
        """The two readings of a cell that cannot be read alone, if it has two."""
        cell = self.cell(row, field)
        if field in DATES and not cells.read_date(cell, None) and cells.read_date(cell, DateOrder.DAY_FIRST):
            return "could have the day or the month first"
        if field in AMOUNTS and cells.read_amount(cell, 2, ".") != cells.read_amount(cell, 2, ","):
            return "could have thousands or decimals"
        return None

    def _rows(self) -> Iterator[Cells]:
        return (row for _, row in self._table.rows() if isinstance(row, dict))

    def _choose_columns(self, mapping: Mapping[str, str], *, ledger: bool) -> dict[str, str]:
        by_key = {column_key(name): name for name in reversed(self._table.names)}
        if missing := [name for name in mapping.values() if name and column_key(name) not in by_key]:
            raise TableError(f"there is no column {missing[0]!r}: it has {', '.join(self._table.names)}")
        mapped = {field: by_key[column_key(name)] for field, name in mapping.items() if name}
        found = candidate_columns([name for name in self._table.names if name not in mapped.values()], ledger=ledger)
        if ledger:
            self._tell_codes_from_names(found)
        if "total" not in found | mapped and "local_total" in found:
            found["total"], found["currency"] = found["local_total"], found.get("local_currency", [])
        columns = {field: names[0] for field, names in found.items() if names and field not in mapping} | mapped
        unused = {"local_total", "local_currency", "account"}
        unused |= {"credit", "debit"} if "total" in columns or "credit" not in columns else set()
        unused |= {"line_amount"} if columns.get("line_amount") == columns.get("total") else set()
        unused |= {"total_minor"} if "total" in mapped else set()
        return {field: name for field, name in columns.items() if field not in unused}

    def _tell_codes_from_names(self, found: dict[str, list[str]]) -> None:
        """SAP's `Vendor` and `Account` hold the vendor's code. Elsewhere they are its name and a ledger account."""
        if not (maybe := found.get("supplier", []) + (found.get("account", []) if "document" in found else [])):
            return
        sample = list(islice(self._rows(), _SAMPLE))
        for column in maybe:
            texts = [text for row in sample if (text := cells.read_vendor_code(row.get(column)))]
            is_code = 2 * sum(bool(_VENDOR_CODE.fullmatch(text)) for text in texts) > len(texts)
            if is_code:
                found.setdefault("vendor_id", []).append(column)
            if column in found.get("supplier", []) and (is_code or (not texts and len(found["supplier"]) > 1)):
                found["supplier"].remove(column)
