"""Turns a table's cells into the ids, texts and metadata of items."""

from typing import Any

import msgspec
from xxhash import xxh3_128_hexdigest

from dedup_assets.feeds.credentials import redact_text, redact_values
from dedup_assets.tabular.table import is_empty

_canonical = msgspec.json.Encoder(order="sorted", enc_hook=str).encode


def digest_of(value: Any) -> str:
    return xxh3_128_hexdigest(_canonical(value))


def serialised(cell: Any) -> str:
    return cell if isinstance(cell, str) else _canonical(cell).decode()


def cell_text(cell: Any) -> str:
    if isinstance(cell, str):
        return cell.strip()
    if isinstance(cell, bytes):
        return cell.decode(errors="backslashreplace").strip()
    # One empty cell makes pandas turn a column of ids into floats.
    return "" if is_empty(cell) else str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)


def metadata_value(cell: Any) -> Any:
    """Returns the cell as a JSON value, with no credential in it."""
    if isinstance(cell, str):
        return redact_text(cell.strip())
    return cell if isinstance(cell, int) else redact_values(msgspec.json.decode(_canonical(cell)))
