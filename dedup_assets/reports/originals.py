"""A document's file, as it was delivered."""

from dedup_assets.errors import NotFoundError
from dedup_assets.home import Home
from dedup_assets.records import PURGED
from dedup_assets.store import views


def original_bytes(home: Home, document_id: str) -> bytes:
    """Those of its first delivery."""
    with home.ledger.read() as connection:
        row = views.original(connection, document_id)
    if row is None:
        raise NotFoundError(f"there is no document {document_id}")
    if row.flags.endswith(PURGED):
        raise NotFoundError(f"{document_id} has been purged")
    return home.files.read(row.owner, row.sha256, row.inline)
