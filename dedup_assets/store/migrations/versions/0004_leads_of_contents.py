"""Contents meet by the leads that the proofs give them, in place of one text hash and a look.

The old variants stay with their old version, under which nothing is compared any more. A home that has read any file
is marked as awaiting `reprocess`, since the old proofs may have taken different documents for copies.
"""

import sqlalchemy as sa
from alembic import op

revision = "0004"
down_revision = "0003"

ROW_ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")


def upgrade() -> None:
    op.drop_index("contents_by_text", "contents")
    op.drop_column("contents", "plain")
    op.drop_column("contents", "look")
    op.add_column("contents", sa.Column("leads", sa.LargeBinary))
    op.add_column("contents", sa.Column("proof", sa.Text().with_variant(sa.Text(collation="C"), "postgresql")))
    op.add_column("contents", sa.Column("summaries", sa.LargeBinary))
    op.create_table(
        "content_leads",
        sa.Column("lead", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("content", ROW_ID, primary_key=True, autoincrement=False),
        sqlite_with_rowid=False,
    )
    op.create_index("content_leads_by_content", "content_leads", ["content"])
    op.execute(
        "INSERT INTO counters (name, value) SELECT 'awaits_reprocess', 1"
        " WHERE EXISTS (SELECT 1 FROM contents WHERE reader IS NOT NULL)"
    )
