"""The index from a blocking key to the contents that have it, and that may therefore be copies of each other."""

from collections.abc import Collection

from sqlalchemy import Connection, delete, select

from dedup_assets.store.schema.intake import content_leads
from dedup_assets.store.sql.bulk import KEYS, for_keys, scalars_for_keys

_WITH_KEYS = select(content_leads.c.content).where(content_leads.c.lead.in_(KEYS))
_REMOVE = delete(content_leads).where(content_leads.c.content.in_(KEYS))


def contents_with(connection: Connection, keys: Collection[int]) -> set[int]:
    return scalars_for_keys(connection, _WITH_KEYS, keys)


def remove_contents(connection: Connection, contents: Collection[int]) -> None:
    for_keys(connection, _REMOVE, contents)
