"""The Python API. It runs the same stage functions as the assets, without Dagster."""

import os
import weakref
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any, Self

from dedup_assets.actions import datasets, handoff, lifecycle
from dedup_assets.actions.adding import Upload, Uploader, UploadSource, Verdict, neighbours_of
from dedup_assets.actions.handoff.stores import PassageStore, SyncResult, sync_store
from dedup_assets.corpus.decisions import Decisions
from dedup_assets.corpus.reading import CorpusReader, owner_named
from dedup_assets.errors import FetchError, UsageError
from dedup_assets.home import Home
from dedup_assets.records import NO_OWNER, Outcome
from dedup_assets.reports.lookup import lookup
from dedup_assets.reports.run_summary import RunSummary
from dedup_assets.settings import Settings, load_settings, normalise_owner
from dedup_assets.store.sql.bulk import batched

_BATCH = 2_000


class Corpus(CorpusReader):
    """One home. It may be shared between threads, and used beside a running pipeline."""

    def __init__(
        self,
        home: str | os.PathLike[str] | None = None,
        *,
        config: str | os.PathLike[str] | None = None,
        settings: Settings | None = None,
        feed: str = "python",
    ) -> None:
        """Settings are found as on the command line, unless they are given. What is added arrives through `feed`."""
        folder = Path(home).expanduser().resolve() if home else None
        settings = settings or load_settings(folder, Path(config) if config else None)
        super().__init__(Home(settings.model_copy(update={"home": folder}) if folder else settings), feed)
        self._close = weakref.finalize(self, self._home.close)
        self._adder = Uploader(self._home, feed)
        self.decide = Decisions(self._home)

    def add(
        self,
        source: UploadSource,
        *,
        owner: str | None = "default",
        metadata: Mapping[str, Any] | None = None,
        name: str | None = None,
        force: bool = False,
        supersedes: str | None = None,
    ) -> Verdict:
        """Stores a path, a web link or bytes. An owner of None is unknown: such a file is matched with nothing.

        Raises FetchError if the bytes cannot be had; the delivery stays, and later runs retry it.
        """
        if supersedes and self._row(supersedes).owner != normalise_owner(owner or NO_OWNER):
            raise UsageError(f"{supersedes} has another owner")
        (verdict,) = self._adder.add([Upload(source, owner, metadata, name)], force=force, supersedes=supersedes)
        if verdict.outcome == Outcome.FAILED:
            raise FetchError(verdict.problem)
        return verdict

    def add_many(
        self,
        sources: Iterable[UploadSource | Upload],
        *,
        owner: str | None = "default",
        metadata: Mapping[str, Any] | None = None,
        force: bool = False,
    ) -> list[Verdict]:
        """Gives a verdict for each source, in order. One that cannot be fetched has the outcome `failed`."""
        if isinstance(sources, str | bytes):
            raise UsageError("add_many takes several sources; use add for one")
        uploads = (each if isinstance(each, Upload) else Upload(each, owner, metadata) for each in sources)
        return [verdict for batch in batched(uploads, _BATCH) for verdict in self._adder.add(batch, force=force)]

    def add_dataset(
        self,
        *sources: str | os.PathLike[str],
        text_column: str = "text",
        id_column: str | None = None,
        owner: str = "default",
        owner_column: str | None = None,
    ) -> RunSummary:
        """Stores the text of each row of these tables, folders or globs, and counts the outcomes."""
        columns = {"text_column": text_column, "id_column": id_column, "owner_column": owner_column}
        return datasets.add_dataset(self._home, [os.fspath(each) for each in sources], owner, columns)

    def lookup(self, source: UploadSource, *, owner: str | None = "default") -> Verdict:
        """Says what `add` would say, without storing anything. Archives and attachments are not looked into."""
        found = lookup(self._home, self._adder.read(source), normalise_owner(owner or NO_OWNER), self._feed)
        if (row := found.document) is None:
            return Verdict(near=found.near, flags=found.flags, problem=found.problem)
        with self._home.ledger.read() as connection:
            return Verdict(
                document_id=row.document_id,
                duplicate=True,
                proof=found.proof,
                near=neighbours_of(connection, row),
                flags=row.flags.split(),
                outcome=Outcome.DUPLICATE,
            )

    def update_metadata(self, document_id: str, metadata: Mapping[str, Any]) -> None:
        """Sets these keys on each of the document's deliveries. None removes a key."""
        lifecycle.update_metadata(self._home, document_id, metadata)

    def delete(self, *document_ids: str) -> None:
        """Deletes softly, which `restore` undoes."""
        lifecycle.delete(self._home, document_ids)

    def restore(self, document_id: str) -> str:
        """Undoes a delete. Returns its id, or that of a copy that came meanwhile and into which it is merged."""
        return lifecycle.restore(self._home, [document_id], by=self._feed)[document_id]

    def sync(self, store: PassageStore, *, owner: str | None, name: str | None = None) -> SyncResult:
        """Gives a store the passages that it lacks, and removes those that have gone. An owner of None is every owner.

        Under a `name`, which must be this store's alone, the next call takes only what has changed since.
        """
        return sync_store(self._home, store, owner_named(owner), name)

    def hand_off(self) -> list[handoff.HandOffResult]:
        """Sends the configured consumers their changes now, rather than with the next run."""
        return handoff.hand_off(self._home)

    def close(self) -> None:
        self._close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
