"""Finds an invoice's supplier in the vendor master."""

import re
from collections.abc import Callable, Iterable
from functools import cached_property
from typing import TYPE_CHECKING

from dedup_assets.invoices.invoice import Invoice
from dedup_assets.invoices.spelling import compact
from dedup_assets.invoices.suppliers import normalise_supplier

if TYPE_CHECKING:
    from dedup_assets.settings import Supplier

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


def _get(index: _Index, owner: str, key: str) -> "Supplier | None":
    return index.get((owner, key)) or index.get((None, key))
