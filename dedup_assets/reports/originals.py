"""A document's file, as it was delivered."""

from sqlalchemy import select

from dedup_assets.errors import NotFoundError
from dedup_assets.home import Home
from dedup_assets.records import PURGED
from dedup_assets.reports.entities import find_documents
from dedup_assets.store.schema.intake import contents, inline_bytes


def original_bytes(home: Home, document_id: str) -> bytes:
    """Reads the bytes of a document's first delivery."""
    with home.ledger.read() as connection:
        (row,) = find_documents(connection, [document_id])
        if row.flags.endswith(PURGED):
            raise NotFoundError(f"{document_id} has been purged")
        sha256 = connection.execute(select(contents.c.sha256).filter_by(id=row.content)).scalar_one()
        inline = connection.scalar(select(inline_bytes.c.data).filter_by(content=row.content))
    return home.files.read(row.owner, sha256, inline)
