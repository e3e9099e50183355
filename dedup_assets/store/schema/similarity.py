"""Tables of what is alike: boilerplate models, fingerprints and the plan of their index."""

from sqlalchemy import BigInteger, Boolean, Column, Index, LargeBinary, Table, Text

from dedup_assets.store.schema.base import RowId, metadata, partial_index, required, row_id

sources = Table(
    "sources",
    metadata,
    # A hash of owner and name.
    row_id(),
    required("owner", Text, index=True),
    required("name", Text),
    required("learner", Text),
    # Positions: the last one given to a document, and the last one that learning has seen.
    required("placed", BigInteger, "0"),
    required("learned", BigInteger, "0"),
    required("due", Boolean, "false"),
    Column("model", LargeBinary),
    # `revision` rises with each change of the model. `swept` is the last one that fingerprints were checked against.
    required("revision", BigInteger, "0"),
    required("swept", BigInteger, "0"),
    # If that check left out older documents: the position at which it is made for all.
    Column("sweep_all_at", BigInteger),
    partial_index("sources_due", "id", where="due"),
)
"""One row for each owner's feed or host, with its boilerplate model."""

placements = Table(
    "placements",
    metadata,
    row_id("document"),
    required("source", RowId),
    required("position", BigInteger),
    # The learner's and the normaliser's. Under another, the document is placed and learned from again.
    required("version", Text),
    Index("placements_by_source", "source", "position"),
)
"""Each document's source, and the order in which the source got them."""

fingerprints = Table(
    "fingerprints",
    metadata,
    # It rises in commit order, over all owners. A new fingerprint of a document takes a new number.
    row_id("sequence"),
    required("document", RowId),
    required("keys", LargeBinary),
    required("sketch", LargeBinary),
    # A hash of the text that was signed.
    required("digest", BigInteger),
    # How many shingles the text has, and a sample of them by which its parts and containers are found.
    # NULL in a fingerprint of an earlier format.
    Column("shingles", BigInteger),
    Column("sample", LargeBinary),
    Index("fingerprints_by_document", "document", unique=True),
)
"""One row for each live document that can be near to another."""

segments = Table(
    "segments",
    metadata,
    row_id("first"),
    required("last", RowId),
    required("token", Text),
    # The bytes of its fingerprints' samples.
    required("sampled", BigInteger, "0"),
)
"""Ranges of fingerprints that are indexed together. The random token names the file, so none is ever mistaken."""
