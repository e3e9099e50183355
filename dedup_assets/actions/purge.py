"""Erases documents, or all that an owner has, for good."""

from collections.abc import Sequence

from sqlalchemy import Connection

from dedup_assets.actions.handoff.folder import Folder
from dedup_assets.actions.handoff.sending import consumer_lock
from dedup_assets.actions.lifecycle import catch_up, refuse_merged
from dedup_assets.actions.queries import purging
from dedup_assets.errors import DedupError, NotFoundError
from dedup_assets.home import Home
from dedup_assets.reports.views import find_documents
from dedup_assets.stages.loaded_documents.stage import write_parquet
from dedup_assets.stages.loaded_documents.tidying import tidy
from dedup_assets.stages.near_duplicate_groups.forgetting import forget, forget_index
from dedup_assets.stages.threads import side_by_side
from dedup_assets.store.sql.bulk import batched
from dedup_assets.store.sql.storable import storable_name

_BATCH = 2_000


def purge(home: Home, document_ids: Sequence[str] = (), owner: str | None = None) -> None:
    """Consumers are owed a `retired` change for each document. If it is cut short, call it again.

    A mail or an archive that held a document loses its stored bytes, and keeps its text and its other members.
    The same goes from the folders that are written for consumers.
    It waits for a run to end, and on SQLite it rewrites the whole ledger, so purge many documents in one call.
    """
    with home.ledger.lock("run"):
        with home.ledger.read() as connection:
            named = refuse_merged(connection, find_documents(connection, document_ids))
            if owner is not None and not purging.knows_owner(connection, storable_name(owner)):
                raise NotFoundError(f"there is no owner {owner!r}")
        for batch in batched([row.id for row in named], _BATCH):
            with home.ledger.write() as connection:
                _erase(connection, purging.extent(connection, of_documents=batch))
        if owner is not None:
            _erase_owner(home, storable_name(owner))
        forget_index(home.cache)
        catch_up(home)
        write_parquet(home)
        tidy(home)
        problems = _erase_from_folders(home)
        if not purging.scrub(home.ledger):
            problems.append("a reader keeps erased pages in the ledger's log: purge again once it has finished")
    if problems:
        raise DedupError("; ".join(problems))


def _erase_from_folders(home: Home) -> list[str]:
    """Takes all that was ever purged, so that it finishes a purge that was cut short. Returns what went wrong."""
    consumers = [consumer for consumer in home.settings.consumers if consumer.kind == "folder"]
    with home.ledger.read() as connection:
        purged = purging.purged_documents(connection) if consumers else []
    problems = []
    for consumer in consumers:
        with consumer_lock(home, consumer):
            try:
                Folder(home, consumer.target).erase(purged)
            except OSError as error:
                problems.append(f"the folder of {consumer.name} still holds purged data ({error}): purge again")
    return problems


def _erase(connection: Connection, doomed: purging.Extent) -> None:
    forget(connection, doomed.documents)
    purging.erase(connection, doomed)


def _erase_owner(home: Home, owner: str) -> None:
    # The folder can hold files that a killed run never recorded. Those that arrive from now on are left alone.
    stored = home.storage.find(home.files.folder(owner))
    with home.ledger.read() as connection:
        delivered = purging.deliveries_of_owner(connection, owner)
    for batch in batched(delivered, _BATCH):
        with home.ledger.write() as connection:
            _erase(connection, purging.extent(connection, of_deliveries=set(batch)))
    with home.ledger.write() as connection:
        purging.erase_rest_of_owner(connection, owner)
    side_by_side(home.storage.remove, stored)
