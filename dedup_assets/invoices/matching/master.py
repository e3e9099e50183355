"""Finds an invoice's supplier in the vendor master."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property, lru_cache
from hashlib import blake2b
from pathlib import Path
from typing import TYPE_CHECKING

from dedup_assets.errors import UsageError
from dedup_assets.invoices.invoice import Invoice
from dedup_assets.invoices.spelling import compact
from dedup_assets.invoices.suppliers import normalise_supplier

if TYPE_CHECKING:
    from dedup_assets.settings import InvoiceSettings, Supplier

_Index = dict[tuple[str | None, str], "Supplier"]
_COUNTRY_OR_SCHEME = re.compile(r"^[a-z]{2,3}(?=[0-9])|(?:mwst|tva|iva|mva)$")


def tax_id_key(tax_id: str) -> str:
    """A tax id without its country, which lists often leave out."""
    return _COUNTRY_OR_SCHEME.sub("", compact(tax_id))


def vendor_key(vendor_id: str) -> str:
    """A vendor code without the zeros that some exports pad it with."""
    return vendor_id.strip().casefold().lstrip("0")


class VendorMaster:
    """The suppliers of the settings. An owner's own entry goes before one for every owner."""

    def __init__(self, suppliers: "tuple[Supplier, ...]") -> None:
        self._suppliers = suppliers

    def named(self, owner: str, name: str | None) -> "Supplier | None":
        """The entry with this name or alias."""
        return _get(self._by_name, owner, normalise_supplier(name)) if name else None

    def find(self, owner: str, invoice: Invoice) -> "Supplier | None":
        """The entry with the invoice's vendor code, else its tax id, else its name."""
        if not self._suppliers:
            return None
        if invoice.vendor_id and (coded := _get(self._by_code, owner, vendor_key(invoice.vendor_id))):
            return coded
        named, tax_id = self.named(owner, invoice.supplier), tax_id_key(invoice.details.supplier_tax_id or "")
        # The companies of a tax group share one id, so the name chooses among them.
        if named and tax_id in map(tax_id_key, named.tax_ids):
            return named
        return _get(self._by_tax_id, owner, tax_id) or named

    @cached_property
    def version(self) -> str:
        """Changes with all in it that shapes how invoices are matched. Empty if there are no suppliers."""
        entries = [
            (each.owner, each.name, each.vendor_id, *map(sorted, (each.aliases, each.tax_ids, each.accounts)))
            for each in self._suppliers
        ]
        return blake2b(repr(sorted(map(repr, entries))).encode(), digest_size=6).hexdigest() if entries else ""

    @cached_property
    def _by_name(self) -> _Index:
        return self._index(lambda entry: map(normalise_supplier, (entry.name, *entry.aliases)))

    @cached_property
    def _by_code(self) -> _Index:
        return self._index(lambda entry: [vendor_key(entry.vendor_id or "")])

    @cached_property
    def _by_tax_id(self) -> _Index:
        return self._index(lambda entry: map(tax_id_key, entry.tax_ids))

    def _index(self, keys: Callable[["Supplier"], Iterable[str]]) -> _Index:
        return {(entry.owner, key): entry for entry in self._suppliers for key in keys(entry) if key}


def load_master(settings: "InvoiceSettings") -> VendorMaster:
    """The suppliers of the settings and of their file, which a process reads and indexes once for each change."""
    return _load(settings.suppliers, settings.vendor_master, file_stamp(settings.vendor_master))


def file_stamp(path: Path | None) -> str:
    """Changes whenever the vendor master's file may have."""
    if path is None:
        return ""
    try:
        status = path.stat()
    except OSError as error:
        raise UsageError(f"vendor master {path}: {error.strerror}") from error
    return f"{status.st_ino} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


@lru_cache(maxsize=8)
def _load(listed: "tuple[Supplier, ...]", path: Path | None, stamp: str) -> VendorMaster:
    if path is None:
        return VendorMaster(listed)
    from dedup_assets.invoices.columns.vendor_master import read_vendor_master

    # The last entry of a name wins, which must not depend on the order of the file's rows.
    read = sorted(read_vendor_master(path), key=lambda each: (each.vendor_id or "", each.name))
    return VendorMaster((*read, *listed))


def _get(index: _Index, owner: str, key: str) -> "Supplier | None":
    return index.get((owner, key)) or index.get((None, key))
