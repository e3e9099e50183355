"""Tables of conversations: each mail's place in its thread, and the index by which mails find each other."""

from sqlalchemy import Boolean, Column, LargeBinary, Table, Text

from dedup_assets.store.schema.base import RowId, metadata, required, row_id

mails = Table(
    "mails",
    metadata,
    row_id("document"),
    required("content", RowId, index=True),
    # The document's state and the versions that the row was made under.
    required("version", Text),
    required("headers", Text),
    Column("thread", Text),
    # The spans that its body leaves out, with a digest of the text that they are in.
    Column("omitted", Text),
)
"""One row for each document that is a mail."""

mail_keys = Table(
    "mail_keys",
    metadata,
    # A Message-ID or a mail's first words, mixed with the owner.
    Column("key", LargeBinary, primary_key=True),
    # The key is this mail's own, and not that of one which it answers or quotes.
    Column("own", Boolean, primary_key=True),
    Column("document", RowId, primary_key=True, index=True),
    sqlite_with_rowid=False,
)
"""Only live documents that have an owner are listed."""
