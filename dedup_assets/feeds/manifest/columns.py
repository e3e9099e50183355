"""A manifest's columns, and the forms in which its rows are read."""

import re
from collections.abc import Collection, Iterator
from functools import lru_cache
from typing import Any

from msgspec import Struct

LOCATION_COLUMNS = ("location", "path", "url")
INVOICE_COLUMNS = frozenset({"supplier", "number", "issued_on", "total", "total_minor", "currency", "kind"})
COLUMNS = frozenset({*LOCATION_COLUMNS, "text", "owner", "id", "received", "sha256", "source_url", *INVOICE_COLUMNS})
NO_HEADER = "no column is called location, path, url or text, and there are no invoice fields"
FENCE = "```"
"""Comes along when a table is copied out of Markdown."""

_BY_LETTERS = {name.replace("_", ""): name for name in COLUMNS}

Cells = dict[str, Any]
"""Cells by column. The manifest's own columns are under their proper names, and metadata as it was written."""


class BadRow(Struct):
    problem: str
    content: str


NumberedRows = Iterator[tuple[int, Cells | BadRow]]
"""Each row with the number of its line."""


class TableError(Exception):
    """The file as a whole cannot be understood."""


@lru_cache(maxsize=256)
def column_names(written: tuple[str, ...]) -> tuple[str, ...]:
    """Returns a distinct name for each column. One that is spelt exactly wins over another that only looks like it."""
    names: dict[str, None] = {}
    exact = COLUMNS.intersection(written)
    for position, each in enumerate(written, 1):
        known = _BY_LETTERS.get(re.sub(r"[\W_]", "", each).lower())
        name = known if known and known not in exact else each.strip() or f"column {position}"
        names[f"{name} ({position})" if name in names else name] = None
    return tuple(names)


def has_invoice_fields(columns: Collection[str]) -> bool:
    """Tells whether there are two invoice columns besides `kind` and `currency`, which describe much else too."""
    return len(INVOICE_COLUMNS.intersection(columns) - {"kind", "currency"}) > 1


def names_a_delivery(columns: Collection[str]) -> bool:
    return any(name in columns for name in (*LOCATION_COLUMNS, "text")) or has_invoice_fields(columns)
