"""Reads a vendor master: a table with one row or several for each vendor."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from pathlib import Path

from msgspec import Struct

from dedup_assets.errors import UsageError
from dedup_assets.invoices.columns import cells
from dedup_assets.invoices.columns.names import candidate_columns, column_key
from dedup_assets.invoices.matching.master import vendor_key
from dedup_assets.invoices.numbers import is_iban
from dedup_assets.settings import Supplier, normalise_owner
from dedup_assets.tabular.opening import open_table
from dedup_assets.tabular.table import BadRow, Cells, Table, TableError, distinct_names, is_empty

# These add to the names that an invoice's columns have. A vendor may have several of each, as `IBAN 1` and `IBAN 2`.
_LISTS = {
    "aliases": "alias aliases othername othernames alternativename alternatename tradingname tradingas dba companyname",
    "supplier_tax_id": "taxids vatids vatnumbers vat ein tin abn gstin steuernummer stcd",
    "bank_account": "account accounts ibans bankaccounts approvedaccount approvedaccounts bankn kontonummer",
}
_LIST_OF_KEY = {key: field for field, keys in _LISTS.items() for key in keys.split()}
_CODE_COLUMNS = frozenset({"id", "code", "no", "number"})
_LIKE_AN_IBAN = re.compile(r"[A-Z]{2}\d\d[A-Z\d]{11,}")
_BETWEEN_NAMES, _BETWEEN_CODES = re.compile(r"[;|\n]"), re.compile(r"[;|\n]|,(?!\d+E)")


class _Columns(Struct):
    name: str
    vendor_id: str
    owner: str
    lists: dict[str, list[str]]
    """The columns of aliases, of tax ids and of accounts."""


class _Vendor(Struct):
    line: int
    owner: str | None
    vendor_id: str | None
    names: list[str] = []
    tax_ids: list[str] = []
    accounts: list[str] = []


class _Vocabulary:
    def names(self, written: tuple[str, ...]) -> tuple[str, ...]:
        return distinct_names(written)

    def known(self, names: Sequence[str]) -> int:
        found = _columns(names)
        return sum(map(bool, (found.name, found.vendor_id, found.owner))) + sum(map(len, found.lists.values()))

    def problem(self, names: Sequence[str]) -> str | None:
        return None if _columns(names).name else "no column gives the vendor's name: call it name"


def read_vendor_master(path: Path) -> tuple[Supplier, ...]:
    """Raises UsageError, with the line and column, for whatever could approve or join what was not meant."""
    try:
        if not (table := open_table(path, _Vocabulary())).names:
            raise TableError("it is empty, and has no column that gives the vendor's name")
        return tuple(map(_supplier, _vendors(table)))
    except OSError as error:
        raise UsageError(f"vendor master {path}: {error.strerror}") from error
    except (TableError, UnicodeError) as error:
        raise UsageError(f"vendor master {path}: {error}") from error


def _columns(names: Sequence[str]) -> _Columns:
    found = candidate_columns(names, ledger=True)
    by_key = {column_key(name): name for name in names}
    named = found.get("supplier", [])
    # Beside `Name`, SAP's `Vendor` is the code.
    codes = [
        name for name in named if named[1:] and column_key(name) in ("vendor", "supplier", "kreditor", "lieferant")
    ]
    named = [name for name in named if name not in codes] or named
    codes = [*found.get("vendor_id", []), *codes, *(name for key, name in by_key.items() if key in _CODE_COLUMNS)]
    lists = {field: [name for name in names if _list_of(name) == field] for field in _LISTS}
    return _Columns(named[0] if named else "", codes[0] if codes else "", by_key.get("owner", ""), lists)


@lru_cache(maxsize=1024)
def _list_of(name: str) -> str | None:
    key = column_key(name).rstrip("0123456789")
    return _LIST_OF_KEY.get(key) or next(iter(candidate_columns([key], ledger=True)), None)


def _vendors(table: Table) -> list[_Vendor]:
    """Joins the rows that have one owner and code, or without a code one name."""
    columns = _columns(table.names)
    vendors: dict[tuple[str | None, bool, str], _Vendor] = {}
    for line, row in table.rows():
        if isinstance(row, BadRow):
            raise TableError(f"line {line}: {row.problem}")
        name, code = (_value(line, column, row.get(column)) for column in (columns.name, columns.vendor_id))
        code = cells.read_vendor_code(code) or ""
        if not (name or code):
            if any(not is_empty(row[column]) for each in columns.lists.values() for column in each):
                raise TableError(f"line {line}, column {columns.name}: it is empty, so the row is no vendor's")
            continue
        owner = normalise_owner(cells.cell_text(row.get(columns.owner))) or None
        key = owner, bool(code), vendor_key(code) if code else name.casefold()
        vendor = vendors.setdefault(key, _Vendor(line, owner, code or None))
        vendor.names += [name] if name else []
        vendor.names += (each for _, each in _listed(line, row, columns.lists["aliases"], _BETWEEN_NAMES))
        vendor.tax_ids += _codes(line, row, columns.lists["supplier_tax_id"], "tax id")
        vendor.accounts += _codes(line, row, columns.lists["bank_account"], "bank account")
    if nameless := next((each for each in vendors.values() if not each.names), None):
        raise TableError(f"line {nameless.line}, column {columns.name}: vendor {nameless.vendor_id} has no name")
    return list(vendors.values())


def _value(line: int, column: str, cell: object) -> str:
    if cells.is_spoilt(cell):
        problem = "has been spoilt by a spreadsheet: export the column as text"
        raise TableError(f"line {line}, column {column}: {cells.cell_text(cell)!r} {problem}")
    return cells.read_name(cell) or ""


def _listed(line: int, row: Cells, columns: list[str], between: re.Pattern[str]) -> Iterator[tuple[str, str]]:
    """Yields each value in these columns, after its column."""
    for column in columns:
        parts = between.split(row[column]) if isinstance(row[column], str) else [row[column]]
        yield from ((column, value) for part in parts if part and (value := _value(line, column, part)))


def _codes(line: int, row: Cells, columns: list[str], what: str) -> Iterator[str]:
    for column, value in _listed(line, row, columns, _BETWEEN_CODES):
        code = cells.read_code(value)
        if not code or (what == "bank account" and _LIKE_AN_IBAN.fullmatch(code) and not is_iban(code)):
            why = f"is no {what}" if not code else "is no IBAN, as its check digits are wrong"
            raise TableError(f"line {line}, column {column}: {value[:60]!r} {why}")
        yield code


def _supplier(vendor: _Vendor) -> Supplier:
    name, *aliases = dict.fromkeys(vendor.names)
    tax_ids, accounts = (tuple(dict.fromkeys(each)) for each in (vendor.tax_ids, vendor.accounts))
    return Supplier(
        name=name,
        aliases=tuple(aliases),
        vendor_id=vendor.vendor_id,
        tax_ids=tax_ids,
        accounts=accounts,
        owner=vendor.owner,
    )
