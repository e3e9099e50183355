"""The Python API. It runs the same stage functions as the assets, without Dagster."""

import logging
import os
import weakref
from collections.abc import Callable, Iterable, Iterator, Mapping
from datetime import date
from functools import partial
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Self, overload

from dedup_assets.actions import datasets, decision_log, decisions, handoff, lifecycle, stacks
from dedup_assets.actions.adding import Upload, Uploader, UploadSource, Verdict, neighbours_of
from dedup_assets.actions.handoff.stores import PassageStore, SyncResult, sync_store
from dedup_assets.actions.search_index import update_index
from dedup_assets.errors import FetchError, UsageError
from dedup_assets.home import Home
from dedup_assets.records import NO_OWNER, Outcome
from dedup_assets.reports import entities, tables
from dedup_assets.reports.audit import Audit, audit
from dedup_assets.reports.changes import Change, change_pages
from dedup_assets.reports.choices import ChangeView, Keep, TableName
from dedup_assets.reports.datasets.rows import RowsQuery, chosen_rows
from dedup_assets.reports.explain import Explanation, explain, subject_named
from dedup_assets.reports.explain_pair import explain_pair
from dedup_assets.reports.lookup import lookup
from dedup_assets.reports.originals import original_bytes
from dedup_assets.reports.queries.markdown import markdown_rows
from dedup_assets.reports.queries.neighbours import Neighbour, neighbours, similarity
from dedup_assets.reports.queries.passages import Passage, PassageChange, find_passages, passage_change_pages
from dedup_assets.reports.queries.relations import Relation, relations_by_document
from dedup_assets.reports.run_summary import RunSummary
from dedup_assets.reports.search.results import PAGE_SIZE, SearchResults, search
from dedup_assets.reports.stats import Stats, stats
from dedup_assets.settings import Settings, load_settings, normalise_owner
from dedup_assets.store.sql.bulk import batched
from dedup_assets.store.views import Selection, document_rows

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa
    from datasketch import LeanMinHash

_log = logging.getLogger(__name__)

_BATCH = 2_000
_VIEWS: dict[str, Callable[[Home, int, str | None], Iterator[list[Any]]]] = {
    "index": change_pages,
    "payables": handoff.payable_pages,
    "passages": passage_change_pages,
}


class Decisions:
    """A person's decisions on one home. Each takes `by` and may take `seen`, and returns a `Decision`."""

    def __init__(self, home: Home) -> None:
        self.same = partial(decisions.same, home)
        self.both_stand = partial(decisions.both_stand, home)
        self.supersedes = partial(decisions.supersedes, home)
        self.split = partial(decisions.split, home)
        self.split_pages = partial(stacks.split_pages, home)
        self.correct = partial(decisions.correct, home)
        self.release = partial(decisions.release, home)
        self.reject = partial(decisions.reject, home)
        self.delete = partial(decisions.delete, home)
        self.undo = partial(decisions.undo, home)
        self.seen = partial(decision_log.seen, home)
        self.history = partial(decision_log.history, home)


class Corpus:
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
        self._home = Home(settings.model_copy(update={"home": folder}) if folder else settings)
        self._close = weakref.finalize(self, self._home.close)
        self._feed = feed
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

    def rows(
        self,
        *sources: str | os.PathLike[str],
        owner: str | None = None,
        one_per_group: bool = False,
        keep: Keep | None = None,
    ) -> "pa.Table":
        """Reads the own rows of these data sets, or of all, each text once. A warning says how many are left out."""
        from dedup_assets.tabular.arrow_writing import to_arrow

        query = RowsQuery([os.fspath(each) for each in sources], Selection(_named(owner)), one_per_group, keep)
        with chosen_rows(self._home, query) as chosen:
            _warn_left_out(chosen.note(), chosen.left_out.total())
            return to_arrow(chosen.parts)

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

    def document(self, document_id: str) -> entities.Document:
        """Loads a document, live or not."""
        with self._home.ledger.read() as connection:
            for document in entities.load_documents(self._home, connection, [self._row(document_id).id]).values():
                return document
        raise UsageError(f"{document_id} has been purged")

    def markdown(self, document_id: str) -> str:
        """Renders a document's body, live or not, with its headings, lists, tables and code."""
        with self._home.ledger.read() as connection:
            for row in markdown_rows(connection, list(document_rows(connection, [self._row(document_id).id]).values())):
                return row.markdown
        raise UsageError(f"{document_id} has been purged")

    def original(self, document_id: str) -> bytes:
        return original_bytes(self._home, document_id)

    def signature(self, document_id: str) -> "LeanMinHash":
        """Computes the MinHash of the text that the document is compared on."""
        from dedup_assets.stages.near_duplicate_groups.search import signature

        return signature(self._home, self._row(document_id).id)

    def neighbours(self, subject: UploadSource, *, limit: int = 10, owner: str | None = None) -> list[Neighbour]:
        """Lists the documents most like the subject, the nearest first. It is named as for `explain`."""
        return neighbours(self._home, subject_named(subject), _named(owner), limit, self._feed)

    def similarity(self, subject: UploadSource, other: UploadSource, *, owner: str | None = None) -> float:
        """Says how alike any two documents or files are, from 0 to 1."""
        return similarity(self._home, subject_named(subject), subject_named(other), _named(owner), self._feed)

    def relations(self, document_id: str) -> list[Relation]:
        """Lists what the document contains, answers or replaces, and what does so to it."""
        key = self._row(document_id).id
        with self._home.ledger.read() as connection:
            return relations_by_document(connection, [key])[key]

    def update_metadata(self, document_id: str, metadata: Mapping[str, Any]) -> None:
        """Sets these keys on each of the document's deliveries. None removes a key."""
        lifecycle.update_metadata(self._home, document_id, metadata)

    def delete(self, *document_ids: str) -> None:
        """Deletes softly, which `restore` undoes."""
        lifecycle.delete(self._home, document_ids)

    def restore(self, document_id: str) -> str:
        """Undoes a delete. Returns its id, or that of a copy that came meanwhile and into which it is merged."""
        return lifecycle.restore(self._home, [document_id], by=self._feed)[document_id]

    def explain(
        self, subject: UploadSource, other: UploadSource | None = None, *, owner: str | None = None
    ) -> Explanation:
        """Says what became of a file. It takes a path, its bytes, a link, a source id or any id of ours.

        Given an `other` too, it says why the two are one document, or where they differ.
        """
        if other is not None:
            return explain_pair(self._home, subject_named(subject), subject_named(other), _named(owner))
        return explain(self._home, subject_named(subject), _named(owner))

    def search(
        self, query: str, *, owner: str | None = None, page: int = 1, limit: int = PAGE_SIZE, update: bool = True
    ) -> SearchResults:
        """Finds documents by their text and deliveries by their names. `update` brings the index up to date first."""
        if update:
            update_index(self._home)
        return search(self._home, query, _named(owner), page, limit)

    def stats(self, *, owner: str | None = None) -> Stats:
        return stats(self._home, Selection(_named(owner)))

    def audit(self, *, owner: str | None = None, since: date | None = None, until: date | None = None) -> Audit:
        """Lists likely double payments in history and invoices. `since` and `until` go by the invoices' dates."""
        return audit(self._home, Selection(_named(owner), since, until))

    def table(
        self, name: TableName, *, owner: str | None = None, one_per_group: bool = False, keep: Keep | None = None
    ) -> "pa.Table":
        """Reads all rows into memory. Metadata and other values of no fixed shape are JSON text.

        `one_per_group` gives the document of each group that `keep` names, by default the earliest, and every invoice
        with a number of its own. A warning is logged with the number of documents that it leaves out.
        """
        from dedup_assets.reports.arrow import to_table

        query = tables.TableQuery(name, Selection(_named(owner)), one_per_group, keep=keep)
        return to_table(tables.RECORDS[name], tables.pages(self._home, query, _warn_left_out))

    def frame(
        self, name: TableName, *, owner: str | None = None, one_per_group: bool = False, keep: Keep | None = None
    ) -> "pd.DataFrame":
        return self.table(name, owner=owner, one_per_group=one_per_group, keep=keep).to_pandas()

    def pages(
        self,
        name: TableName,
        *,
        owner: str | None = None,
        one_per_group: bool = False,
        keep: Keep | None = None,
        size: int = entities.PAGE_SIZE,
    ) -> Iterator[list[Any]]:
        """Yields records from one snapshot: each once, and every page full but the last, whatever changes meanwhile."""
        query = tables.TableQuery(name, Selection(_named(owner)), one_per_group, keep=keep)
        return batched(chain.from_iterable(tables.pages(self._home, query, _warn_left_out)), size)

    def reviews(self, *, owner: str | None = None) -> list[entities.Review]:
        return entities.open_reviews(self._home, Selection(_named(owner)))

    def passages(self, passage_ids: Iterable[str], *, owner: str | None = None) -> list[Passage]:
        """Loads passages with their places, in the order given. It leaves out those that have gone or are another's."""
        if isinstance(passage_ids, str):
            raise UsageError("passages takes a list of ids")
        wanted = list(passage_ids)
        found = find_passages(self._home, set(wanted), _named(owner))
        return [found[each] for each in wanted if each in found]

    def sync(self, store: PassageStore, *, owner: str | None, name: str | None = None) -> SyncResult:
        """Gives a store the passages that it lacks, and removes those that have gone. An owner of None is every owner.

        Under a `name`, which must be this store's alone, the next call takes only what has changed since.
        """
        return sync_store(self._home, store, _named(owner), name)

    @overload
    def changes(
        self, after: int = 0, *, owner: str | None = None, view: Literal["index", "payables"] = "index"
    ) -> Iterator[Change]: ...

    @overload
    def changes(
        self, after: int = 0, *, owner: str | None = None, view: Literal["passages"]
    ) -> Iterator[PassageChange]: ...

    def changes(self, after: int = 0, *, owner: str | None = None, view: ChangeView = "index") -> Iterator[Any]:
        """Yields changes in commit order. Pass the `cursor` of the last one handled as `after` next time."""
        # A slip of the pen must not send held invoices to a ledger that asked for payables.
        if view not in _VIEWS:
            raise UsageError(f"there is no view {view!r}: choose from {', '.join(_VIEWS)}")
        return chain.from_iterable(_VIEWS[view](self._home, after, _named(owner)))

    def hand_off(self) -> list[handoff.HandOffResult]:
        """Sends the configured consumers their changes now, rather than with the next run."""
        return handoff.hand_off(self._home)

    def close(self) -> None:
        self._close()

    def _row(self, document_id: str) -> Any:
        with self._home.ledger.read() as connection:
            return entities.find_documents(connection, [document_id])[0]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _warn_left_out(note: str, count: int) -> None:
    if count:
        _log.warning(note)


def _named(owner: str | None) -> str | None:
    """Spells an owner as the ledger does. None stays None, which selects every owner."""
    return owner and normalise_owner(owner)
