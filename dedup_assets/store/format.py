"""The ledger's format version: a new ledger is created, and a newer one is refused."""

from typing import TYPE_CHECKING

from sqlalchemy import Connection, inspect, text

from dedup_assets.errors import UsageError
from dedup_assets.store.schema import metadata

if TYPE_CHECKING:
    from dedup_assets.store.ledger import Ledger

FORMAT = "0001"


def bring_up_to_date(ledger: "Ledger") -> None:
    with ledger.read() as connection:
        if _stored_format(connection) == FORMAT:
            return
    with ledger.lock("format"):
        if ledger.on_sqlite:
            with ledger.engine.connect() as connection:
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        with ledger.write() as connection:
            stored = _stored_format(connection)
            if stored is None:
                _create(connection)
            elif stored != FORMAT:
                raise UsageError(f"the ledger has format {stored}, and this release reads up to {FORMAT}: upgrade it")


def _stored_format(connection: Connection) -> str | None:
    if not inspect(connection).has_table("alembic_version"):
        return None
    return connection.scalar(text("SELECT version_num FROM alembic_version"))


def _create(connection: Connection) -> None:
    if connection.dialect.name == "postgresql":
        connection.exec_driver_sql("CREATE SCHEMA IF NOT EXISTS dedup_assets")
    metadata.create_all(connection, checkfirst=False)
    connection.exec_driver_sql("CREATE TABLE alembic_version (version_num VARCHAR(32) PRIMARY KEY)")
    connection.execute(text("INSERT INTO alembic_version VALUES (:format)"), {"format": FORMAT})
