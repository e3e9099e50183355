"""The first format. It is frozen: later revisions start from exactly these tables."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

ROW_ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")
TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")

INVOICE_INDEX = (
    "CREATE INDEX documents_by_invoice ON documents (coalesce(json_extract(published, '$.invoice.supplier'), '') "
    "|| ' ' || coalesce(json_extract(published, '$.invoice.number'), '')) WHERE invoices IS NOT NULL"
)
OWN_BLOCK = "DELETE FROM tallies WHERE block = OLD.id / 4096"
BLOCKS_OF_COPIES = "DELETE FROM tallies WHERE block IN (SELECT id / 4096 FROM deliveries WHERE document = OLD.id)"
TRIGGERS = (
    ("deliveries_changed", "deliveries", ("outcome", "reason", "document", "day", "metadata"), OWN_BLOCK),
    ("deliveries_described", "deliveries", ("metadata",), BLOCKS_OF_COPIES),
    ("deliveries_deleted", "deliveries", (), OWN_BLOCK),
    ("documents_changed", "documents", ("state",), OWN_BLOCK),
    ("documents_deleted", "documents", (), OWN_BLOCK),
)


def upgrade() -> None:
    _tables()
    _indexes()
    on_sqlite = op.get_bind().dialect.name == "sqlite"
    if on_sqlite:
        op.execute(INVOICE_INDEX)
    for name, table, columns, action in TRIGGERS:
        cause = f"UPDATE OF {', '.join(columns)}" if columns else "DELETE"
        differs = "IS NOT" if on_sqlite else "IS DISTINCT FROM"
        changed = " OR ".join(f"OLD.{column} {differs} NEW.{column}" for column in columns) or "true"
        trigger = f"CREATE TRIGGER {name} AFTER {cause} ON {table} FOR EACH ROW WHEN ({changed})"
        if on_sqlite:
            op.execute(f"{trigger} BEGIN {action}; END")
        else:
            function = f"FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT"
            op.execute(f"CREATE OR REPLACE {function} AS 'BEGIN {action}; RETURN NULL; END'")
            op.execute(f"{trigger} EXECUTE FUNCTION {name}()")


def _tables() -> None:
    op.create_table(
        "counters", _key("name", TEXT), _required("value", sa.BigInteger),
    )  # fmt: skip
    op.create_table(
        "documents", _key("id", ROW_ID), _required("document_id", TEXT), _required("owner", TEXT),
        _required("day", TEXT), _required("content", ROW_ID), _required("state", TEXT), sa.Column("successor", ROW_ID),
        _required("flags", TEXT), sa.Column("invoices", sa.LargeBinary), _required("released", sa.Boolean, "false"),
        sa.Column("judged", TEXT), sa.Column("grouped", TEXT), sa.Column("principal", ROW_ID),
        sa.Column("similarity", sa.Float), _required("dirty", sa.Boolean, "true"), sa.Column("published", TEXT),
        _required("changes", sa.Integer, "0"),
    )  # fmt: skip
    op.create_table(
        "claims", _key("key", sa.LargeBinary), _key("owner", TEXT), _key("proof", TEXT), _key("version", TEXT),
        _required("document", ROW_ID), sqlite_with_rowid=False,
    )  # fmt: skip
    op.create_table(
        "leads", _key("lead", sa.LargeBinary), _key("document", ROW_ID), sqlite_with_rowid=False,
    )  # fmt: skip
    op.create_table(
        "reviews", _key("review_id", TEXT), _required("owner", TEXT), _required("kind", TEXT),
        _required("first", ROW_ID), sa.Column("second", ROW_ID), _required("detail", TEXT),
        _required("opened_at", sa.Float), sa.Column("decision", ROW_ID),
    )  # fmt: skip
    op.create_table(
        "decisions", _key("id", ROW_ID), _required("owner", TEXT), _required("kind", TEXT), _required("first", ROW_ID),
        sa.Column("second", ROW_ID), _required("particulars", TEXT), _required("made_by", TEXT),
        _required("made_at", sa.Float), sa.Column("undone_by", TEXT), sa.Column("undone_at", sa.Float),
    )  # fmt: skip
    op.create_table(
        "origins", _key("id", TEXT), _required("feed", TEXT), _required("settings", TEXT), sa.Column("cursor", TEXT),
        sa.Column("listed_at", sa.Float), sa.Column("problem", TEXT),
    )  # fmt: skip
    op.create_table(
        "deliveries", _key("id", ROW_ID), _required("delivery_id", TEXT), _required("item", TEXT),
        _required("revision", sa.Integer), _required("feed", TEXT), _required("origin", TEXT),
        _required("owner", TEXT), _required("source_id", TEXT), _required("location", TEXT), _required("day", TEXT),
        _required("seen_at", sa.Float), sa.Column("stamp", TEXT), sa.Column("stated_sha256", TEXT),
        sa.Column("source_url", TEXT), _required("metadata", TEXT), _required("flags", TEXT),
        _required("outcome", TEXT), sa.Column("reason", TEXT), sa.Column("detail", TEXT), sa.Column("content", ROW_ID),
        sa.Column("document", ROW_ID), sa.Column("validator", TEXT), _required("attempts", sa.Integer, "0"),
        sa.Column("failing_since", sa.Float), sa.Column("retry_at", sa.Float), sa.Column("parent", ROW_ID),
        sa.Column("root", ROW_ID), _required("depth", sa.Integer, "0"), _required("unpacked", sa.Boolean, "false"),
        _required("current", sa.Boolean, "true"), _required("leaving", sa.Boolean, "false"),
        sa.Column("same_as", ROW_ID),
    )  # fmt: skip
    op.create_table(
        "sightings", _key("key", TEXT), _required("delivery", ROW_ID), sa.Column("stamp", TEXT),
        _required("entry", TEXT), sqlite_with_rowid=False,
    )  # fmt: skip
    op.create_table(
        "contents", _key("id", ROW_ID), _required("owner", TEXT), _required("sha256", sa.LargeBinary),
        _required("size", sa.BigInteger), sa.Column("reader", TEXT), sa.Column("media_type", TEXT),
        _required("title", TEXT, "''"), _required("flags", TEXT, "''"), _required("problem", TEXT, "''"),
        _required("pages", sa.Integer, "0"), _required("seconds", sa.Float, "0"),
        _required("plain", sa.Boolean, "true"), _required("container", sa.Boolean, "false"),
        _required("members", sa.Integer, "0"), sa.Column("picture_hash", sa.BigInteger), sa.Column("normaliser", TEXT),
        _required("length", sa.BigInteger, "0"), sa.Column("text_hash", sa.LargeBinary),
        sa.Column("invoice", sa.LargeBinary), sa.Column("variant", ROW_ID), sa.Column("look", sa.LargeBinary),
        sa.Column("corrections", TEXT), _required("purged", sa.Boolean, "false"),
    )  # fmt: skip
    op.create_table(
        "members", _key("container", ROW_ID), _required("name", TEXT), _key("position", sa.Integer),
        sa.Column("content", ROW_ID), sa.Column("reason", TEXT), sa.Column("detail", TEXT),
    )  # fmt: skip
    op.create_table(
        "erasures", _key("sha256", sa.LargeBinary), _key("owner", TEXT),
    )  # fmt: skip
    op.create_table(
        "inline_bytes", _key("content", ROW_ID), _required("data", sa.LargeBinary),
    )  # fmt: skip
    op.create_table(
        "structures", _key("content", ROW_ID), _required("data", sa.LargeBinary),
    )  # fmt: skip
    op.create_table(
        "texts", _key("content", ROW_ID), _required("data", sa.LargeBinary),
    )  # fmt: skip
    op.create_table(
        "changes", _key("cursor", ROW_ID), _required("document", ROW_ID), _required("number", sa.Integer),
        _required("kind", TEXT), _required("at", sa.Float), _required("body_changed", sa.Boolean),
        _required("published", TEXT),
    )  # fmt: skip
    op.create_table(
        "stale_parts", _key("day", TEXT), _key("part", sa.Integer), _required("since", ROW_ID),
    )  # fmt: skip
    op.create_table(
        "consumers", _key("name", TEXT), _required("version", TEXT), _required("cursor", ROW_ID),
        sa.Column("problem", TEXT),
    )  # fmt: skip
    op.create_table(
        "messages", _key("id", ROW_ID), _required("consumer", TEXT), _required("cursor", ROW_ID),
        _required("document", ROW_ID), _required("kind", TEXT), _required("key", TEXT), sa.Column("replaces", TEXT),
        _required("repeat", sa.Boolean), _required("attempts", sa.Integer, "0"), _required("retry_at", sa.Float, "0"),
        sa.Column("sent_at", sa.Float),
    )  # fmt: skip
    op.create_table(
        "tallies", _required("block", ROW_ID), sa.Column("owner", TEXT), _required("topic", TEXT),
        _required("day", TEXT), _required("feed", TEXT), _required("subject", TEXT), _required("detail", TEXT),
        _required("count", sa.BigInteger), _required("amount", sa.BigInteger),
    )  # fmt: skip
    op.create_table(
        "sources", _key("id", ROW_ID), _required("owner", TEXT), _required("name", TEXT), _required("learner", TEXT),
        _required("placed", sa.BigInteger, "0"), _required("learned", sa.BigInteger, "0"),
        _required("due", sa.Boolean, "false"), sa.Column("model", sa.LargeBinary),
        _required("revision", sa.BigInteger, "0"), _required("swept", sa.BigInteger, "0"),
        sa.Column("sweep_all_at", sa.BigInteger),
    )  # fmt: skip
    op.create_table(
        "placements", _key("document", ROW_ID), _required("source", ROW_ID), _required("position", sa.BigInteger),
        _required("version", TEXT),
    )  # fmt: skip
    op.create_table(
        "fingerprints", _key("sequence", ROW_ID), _required("document", ROW_ID), _required("keys", sa.LargeBinary),
        _required("sketch", sa.LargeBinary), _required("digest", sa.BigInteger),
    )  # fmt: skip
    op.create_table(
        "segments", _key("first", ROW_ID), _required("last", ROW_ID), _required("token", TEXT),
    )  # fmt: skip
    op.create_table(
        "traces", _key("day", TEXT), _required("trace", TEXT),
    )  # fmt: skip


def _indexes() -> None:
    _index("documents_by_day", "documents", "day")
    _index("documents_by_grouped", "documents", "grouped")
    _index("documents_by_id", "documents", "document_id", unique=True)
    _index("documents_by_judged", "documents", "judged")
    _index("documents_by_owner", "documents", "owner")
    _index("documents_by_principal", "documents", "principal", where="principal IS NOT NULL")
    _index("documents_by_successor", "documents", "successor", where="successor IS NOT NULL")
    _index("documents_dirty", "documents", "id", where="dirty")
    _index(
        "documents_held",
        "documents",
        "owner",
        "id",
        where='published LIKE \'%"held":[%\' AND published NOT LIKE \'%"held":["review"%\'',
    )
    _index("claims_by_document", "claims", "document")
    _index("leads_by_document", "leads", "document")
    _index("reviews_by_decision", "reviews", "decision", "opened_at")
    _index("reviews_by_first", "reviews", "first")
    _index("reviews_by_second", "reviews", "second")
    _index("decisions_by_first", "decisions", "first")
    _index("decisions_by_second", "decisions", "second")
    _index("deliveries_by_content", "deliveries", "content", where="content IS NOT NULL")
    _index("deliveries_by_day", "deliveries", "day", "feed")
    _index("deliveries_by_document", "deliveries", "document", where="document IS NOT NULL")
    _index("deliveries_by_item", "deliveries", "item", "revision", unique=True)
    _index("deliveries_by_link", "deliveries", "source_url", where="source_url IS NOT NULL", postgresql_using="spgist")
    _index("deliveries_by_location", "deliveries", "location", postgresql_using="spgist")
    _index("deliveries_by_outcome", "deliveries", "outcome", "day")
    _index("deliveries_by_root", "deliveries", "root", where="root IS NOT NULL")
    _index("deliveries_by_source", "deliveries", "source_id", postgresql_using="spgist")
    _index("deliveries_leaving", "deliveries", "id", where="leaving")
    _index("sightings_by_delivery", "sightings", "delivery")
    _index("contents_by_sha256", "contents", "sha256", "owner", unique=True)
    _index("contents_by_text", "contents", "text_hash", where="text_hash IS NOT NULL")
    _index("contents_slow", "contents", "seconds", "owner", where="seconds >= 0.05")
    _index("members_by_content", "members", "content")
    _index("changes_by_document", "changes", "document", "number", unique=True)
    _index("messages_by_cursor", "messages", "consumer", "cursor")
    _index("messages_by_document", "messages", "document", "consumer")
    _index("messages_unsent", "messages", "consumer", "id", where="sent_at IS NULL")
    _index("tallies_by_block", "tallies", "block")
    _index("tallies_by_owner", "tallies", "owner", "topic")
    _index("sources_by_owner", "sources", "owner")
    _index("sources_due", "sources", "id", where="due")
    _index("placements_by_source", "placements", "source", "position")
    _index("fingerprints_by_document", "fingerprints", "document", unique=True)


def _key(name: str, kind: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, primary_key=True, autoincrement=False)


def _required(name: str, kind: Any, default: str | None = None) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, server_default=None if default is None else sa.text(default))


def _index(name: str, table: str, *columns: str, where: str | None = None, **options: Any) -> None:
    condition = None if where is None else sa.text(where)
    op.create_index(name, table, list(columns), sqlite_where=condition, postgresql_where=condition, **options)
