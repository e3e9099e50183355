"""Lets several writers drop tallies without a deadlock."""

from alembic import op

revision = "0008"
down_revision = "0007"


def upgrade() -> None:
    if op.get_bind().dialect.name == "postgresql":
        _lock_before_dropping_tallies()


def _lock_before_dropping_tallies() -> None:
    own, of_deliveries = "= OLD.id / 4096", "IN (SELECT id / 4096 FROM deliveries WHERE {} = OLD.id)"
    blocks = {
        **dict.fromkeys(("deliveries_changed", "deliveries_deleted", "documents_changed", "documents_deleted"), own),
        "deliveries_described": of_deliveries.format("document"),
        "contents_changed": of_deliveries.format("content"),
    }
    for name, block in blocks.items():
        rows = f"FROM tallies WHERE block {block}"
        action = f"IF EXISTS (SELECT {rows}) THEN PERFORM pg_advisory_xact_lock(4200702355); DELETE {rows}; END IF"
        function = f"FUNCTION {name}() RETURNS trigger LANGUAGE plpgsql SET search_path FROM CURRENT"
        op.execute(f"CREATE OR REPLACE {function} AS 'BEGIN {action}; RETURN NULL; END'")
