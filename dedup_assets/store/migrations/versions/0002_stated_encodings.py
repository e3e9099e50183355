"""A content keeps the encoding that its feed states. Those stored before have none, and theirs is detected."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("contents", sa.Column("encoding", sa.Text().with_variant(sa.Text(collation="C"), "postgresql")))
