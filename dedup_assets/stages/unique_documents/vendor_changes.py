"""Has invoices judged again when the vendor master has changed, although nothing has been delivered."""

from sqlalchemy import select

from dedup_assets.home import Home
from dedup_assets.invoices.matching.master import file_stamp
from dedup_assets.stages.unique_documents.rules import MatchRules
from dedup_assets.store import documents
from dedup_assets.store.schema.documents import documents as table


def apply_vendor_master(home: Home) -> None:
    """Marks the invoices that were judged under another master. Raises UsageError if it cannot be read.

    A note of the file's stamp spares reading it. Without the note, versions still decide what is stale.
    """
    note, stamp = home.cache / "vendor-master", file_stamp(home.settings.invoices.vendor_master)
    if stamp == (note.read_text() if note.exists() else ""):
        return
    stale = table.c.invoices.is_not(None), table.c.judged != MatchRules(home.settings).version
    with home.ledger.write() as connection:
        documents.mark_for_judging(connection, connection.scalars(select(table.c.id).where(*stale)).all())
    home.cache.mkdir(exist_ok=True)
    note.write_text(stamp)
