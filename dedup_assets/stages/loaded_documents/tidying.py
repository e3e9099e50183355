"""Ends a run: removes the files that the ledger has let go of, and those that killed runs left unfinished."""

from dedup_assets.home import Home
from dedup_assets.records import Scope
from dedup_assets.stages.threads import thread_map
from dedup_assets.store import contents, tombstones
from dedup_assets.store.files import LocalStorage

_BATCH = 500


def tidy(home: Home, scope: Scope = Scope()) -> None:
    """Keeps to the scope's owners, as another run may have stored a file again that it has yet to record."""
    with home.ledger.read() as connection:
        owed = tombstones.queued_erasures(connection, scope, 1)
    while owed:
        # On the writer's turn, so that bytes which have been delivered anew meanwhile are seen, and spared.
        with home.ledger.write() as connection:
            owed = tombstones.queued_erasures(connection, scope, _BATCH)
            needed = contents.find(connection, [sha256 for sha256, _ in owed])
            paths = [home.files.path(owner, sha256) for sha256, owner in owed if (owner, sha256) not in needed]
            thread_map(home.storage.remove, paths)
            tombstones.dequeue_erasures(connection, owed)
    home.ledger.refresh_statistics()
    home.storage.remove_unfinished()
    LocalStorage(str(home.cache)).remove_unfinished()
