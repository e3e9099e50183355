"""The ledger keeps what a search index needs."""

import sqlalchemy as sa
from alembic import op

revision = "0007"
down_revision = "0006"


def upgrade() -> None:
    _sample_shingles()


def _sample_shingles() -> None:
    op.add_column("fingerprints", sa.Column("shingles", sa.BigInteger))
    op.add_column("fingerprints", sa.Column("sample", sa.LargeBinary))
    op.add_column("segments", sa.Column("sampled", sa.BigInteger, nullable=False, server_default=sa.text("0")))
