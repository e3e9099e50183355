"""Ends the documents that mirrors no longer hold."""

from dedup_assets.home import Home
from dedup_assets.records import Report, State
from dedup_assets.stages.mirrors import queries
from dedup_assets.store import documents


def end_documents(home: Home) -> Report:
    """A document that no delivery holds any more is superseded by its item's next one, or else retired."""
    with home.ledger.read() as connection:
        if not queries.left_for_good(connection):
            return Report()
    with home.ledger.write() as connection:
        leaving = queries.left_for_good(connection)
        left = {row.document for row in leaving if row.document}
        live = {row.id for row in documents.rows(connection, left).values() if row.state == State.LIVE}
        unheld = live - queries.still_held(connection, live)
        heirs = queries.current_documents(connection, {row.item for row in leaving})
        replaced = {row.document: heirs[row.item] for row in leaving if row.document and row.item in heirs}
        superseded = {document: heir for document, heir in replaced.items() if document in unheld}
        retired = dict.fromkeys(unheld - superseded.keys())
        documents.end(connection, State.SUPERSEDED, superseded)
        documents.end(connection, State.RETIRED, retired)
        documents.touch(connection, live)
        queries.save_left(connection, [row.id for row in leaving])
    return Report(superseded=len(superseded), retired=len(retired))
