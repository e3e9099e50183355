"""The table by which invoices are sorted and filtered."""

from sqlalchemy import Float, Index, Table, Text

from dedup_assets.store.schema.base import metadata, required, row_id

SORT_KEYS = ("supplier", "number", "issued_on", "total")
NO_TOTAL = -1e30

invoice_list = Table(
    "invoice_list",
    metadata,
    row_id("document"),
    required("owner", Text),
    required("status", Text),
    # The databases sort NULL differently, so an unknown field is empty, or NO_TOTAL. Names are folded and cut short.
    required("kind", Text),
    required("currency", Text),
    required("supplier", Text),
    required("number", Text),
    required("issued_on", Text),
    required("total", Float),
)
"""One row for each document that was last published with invoice fields."""

# Each index has every column, so that any filter in any order reads one index and nothing else.
for _key in SORT_KEYS:
    _others = [column for column in invoice_list.c if column.name not in (_key, "document")]
    Index(f"invoice_list_by_{_key}", invoice_list.c[_key], invoice_list.c.document, *_others)
