"""Tables of the full-text index. They stay empty until somebody searches.

An entry holds words that are already folded, so that both databases find the same. Each database keeps its own index
of them in step: SQLite an FTS5 table, through triggers, and PostgreSQL a generated tsvector with a GIN index.
"""

from sqlalchemy import DDL, Index, Table, Text, event

from dedup_assets.store.schema.base import metadata, required, row_id

TSVECTOR_BYTES = 1_000_000
TOO_MANY = "_many"
"""Stands for an entry's distinct words if they are more than a tsvector holds. Such an entry is read at each search."""

_SQLITE = (
    "CREATE VIRTUAL TABLE {0}_fts USING fts5(owner_key, words, content={0}, content_rowid=id, columnsize=0, "
    """prefix='2 3', tokenize="ascii tokenchars '_'")""",
    "CREATE TRIGGER {0}_inserted AFTER INSERT ON {0} BEGIN "
    "INSERT INTO {0}_fts (rowid, owner_key, words) VALUES (NEW.id, NEW.owner_key, NEW.words); END",
    "CREATE TRIGGER {0}_deleted AFTER DELETE ON {0} BEGIN "
    "INSERT INTO {0}_fts ({0}_fts, rowid, owner_key, words) VALUES ('delete', OLD.id, OLD.owner_key, OLD.words); END",
)
# It has no positions, since a tsvector keeps only 255 for a word. Phrases are confirmed in `words`.
_POSTGRESQL = (
    "CREATE OR REPLACE FUNCTION search_terms(owner_key text, words text) RETURNS tsvector LANGUAGE sql IMMUTABLE AS $$ "
    f"SELECT array_to_tsvector(owner_key || CASE WHEN sum(octet_length(word)) >= {TSVECTOR_BYTES} "
    f"THEN ARRAY['{TOO_MANY}'] ELSE array_agg(word) END) "
    "FROM (SELECT DISTINCT unnest(string_to_array(btrim(words), ' ')) AS word) AS found $$",
    "ALTER TABLE {0} ADD terms tsvector GENERATED ALWAYS AS (search_terms(owner_key, words)) STORED",
    "CREATE INDEX {0}_by_terms ON {0} USING gin (terms)",
)


def _entries(name: str) -> Table:
    """Defines a table whose rows are inserted and deleted, but never updated."""
    table = Table(
        name,
        metadata,
        row_id(),
        # A digest of the owner. It is indexed as one more word, which no text can hold.
        required("owner_key", Text),
        # Each has a space on either side.
        required("words", Text),
        Index(f"{name}_by_owner", "owner_key", "id"),
    )
    for dialect, statements in (("sqlite", _SQLITE), ("postgresql", _POSTGRESQL)):
        for statement in statements:
            event.listen(table, "after_create", DDL(statement.format(name)).execute_if(dialect=dialect))
    event.listen(table, "before_drop", DDL(f"DROP TABLE {name}_fts").execute_if(dialect="sqlite"))
    return table


search_texts = _entries("search_texts")
"""The title and text of each live document, by its row id."""
search_names = _entries("search_names")
"""What each delivery is called, by its row id. A document's first one has its supplier and invoice number too."""

search_due = Table("search_due", metadata, row_id("document"))
"""Documents to index of which the outbox says nothing, such as a baseline's."""
