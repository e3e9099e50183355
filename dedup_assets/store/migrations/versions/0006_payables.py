"""The ledger keeps relations between documents, suppliers' bank accounts, and what people correct and teach."""

import json

import sqlalchemy as sa
from alembic import op

revision = "0006"
down_revision = "0005"

ROW_ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")
TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "relations",
        sa.Column("document", ROW_ID, primary_key=True),
        sa.Column("kind", TEXT, primary_key=True),
        sa.Column("other", ROW_ID, primary_key=True),
        sa.Column("share", sa.Float),
        sqlite_with_rowid=False,
    )
    op.create_index("relations_by_other", "relations", ["other"])
    op.create_table(
        "bank_accounts",
        sa.Column("supplier", sa.LargeBinary, primary_key=True),
        sa.Column("account", TEXT, primary_key=True),
        sa.Column("document", ROW_ID, primary_key=True),
        sa.Column("scanned", sa.Boolean, nullable=False),
        sa.Column("changed", sa.Boolean, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_index("bank_accounts_by_document", "bank_accounts", ["document"])
    _make_decisions_last()


def _make_decisions_last() -> None:
    op.add_column("deliveries", sa.Column("keeps_bytes", sa.Boolean, nullable=False, server_default=sa.text("false")))
    op.add_column("deliveries", sa.Column("corrections", TEXT))
    op.add_column("deliveries", sa.Column("learned", TEXT))
    marked = sa.text("corrections IS NOT NULL OR learned IS NOT NULL OR keeps_bytes")
    op.create_index("deliveries_marked", "deliveries", ["content"], sqlite_where=marked, postgresql_where=marked)
    op.create_table(
        "lessons",
        sa.Column("document", ROW_ID, primary_key=True, autoincrement=False),
        sa.Column("owner", TEXT, nullable=False),
        sa.Column("decision", ROW_ID, nullable=False),
        sa.Column("issuer", TEXT, nullable=False),
        sa.Column("lesson", sa.LargeBinary, nullable=False),
    )
    op.create_index("lessons_by_owner", "lessons", ["owner"])
    op.create_index("lessons_by_issuer", "lessons", ["issuer"])
    _replay_corrections(op.get_bind())
    op.drop_column("contents", "corrections")
    standing = "SELECT second FROM decisions WHERE undone_at IS NULL AND kind ="
    op.execute(
        f"UPDATE deliveries SET keeps_bytes = true WHERE id IN ({standing} 'split') AND NOT EXISTS (SELECT 1 FROM"
        " deliveries other WHERE other.content = deliveries.content AND other.document != deliveries.document)"
    )
    op.execute(
        f"UPDATE documents SET judged = 'again' WHERE id IN ({standing} 'split') AND state = 'live'"
        f" OR id IN ({standing} 'supersedes') AND state = 'superseded' AND invoices IS NOT NULL"
    )


def _replay_corrections(connection: sa.Connection) -> None:
    """Corrections were kept by content, where two documents of the same bytes shared them. The log tells them apart."""
    made = "SELECT id, first, particulars FROM decisions WHERE kind = 'correct' AND undone_at IS NULL ORDER BY id"
    joined = sa.text(
        "SELECT id, content, corrections FROM deliveries"
        " WHERE document = (SELECT document FROM deliveries WHERE id = :first)"
    )
    for decision, first, encoded in connection.execute(sa.text(made)).all():
        particulars = json.loads(encoded)
        corrected = {content for _, content in particulars.get("corrections", ())}
        rows = [row for row in connection.execute(joined, {"first": first}) if row.content in corrected]
        for row in rows:
            fields = json.dumps(json.loads(row.corrections or "{}") | particulars["fields"])
            update = sa.text("UPDATE deliveries SET corrections = :fields WHERE id = :id")
            connection.execute(update, {"fields": fields, "id": row.id})
        particulars["corrections"] = [(row.corrections, row.id) for row in rows]
        update = sa.text("UPDATE decisions SET particulars = :particulars WHERE id = :id")
        connection.execute(update, {"particulars": json.dumps(particulars), "id": decision})
