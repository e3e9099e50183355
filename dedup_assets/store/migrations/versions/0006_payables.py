"""The ledger keeps relations between documents, and suppliers' bank accounts."""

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
