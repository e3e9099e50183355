"""The ledger's tables. Importing this package registers them all."""

from sqlalchemy import Text

from dedup_assets.store.schema import (
    documents,
    intake,
    invoice_list,
    mail,
    monitoring,
    outbox,
    passages,
    reporting,
    search,
    similarity,
)
from dedup_assets.store.schema.base import metadata

__all__ = [
    "documents",
    "intake",
    "invoice_list",
    "mail",
    "metadata",
    "monitoring",
    "outbox",
    "passages",
    "reporting",
    "search",
    "similarity",
]

# Text sorts by its bytes, as on SQLite. That is faster too, and no upgrade of the server's locales can spoil an index.
for _table in metadata.tables.values():
    for _column in _table.columns:
        if isinstance(_column.type, Text):
            _column.type = Text().with_variant(Text(collation="C"), "postgresql")
