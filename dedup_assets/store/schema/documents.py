"""Tables of what is decided: documents, claims, reviews and people's decisions."""

from sqlalchemy import Boolean, Column, Float, Index, Integer, LargeBinary, Table, Text

from dedup_assets.store.schema.base import RowId, metadata, partial_index, required, row_id

HELD_WITHOUT_REVIEW = """published LIKE '%"held":[%' AND published NOT LIKE '%"held":["review"%'"""

documents = Table(
    "documents",
    metadata,
    # The row id of its first delivery.
    row_id(),
    required("document_id", Text),
    required("owner", Text, index=True),
    required("day", Text, index=True),
    required("content", RowId),
    required("state", Text),
    Column("successor", RowId),
    required("flags", Text),
    # Its deliveries' distinct invoice readings, the best first.
    Column("invoices", LargeBinary),
    # A person has let it go to payables although it is incomplete, ownerless or the like.
    required("released", Boolean, "false"),
    # The rules that it was judged under: AGAIN or UNCHECKED if it awaits judging. NULL once it has ended,
    # unless a person has rejected or superseded it.
    Column("judged", Text, index=True),
    # The versions that it was grouped under: NULL if it is new, or its state or text has changed.
    Column("grouped", Text, index=True),
    Column("principal", RowId),
    Column("similarity", Float),
    # `published` is what consumers were last told, and `dirty` says that this may no longer be so.
    required("dirty", Boolean, "true"),
    Column("published", Text),
    required("changes", Integer, "0"),
    Index("documents_by_id", "document_id", unique=True),
    partial_index("documents_by_principal", "principal", where="principal IS NOT NULL"),
    partial_index("documents_by_successor", "successor", where="successor IS NOT NULL"),
    partial_index("documents_dirty", "id", where="dirty"),
    partial_index("documents_held", "owner", "id", where=HELD_WITHOUT_REVIEW),
)

AGAIN = "again"
UNCHECKED = "unchecked"

claims = Table(
    "claims",
    metadata,
    # The key comes first, so that one lookup serves a batch of any number of owners.
    Column("key", LargeBinary, primary_key=True),
    Column("owner", Text, primary_key=True),
    Column("proof", Text, primary_key=True),
    Column("version", Text, primary_key=True),
    required("document", RowId, index=True),
    sqlite_with_rowid=False,
)
"""The one definition of "already stored"."""

leads = Table(
    "leads",
    metadata,
    Column("lead", LargeBinary, primary_key=True),
    Column("document", RowId, primary_key=True, index=True),
    sqlite_with_rowid=False,
)
"""Parts of invoices' identities, each mixed with owner and version, by which related invoices find each other."""

relations = Table(
    "relations",
    metadata,
    Column("document", RowId, primary_key=True),
    Column("kind", Text, primary_key=True),
    Column("other", RowId, primary_key=True, index=True),
    # How much of the other's body the document holds, for the kinds that measure it.
    Column("share", Float),
    sqlite_with_rowid=False,
)
"""A row reads "document replaces other". It outlasts a deletion, so readers join the documents' states."""

bank_accounts = Table(
    "bank_accounts",
    metadata,
    # One of the supplier's identities, such as its name or its tax id, mixed with the owner.
    Column("supplier", LargeBinary, primary_key=True),
    Column("account", Text, primary_key=True),
    Column("document", RowId, primary_key=True, index=True),
    required("scanned", Boolean),
    # It is not the supplier's usual account, so it needs a person's confirmation on this or another invoice.
    required("changed", Boolean),
    sqlite_with_rowid=False,
)

reviews = Table(
    "reviews",
    metadata,
    Column("review_id", Text, primary_key=True),
    required("owner", Text),
    required("kind", Text),
    required("first", RowId, index=True),
    Column("second", RowId, index=True),
    required("detail", Text),
    required("opened_at", Float),
    # NULL while it is open.
    Column("decision", RowId),
    Index("reviews_by_decision", "decision", "opened_at"),
)

decisions = Table(
    "decisions",
    metadata,
    row_id(),
    required("owner", Text),
    required("kind", Text),
    required("first", RowId, index=True),
    Column("second", RowId, index=True),
    required("particulars", Text),
    required("made_by", Text),
    required("made_at", Float),
    Column("undone_by", Text),
    Column("undone_at", Float),
)

lessons = Table(
    "lessons",
    metadata,
    row_id("document"),
    required("owner", Text, index=True),
    # The document's latest correction.
    required("decision", RowId),
    # A digest of the owner, and of what the reader took for the supplier.
    required("issuer", Text, index=True),
    required("lesson", LargeBinary),
)
"""What each corrected invoice shows about its layout. A row is made again whenever its document is judged."""
