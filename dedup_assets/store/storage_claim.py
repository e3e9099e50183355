"""Ties a ledger on PostgreSQL to the one place that holds its files. Any home could name the same database."""

from sqlalchemy import Connection, delete, select

from dedup_assets.errors import UsageError
from dedup_assets.ids import digest
from dedup_assets.store.documents import LIVE
from dedup_assets.store.files import FileStore, LocalStorage, Storage, ensure_token
from dedup_assets.store.ledger import Ledger
from dedup_assets.store.publishing.parts import Part
from dedup_assets.store.schema.base import counters
from dedup_assets.store.schema.documents import documents
from dedup_assets.store.schema.intake import contents, inline_bytes
from dedup_assets.store.sql import bulk

COUNTER = "storage"
"""The row of `counters` with a digest of the storage's token or URL."""

_SAMPLE = 20
_CLAIMED = select(counters.c.value).filter_by(name=COUNTER)


def claim_storage(ledger: Ledger, storage: Storage) -> None:
    """Notes the storage in the ledger. Another than the noted one is refused, unless the files have moved there."""
    # An object store is known by its URL, so that what needs no files works while it is away.
    own = int(digest(ensure_token(storage).decode() if isinstance(storage, LocalStorage) else storage.url)[:15], 16)
    with ledger.read() as connection:
        claimed = connection.scalar(_CLAIMED)
        if claimed == own:
            return
        expected = _latest_paths(connection) if claimed is not None else []
    # Not all: a purge takes the bytes of a mail or an archive that stays.
    if expected and 2 * sum(storage.size(path) is not None for path in expected) < len(expected):
        place = storage.root if isinstance(storage, LocalStorage) else "storage_url"
        raise UsageError(
            f"{ledger.name} belongs to a home whose files are not in {place}: "
            "name that home or its storage_url, or give this one a database of its own"
        )
    with ledger.write() as connection:
        bulk.insert(connection, counters, ("name", "value"), [(COUNTER, own)], on_conflict="update")


def release_storage(connection: Connection) -> None:
    connection.execute(delete(counters).filter_by(name=COUNTER))


def _latest_paths(connection: Connection) -> list[str]:
    """Returns the paths of the latest stored files. If all bytes are in the ledger, that of the latest Parquet."""
    inline = select(inline_bytes.c.content).filter_by(content=contents.c.id).exists()
    stored = select(*contents.c["owner", "sha256"]).where(~inline, ~contents.c.purged)
    if files := connection.execute(stored.order_by(contents.c.id.desc()).limit(_SAMPLE)).all():
        return [FileStore.path(*each) for each in files]
    published = select(*documents.c["day", "id"]).where(LIVE, documents.c.published.is_not(None))
    return [Part.of(*each).path for each in connection.execute(published.order_by(documents.c.id.desc()).limit(1))]
