"""The ledger remembers failed checks, unsent alerts and the run that is at work."""

import sqlalchemy as sa
from alembic import op

revision = "0005"
down_revision = "0004"

ROW_ID = sa.BigInteger().with_variant(sa.Integer, "sqlite")
TEXT = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")


def upgrade() -> None:
    op.create_table(
        "check_failures",
        sa.Column("name", TEXT, primary_key=True),
        sa.Column("offender", TEXT, primary_key=True),
        sa.Column("day", TEXT),
        sa.Column("document", ROW_ID),
        sa.Column("rejected", sa.Boolean, nullable=False),
    )
    op.create_table(
        "alerts",
        sa.Column("id", ROW_ID, primary_key=True, autoincrement=False),
        sa.Column("at", sa.Float, nullable=False),
        sa.Column("alert", TEXT, nullable=False),
    )
    op.create_table("active_run", sa.Column("run_id", TEXT, primary_key=True))
