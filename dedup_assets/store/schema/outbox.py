"""Tables of what is handed on."""

from sqlalchemy import Boolean, Column, Float, Index, Integer, Table, Text

from dedup_assets.store.schema.base import RowId, metadata, partial_index, required, row_id

changes = Table(
    "changes",
    metadata,
    # It rises in commit order, over all owners.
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

consumers = Table(
    "consumers",
    metadata,
    Column("name", Text, primary_key=True),
    required("version", Text),
    # The last change that has been turned into a message for it, or passed over.
    required("cursor", RowId),
    Column("problem", Text),
)

messages = Table(
    "messages",
    metadata,
    row_id(),
    required("consumer", Text),
    required("cursor", RowId),
    required("document", RowId),
    required("kind", Text),
    required("key", Text),
    Column("replaces", Text),
    # It repeats a document under the consumer's new version.
    required("repeat", Boolean),
    required("attempts", Integer, "0"),
    required("retry_at", Float, "0"),
    Column("sent_at", Float),
    Index("messages_by_document", "document", "consumer"),
    Index("messages_by_cursor", "consumer", "cursor"),
    partial_index("messages_unsent", "consumer", "id", where="sent_at IS NULL"),
)
"""A change as one consumer gets it. It is written before it is sent, so a resend carries the same key."""
