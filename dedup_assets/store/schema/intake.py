"""Tables of what arrives: feeds, deliveries and their contents."""

from sqlalchemy import BigInteger, Boolean, Column, Float, Index, Integer, LargeBinary, Table, Text

from dedup_assets.store.schema.base import RowId, metadata, partial_index, required, row_id

MARKED = "corrections IS NOT NULL OR learned IS NOT NULL OR keeps_bytes"
"""The deliveries from which later ones of the same file take over what a person has said."""

origins = Table(
    "origins",
    metadata,
    Column("id", Text, primary_key=True),
    required("feed", Text),
    required("settings", Text),
    Column("cursor", Text),
    Column("listed_at", Float),
    Column("problem", Text),
)
"""One row for each location of a feed. A feed has several only if `--feed` gave several sources one name."""

deliveries = Table(
    "deliveries",
    metadata,
    row_id(),
    required("delivery_id", Text),
    required("item", Text),
    required("revision", Integer),
    required("feed", Text),
    required("origin", Text),
    required("owner", Text),
    required("source_id", Text),
    required("location", Text),
    required("day", Text),
    required("seen_at", Float),
    Column("stamp", Text),
    Column("stated_sha256", Text),
    Column("source_url", Text),
    required("metadata", Text),
    required("flags", Text),
    required("outcome", Text),
    Column("reason", Text),
    Column("detail", Text),
    Column("content", RowId),
    Column("document", RowId),
    # Fetching. A failed delivery without `retry_at` has been given up.
    Column("validator", Text),
    required("attempts", Integer, "0"),
    Column("failing_since", Float),
    Column("retry_at", Float),
    # Mails and archives. `root` is the outermost one.
    Column("parent", RowId),
    Column("root", RowId),
    required("depth", Integer, "0"),
    required("unpacked", Boolean, "false"),
    # Mirrors. A delivery stops being `current` when its item changes or goes, and is `leaving` until its
    # document has been looked at.
    required("current", Boolean, "true"),
    required("leaving", Boolean, "false"),
    # A reviewer's word that this is the same document as another delivery.
    Column("same_as", RowId),
    # It was split off a document that has other bytes, so later deliveries of its own join it.
    required("keeps_bytes", Boolean, "false"),
    # A reviewer's invoice fields, and those that were read by lessons from other invoices.
    Column("corrections", Text),
    Column("learned", Text),
    Index("deliveries_by_item", "item", "revision", unique=True),
    Index("deliveries_by_outcome", "outcome", "day"),
    Index("deliveries_by_day", "day", "feed"),
    # A B-tree of PostgreSQL's would refuse a long link.
    Index("deliveries_by_location", "location", postgresql_using="spgist"),
    partial_index("deliveries_by_content", "content", where="content IS NOT NULL"),
    partial_index("deliveries_by_document", "document", where="document IS NOT NULL"),
    partial_index("deliveries_by_root", "root", where="root IS NOT NULL"),
    partial_index("deliveries_leaving", "id", where="leaving"),
    partial_index("deliveries_marked", "content", where=MARKED),
)

sightings = Table(
    "sightings",
    metadata,
    Column("key", Text, primary_key=True),
    required("delivery", RowId, index=True),
    Column("stamp", Text),
    required("entry", Text),
    sqlite_with_rowid=False,
)
"""What a listing last said of an item at one location, so that an unchanged one costs one lookup."""

contents = Table(
    "contents",
    metadata,
    row_id(),
    required("owner", Text),
    required("sha256", LargeBinary),
    required("size", BigInteger),
    # Set by extraction.
    Column("reader", Text),
    Column("media_type", Text),
    required("title", Text, "''"),
    required("flags", Text, "''"),
    required("problem", Text, "''"),
    required("pages", Integer, "0"),
    required("seconds", Float, "0"),
    required("container", Boolean, "false"),
    required("members", Integer, "0"),
    Column("picture_hash", BigInteger),
    # Set by normalising.
    Column("normaliser", Text),
    required("length", BigInteger, "0"),
    Column("text_hash", LargeBinary),
    Column("invoice", LargeBinary),
    # Set by judging. The contents of one variant are proved to be copies of each other.
    Column("variant", RowId),
    # Its bytes have been replaced by a tombstone's.
    required("purged", Boolean, "false"),
    # Known for text that came as text, such as a manifest's.
    Column("encoding", Text),
    # Set by normalising: the keys by which each proof finds files to compare it with.
    Column("leads", LargeBinary),
    # Set by judging: the proof that ties it to its variant, and what the proofs keep of it to spare reading it again.
    Column("proof", Text),
    Column("summaries", LargeBinary),
    Index("contents_by_sha256", "sha256", "owner", unique=True),
)
"""One row for each owner's distinct bytes."""

content_leads = Table(
    "content_leads",
    metadata,
    Column("lead", BigInteger, primary_key=True, autoincrement=False),
    row_id("content"),
    Index("content_leads_by_content", "content"),
    sqlite_with_rowid=False,
)
"""The blocking keys of each content that has a variant, mixed with its owner."""

members = Table(
    "members",
    metadata,
    Column("container", RowId, primary_key=True),
    required("name", Text),
    Column("position", Integer, primary_key=True),
    Column("content", RowId, index=True),
    Column("reason", Text),
    Column("detail", Text),
)
"""What each mail or archive holds, so that another delivery of it is unpacked without being read."""

erasures = Table(
    "erasures", metadata, Column("sha256", LargeBinary, primary_key=True), Column("owner", Text, primary_key=True)
)
"""Purged files that the file store may still hold."""


def _blobs(name: str) -> Table:
    return Table(name, metadata, row_id("content"), required("data", LargeBinary))


inline_bytes = _blobs("inline_bytes")
"""Small contents that came without a file, such as a manifest's `text`."""
structures = _blobs("structures")
texts = _blobs("texts")
