"""Finds the deliveries that a file in hand may be, although the ledger does not have its bytes."""

from urllib.parse import quote, unquote

from sqlalchemy import Connection, select

from dedup_assets.records import PURGED, Outcome
from dedup_assets.reports.queries.search import as_stored, holds
from dedup_assets.store import tombstones
from dedup_assets.store.schema.intake import deliveries
from dedup_assets.store.views import Selection
from dedup_assets.text.search.words import words


def purged_deliveries(connection: Connection, sha256: bytes, owner: str | None, limit: int) -> list[int]:
    """Finds those whose bytes a purge has erased: the purged themselves, and the mails and archives that held them."""
    purged = select(deliveries.c.id).filter_by(outcome=Outcome.SKIPPED.value, reason=PURGED)
    if connection.scalar(purged.limit(1)) is None:
        return []
    standing_in = deliveries.c.content.in_(tombstones.standing_for(connection, sha256, owner))
    return list(connection.scalars(select(deliveries.c.id).where(standing_in).order_by(deliveries.c.id).limit(limit)))


def namesakes(connection: Connection, file_name: str, owner: str | None, limit: int) -> list[int]:
    """Finds those of this name that have no bytes, since they were skipped, have failed or wait. The newest first."""
    if not (name := as_stored(file_name)):
        return []
    location, dialect = deliveries.c.location, connection.dialect.name
    rows = select(deliveries.c.id, location, deliveries.c.source_id).where(
        deliveries.c.outcome.in_([Outcome.SKIPPED.value, Outcome.FAILED.value, Outcome.PENDING.value]),
        deliveries.c.content.is_(None),
        holds(dialect, location, name) | holds(dialect, location, quote(name)) | (deliveries.c.source_id == name),
        *Selection(owner).of(deliveries),
    )
    found = [
        key for key, *names in connection.execute(rows) if words(name) in (words(last_part(each)) for each in names)
    ]
    return sorted(found, reverse=True)[:limit]


def last_part(location: str) -> str:
    """Gives the file name in a path or a link."""
    path = unquote(location.partition("?")[0]) if location.startswith(("http://", "https://")) else location
    return path.rpartition("/")[2]
