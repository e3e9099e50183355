"""Tables of what is handed on."""

from sqlalchemy import Boolean, Column, Float, Index, Integer, Table, Text

from dedup_assets.store.schema.base import RowId, metadata, required, row_id

changes = Table(
    "changes",
    metadata,
    # Writers take turns, so this rises in commit order.
    row_id("cursor"),
    required("document", RowId),
    required("number", Integer),
    required("kind", Text),
    required("at", Float),
    required("body_changed", Boolean),
    # The document as it was published with this change.
    required("published", Text),
    Index("changes_by_document", "document", "number", unique=True),
)

stale_parts = Table(
    "stale_parts",
    metadata,
    Column("day", Text, primary_key=True),
    Column("part", Integer, primary_key=True),
    required("since", RowId),
)
"""Parquet files that lag behind the ledger. `since` rises with each change to one."""
