"""Whether a ledger exists, found out without making one."""

from sqlalchemy import inspect

from dedup_assets.settings import Settings
from dedup_assets.store.ledger import FILE_NAME
from dedup_assets.store.sql.engines import SCHEMA, postgresql_engine


def ledger_exists(settings: Settings) -> bool:
    if settings.database_url is None:
        return (settings.home / FILE_NAME).is_file()
    engine = postgresql_engine(settings.database_url.get_secret_value())
    try:
        return inspect(engine).has_table("deliveries", schema=SCHEMA)
    finally:
        engine.dispose()
