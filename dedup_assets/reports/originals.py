"""A document's file, as it was delivered."""

from dedup_assets.errors import NotFoundError
from dedup_assets.home import Home
from dedup_assets.reports.views import find_documents
from dedup_assets.store import blobs, views
from dedup_assets.store.schema.intake import inline_bytes


def original_bytes(home: Home, document_id: str) -> bytes:
    """Those of its first delivery."""
    with home.ledger.read() as connection:
        (named,) = find_documents(connection, [document_id])
        row = views.document_rows(connection, [named.id]).get(named.id)
        inline = blobs.load_packed(connection, inline_bytes, [named.content]).get(named.content)
    if row is None:
        raise NotFoundError(f"{document_id} has been purged")
    return home.files.read(row.owner, row.sha256, inline)
