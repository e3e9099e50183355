"""The ledger's format: a new ledger is created, an older one is migrated, and a newer one is refused.

Each happens in one transaction, on the writer's turn. So a kill leaves the old format whole, and of several
processes that open a ledger at once, one does the work. Alembic is imported only if there is something to migrate.
"""

from pathlib import Path
from typing import TYPE_CHECKING

from sqlalchemy import Column, Connection, MetaData, String, Table, insert, inspect, select

from dedup_assets.errors import UsageError
from dedup_assets.store.schema import metadata
from dedup_assets.store.sql.engines import SCHEMA

if TYPE_CHECKING:
    from dedup_assets.store.ledger import Ledger

FORMAT = "0008"
"""The latest revision in `migrations/versions`. Revisions are numbered, so that their order needs no Alembic."""
MIGRATIONS = Path(__file__).with_name("migrations")

_version = Table("alembic_version", MetaData(), Column("version_num", String(32), primary_key=True))


def create_or_migrate(ledger: "Ledger") -> None:
    with ledger.read() as connection:
        if _stored_format(connection) == FORMAT:
            return
    with ledger.lock("format"):
        if ledger.on_sqlite:
            with ledger.autocommit() as connection:
                # Only a new file heeds it. Pages of 4 KB would be a fifth empty with short texts.
                connection.exec_driver_sql("PRAGMA page_size = 8192")
                connection.exec_driver_sql("PRAGMA journal_mode = WAL")
        with ledger.write() as connection:
            stored = _stored_format(connection)
            if stored is None:
                _create(connection)
            elif stored != FORMAT:
                migrate(connection)


def migrate(connection: Connection) -> None:
    """Applies the revisions that the ledger lacks, within the connection's transaction."""
    from alembic import command
    from alembic.config import Config

    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
    command.upgrade(config, FORMAT)


def _stored_format(connection: Connection) -> str | None:
    if not inspect(connection).has_table(_version.name):
        return None
    stored = connection.execute(select(_version)).scalar_one()
    if stored > FORMAT:
        raise UsageError(
            f"the ledger has format {stored}, and this release knows formats up to {FORMAT}: "
            "install a newer release of dedup-assets"
        )
    return stored


def _create(connection: Connection) -> None:
    if connection.dialect.name == "postgresql":
        if (encoding := connection.exec_driver_sql("SHOW server_encoding").scalar()) not in ("UTF8", "SQL_ASCII"):
            raise UsageError(f"database_url: the database's encoding is {encoding}, and documents need UTF8")
        # A role that was given the schema may not be allowed to create one, even IF NOT EXISTS.
        if not inspect(connection).has_schema(SCHEMA):
            connection.exec_driver_sql(f"CREATE SCHEMA {SCHEMA}")
    metadata.create_all(connection, checkfirst=False)
    _version.create(connection)
    connection.execute(insert(_version).values(version_num=FORMAT))
