"""A manifest's columns."""

from collections.abc import Collection, Sequence
from functools import lru_cache

from dedup_assets.feeds.options import ManifestOptions
from dedup_assets.invoices.columns.cells import read_currency
from dedup_assets.invoices.columns.names import (
    FIELD_NAMES,
    IDENTIFYING,
    candidate_columns,
    column_key,
    is_ledger_export,
)
from dedup_assets.tabular.table import distinct_names

CONTENT_COLUMNS = ("location", "path", "url", "text")
DELIVERY_COLUMNS = (*CONTENT_COLUMNS, "owner", "id", "received", "sha256", "source_url")
_COLUMNS = frozenset({*DELIVERY_COLUMNS, *IDENTIFYING})
_BY_KEY = {column_key(name): name for name in _COLUMNS}
_NO_HEADER = "no column is called location, path, url or text, and there are no invoice fields"


class ManifestColumns:
    """A manifest's own columns get their proper names. Others are metadata, and stay as they were written."""

    def __init__(self, options: ManifestOptions) -> None:
        """Raises ValueError if the options name a field or a currency that there is not."""
        known = (*FIELD_NAMES, *DELIVERY_COLUMNS)
        if unknown := [field for field in options.columns if field not in known]:
            raise ValueError(f"a column cannot be mapped to {unknown[0]!r}: use {', '.join(known)}")
        if options.currency and read_currency(options.currency) != options.currency:
            raise ValueError(f"{options.currency!r} is no currency: give a code such as EUR")
        self._mapping = options.columns
        self._mapped = {column_key(name): field for field, name in options.columns.items() if name}
        self._cached_names = lru_cache(maxsize=256)(self._names)

    def names(self, written: tuple[str, ...]) -> tuple[str, ...]:
        return self._cached_names(written)

    def known(self, names: Sequence[str]) -> int:
        columns = {name for each in candidate_columns(names, ledger=True).values() for name in each}
        return sum(name in _COLUMNS or name in columns or column_key(name) in self._mapped for name in names)

    def problem(self, names: Sequence[str]) -> str | None:
        present = {*map(column_key, names)}
        for field, name in self._mapping.items():
            if name and column_key(field if field in DELIVERY_COLUMNS else name) not in present:
                return f"there is no column {name!r}" + f": it has {', '.join(names)}" * bool(names)
        if lists_files(names) or self._mapped:
            return None
        found = candidate_columns(names, ledger=True).keys()
        telling = {"supplier", "vendor_id", "number", "issued_on", "posted_on", "total", "total_minor", "local_total"}
        return None if len(found & telling) > 1 else f"{_NO_HEADER}; other names need --column FIELD=NAME"

    def _names(self, written: tuple[str, ...]) -> tuple[str, ...]:
        """One that is spelt exactly wins over another that only looks like it."""
        taken = {*_COLUMNS.intersection(written), *self._mapping}
        if is_ledger_export(written):
            taken |= {"text", "location"}
        elif not self._mapping.keys().isdisjoint(FIELD_NAMES):
            taken |= {"text"}
        return distinct_names(self._name(each, taken) for each in written)

    def _name(self, written: str, taken: set[str]) -> str:
        if mapped := self._mapped.get(column_key(written)):
            return mapped if mapped in DELIVERY_COLUMNS else written
        if written in DELIVERY_COLUMNS and written in self._mapping:
            return written.capitalize()
        known = _BY_KEY.get(column_key(written.replace("#", "")))
        return known if known and known not in taken else written


def lists_files(names: Collection[str]) -> bool:
    return any(name in names for name in CONTENT_COLUMNS)


def has_own_invoice_columns(names: Collection[str]) -> bool:
    """Tells whether two invoice columns have our names, besides `kind` and `currency`, which describe much else."""
    return len({*IDENTIFYING}.intersection(names) - {"kind", "currency"}) > 1
