"""Dagster's storage on PostgreSQL, in a schema of its own.

Dagster has no setting for a schema, and PgBouncer refuses or drops the `options` of a URL. So each connection is
given its search path by a statement, through a plugin of SQLAlchemy that the URL names.
"""

from typing import Any

from dagster_postgres import DagsterPostgresStorage
from dagster_postgres.utils import pg_url_from_config
from sqlalchemy import URL, Engine, QueuePool, event, make_url
from sqlalchemy.dialects import plugins
from sqlalchemy.engine import CreateEnginePlugin

from dedup_assets.defs import connections
from dedup_assets.defs.instance import SCHEMA

_PLUGIN = "dedup_dagster_schema"


class OwnSchemaStorage(DagsterPostgresStorage):
    """What the home's dagster.yaml names."""

    @classmethod
    def from_config_value(cls, inst_data: Any, config_value: Any) -> "OwnSchemaStorage":
        url = make_url(pg_url_from_config(config_value)).update_query_dict({"plugin": _PLUGIN})
        return cls(url.render_as_string(hide_password=False), inst_data=inst_data)


class SearchPathPlugin(CreateEnginePlugin):
    """Also gives the engine a pool, if connections are to be kept open."""

    def __init__(self, url: URL, options: dict[str, Any]) -> None:
        super().__init__(url, options)
        self._kept = connections.current.get()
        if self._kept:
            options.update(connections.POOL, poolclass=QueuePool, pool_pre_ping=True)

    def update_url(self, url: URL) -> URL:
        return url

    def engine_created(self, engine: Engine) -> None:
        if self._kept:
            self._kept.at_end.callback(engine.dispose)

        # First of all, since SQLAlchemy notes the default schema when it connects.
        @event.listens_for(engine, "connect", insert=True)
        def set_search_path(connection: Any, _record: object) -> None:
            with connection, connection.cursor() as cursor:
                cursor.execute(f"SET search_path = {SCHEMA}")


plugins.register(_PLUGIN, __name__, SearchPathPlugin.__name__)
