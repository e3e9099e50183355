"""Whether a ledger exists, found out without making one."""

from sqlalchemy import NullPool, create_engine, inspect
from sqlalchemy.exc import ArgumentError

from dedup_assets.errors import UsageError
from dedup_assets.settings import Settings
from dedup_assets.store.ledger import SCHEMA, postgresql_url


def ledger_exists(settings: Settings) -> bool:
    if settings.database_url is None:
        return (settings.home / "ledger.sqlite").is_file()
    try:
        url = postgresql_url(settings.database_url.get_secret_value())
    except (ArgumentError, ValueError):
        raise UsageError("database_url is no URL: write it as postgresql://user:password@host/database") from None
    return inspect(create_engine(url, poolclass=NullPool)).has_table("deliveries", schema=SCHEMA)
