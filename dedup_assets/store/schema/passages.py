"""Tables of passages. They stay empty until somebody asks for passages."""

from sqlalchemy import Boolean, Column, Float, Index, Integer, Table, Text

from dedup_assets.store.schema.base import RowId, metadata, partial_index, required, row_id

cuttings = Table(
    "cuttings",
    metadata,
    row_id("document"),
    required("owner", Text),
    # It has been loaded since it was last looked at.
    required("due", Boolean),
    # A digest of the body that was cut, and of the versions and settings that shaped its passages.
    Column("stamp", Text),
    partial_index("cuttings_due", "owner", where="due"),
)

passages = Table(
    "passages",
    metadata,
    row_id(),
    required("passage_id", Text),
    required("owner", Text),
    # NULL once it has been removed. The row stays, for consumers that have yet to hear of that.
    Column("text", Text),
    # Its places are not those that consumers were last told of.
    required("dirty", Boolean),
    # The cursor of the change that added or removed it, and that of the last change of its places since.
    Column("cursor", RowId),
    Column("moved", RowId),
    Index("passages_by_id", "passage_id", unique=True),
    partial_index("passages_by_cursor", "cursor", where="cursor IS NOT NULL"),
    partial_index("passages_by_owner", "owner", "cursor", where="cursor IS NOT NULL"),
    partial_index("passages_by_moved", "moved", where="moved IS NOT NULL"),
    partial_index("passages_dirty", "id", where="dirty"),
)
"""It is the passages' outbox too: a later change overwrites the one that it makes needless."""

passage_places = Table(
    "passage_places",
    metadata,
    Column("document", RowId, primary_key=True),
    Column("position", Integer, primary_key=True),
    required("passage", RowId, index=True),
    Column("page", Integer),
    required("headings", Text),
    sqlite_with_rowid=False,
)

passage_refusals = Table(
    "passage_refusals",
    metadata,
    Column("consumer", Text, primary_key=True),
    Column("passage", RowId, primary_key=True),
    required("cursor", RowId),
    required("attempts", Integer),
    required("retry_at", Float),
)
"""Changes that a consumer has refused, and that its cursor has passed."""
