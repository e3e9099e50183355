"""The ledger keeps what a search index needs."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"

ROW_ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")
TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    _sample_shingles()
    _link_mails()


def _sample_shingles() -> None:
    op.add_column("fingerprints", sa.Column("shingles", sa.BigInteger))
    op.add_column("fingerprints", sa.Column("sample", sa.LargeBinary))
    op.add_column("segments", sa.Column("sampled", sa.BigInteger, nullable=False, server_default=sa.text("0")))


def _link_mails() -> None:
    op.create_table(
        "mails",
        sa.Column("document", ROW_ID, primary_key=True, autoincrement=False),
        sa.Column("content", ROW_ID, nullable=False),
        sa.Column("version", TEXT, nullable=False),
        sa.Column("headers", TEXT, nullable=False),
        sa.Column("thread", TEXT),
        sa.Column("omitted", TEXT),
    )
    op.create_index("mails_by_content", "mails", ["content"])
    op.create_table(
        "mail_keys",
        sa.Column("key", sa.LargeBinary, primary_key=True),
        sa.Column("own", sa.Boolean, primary_key=True),
        sa.Column("document", ROW_ID, primary_key=True),
        sqlite_with_rowid=False,
    )
    op.create_index("mail_keys_by_document", "mail_keys", ["document"])
