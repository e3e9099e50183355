"""Queries on contents that have been read, and lack a current text."""

from collections.abc import Mapping

from sqlalchemy import Connection, bindparam, select

from dedup_assets.records import Outcome, Scope
from dedup_assets.store.contents import JOBS, ContentJob, StoredText, save_texts
from dedup_assets.store.schema.intake import contents, deliveries
from dedup_assets.store.sql.bulk import KEYS, for_keys
from dedup_assets.store.sql.scope import rows_in

_READ = JOBS.where(deliveries.c.outcome == Outcome.PENDING, contents.c.reader.is_not(None))
_UNNORMALISED = _READ.where(contents.c.normaliser.is_distinct_from(bindparam("version")))
_STORED = select(contents.c.id).where(contents.c.id.in_(KEYS))


def unnormalised(connection: Connection, scope: Scope, version: str) -> list[ContentJob]:
    """Returns a job for each pending delivery whose content has no text of this version."""
    return [ContentJob(*row) for row in rows_in(connection, _UNNORMALISED, scope, version=version)]


def save_unless_purged(connection: Connection, results: Mapping[int, StoredText]) -> None:
    save_texts(connection, {content: results[content] for (content,) in for_keys(connection, _STORED, results)})
