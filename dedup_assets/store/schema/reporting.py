"""What only reports need: tallies of deliveries, and the indexes behind `explain`, search and `stats`."""

from typing import Any

from sqlalchemy import BigInteger, Column, Connection, Index, LargeBinary, Table, Text, event, text

from dedup_assets.store.schema.base import RowId, metadata, partial_index, required
from dedup_assets.store.schema.documents import documents
from dedup_assets.store.schema.intake import contents, deliveries
from dedup_assets.store.sql.write_locks import LOCK_SHARED_ROWS

BLOCK = 4_096
"""Deliveries are tallied in blocks of this many row ids."""

tallies = Table(
    "tallies",
    metadata,
    required("block", RowId, index=True),
    # NULL in the rows that count all owners together.
    Column("owner", Text),
    required("topic", Text),
    required("day", Text),
    required("feed", Text),
    required("subject", Text),
    required("detail", Text),
    required("count", BigInteger),
    required("amount", BigInteger),
    # The deliveries that were counted, each as two bytes: its place in the block.
    Column("places", LargeBinary),
    # It has all that lists filter, sort and count by, so they read only the rows that they show.
    Index("tallies_by_owner", "owner", "topic", "subject", "feed", "day", "block", "count"),
)
"""A cache. Triggers drop a block's rows when anything that they count changes, so no writer has to know of it."""

SLOW = "seconds >= 0.05"
INVOICE_WORDS = {
    "sqlite": "coalesce(json_extract(published, '$.invoice.supplier'), '') || ' ' || "
    "coalesce(json_extract(published, '$.invoice.number'), '')",
    "postgresql": """substring(published from '"invoice":[{]"supplier":(.*?),"issued_on"')""",
}
HOLDS = {
    "sqlite": "coalesce(json_extract({row}.published, '$.held'), '')",
    "postgresql": """split_part(split_part(coalesce({row}.published, ''), '"held":[', 2), ']', 1)""",
}
"""A document's holds, each in quotation marks."""

Index("deliveries_by_source", deliveries.c.source_id, postgresql_using="spgist")
deliveries.append_constraint(
    partial_index("deliveries_by_link", "source_url", where="source_url IS NOT NULL", postgresql_using="spgist")
)
contents.append_constraint(partial_index("contents_slow", "seconds", "owner", where=SLOW))

_OWN_BLOCK = f"FROM tallies WHERE block = OLD.id / {BLOCK}"
_BLOCKS_OF_COPIES = f"FROM tallies WHERE block IN (SELECT id / {BLOCK} FROM deliveries WHERE document = OLD.id)"
_BLOCKS_OF_FILE = f"FROM tallies WHERE block IN (SELECT id / {BLOCK} FROM deliveries WHERE content = OLD.id)"
_TRIGGERS = (
    # Name, table, the columns whose change sets it off (none: a row's deletion), and the tallies that it drops.
    ("changed", deliveries, ("outcome", "reason", "document", "day", "metadata", "flags"), _OWN_BLOCK),
    ("described", deliveries, ("metadata",), _BLOCKS_OF_COPIES),
    ("deleted", deliveries, (), _OWN_BLOCK),
    ("changed", documents, ("state", "flags", "invoices", "published"), _OWN_BLOCK),
    ("deleted", documents, (), _OWN_BLOCK),
    ("changed", contents, ("media_type",), _BLOCKS_OF_FILE),
)


def _changes(column: str, dialect: str) -> str:
    """Spells the condition under which a column's new value matters. A further copy must not cost an old block."""
    if column == "media_type":  # A file that is read for the first time has only pending deliveries, without a type.
        return "OLD.media_type <> NEW.media_type"
    value = {"invoices": "({row}.invoices IS NULL)", "published": HOLDS[dialect]}.get(column, f"{{row}}.{column}")
    differs = "IS NOT" if dialect == "sqlite" else "IS DISTINCT FROM"
    return f"{value.format(row='OLD')} {differs} {value.format(row='NEW')}"


@event.listens_for(metadata, "after_create")
def _create_triggers_and_expression_index(_metadata: Any, connection: Connection, **_: Any) -> None:
    """Creates what SQLAlchemy cannot spell for both databases."""
    on_sqlite = connection.dialect.name == "sqlite"
    if on_sqlite:
        words = INVOICE_WORDS["sqlite"]
        connection.execute(text(f"CREATE INDEX documents_by_invoice ON documents ({words}) WHERE invoices IS NOT NULL"))
    for name, table, columns, rows in _TRIGGERS:
        name = f"{table.name}_{name}"
        cause = f"UPDATE OF {', '.join(columns)}" if columns else "DELETE"
        changed = " OR ".join(_changes(column, connection.dialect.name) for column in columns) or "true"
        trigger = f"CREATE TRIGGER {name} AFTER {cause} ON {table.name} FOR EACH ROW WHEN ({changed})"
        if on_sqlite:
            connection.execute(text(f"{trigger} BEGIN DELETE {rows}; END"))
        else:
            action = f"IF EXISTS (SELECT {rows}) THEN PERFORM {LOCK_SHARED_ROWS}; DELETE {rows}; END IF"
            function = (
                f"CREATE OR REPLACE FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT"
            )
            connection.execute(text(f"{function} AS 'BEGIN {action}; RETURN NULL; END'"))
            connection.execute(text(f"{trigger} EXECUTE FUNCTION {name}()"))
