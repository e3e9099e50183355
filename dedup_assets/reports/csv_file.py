"""Records as CSV that is safe to open in a spreadsheet."""

import codecs
import csv
from collections.abc import Iterable
from datetime import date
from operator import attrgetter
from typing import IO, Any

import msgspec
from msgspec import Struct

from dedup_assets.invoices import FIELDS
from dedup_assets.reports.spreadsheet import as_text


def write(record: type[Struct], pages: Iterable[list[Any]], file: IO[bytes]) -> None:
    """An invoice's fields get a column each; other lists and objects are JSON. The BOM tells Excel the encoding."""
    names = [name for name in record.__struct_fields__ if name != "invoice"]
    invoice_fields = FIELDS if "invoice" in record.__struct_fields__ else ()
    writer = csv.writer(codecs.getwriter("utf-8-sig")(file))
    writer.writerow([*names, *(f"invoice_{name}" for name in invoice_fields)])
    fields_of = attrgetter(*names)
    for page in pages:
        for each in page:
            invoice = getattr(each, "invoice", None) or {}
            writer.writerow(map(_cell, [*fields_of(each), *map(invoice.get, invoice_fields)]))


def _cell(value: Any) -> str:
    if isinstance(value, str):
        return as_text(value)
    if value is None:
        return ""
    encoded = msgspec.json.encode(value).decode()
    return encoded.strip('"') if isinstance(value, date) else encoded
