"""The methods of `Corpus` that read documents, tables and changes."""

import logging
import os
from collections.abc import Callable, Iterable, Iterator
from datetime import date
from itertools import chain
from typing import TYPE_CHECKING, Any, Literal, overload

from dedup_assets.actions import handoff
from dedup_assets.actions.adding import UploadSource
from dedup_assets.actions.search_index import update_index
from dedup_assets.errors import UsageError
from dedup_assets.home import Home
from dedup_assets.reports import entities, tables
from dedup_assets.reports.audit import Audit, audit
from dedup_assets.reports.changes import Change, change_pages
from dedup_assets.reports.choices import ChangeView, Keep, TableName
from dedup_assets.reports.datasets.rows import RowsQuery, chosen_rows
from dedup_assets.reports.explain import Explanation, explain, subject_named
from dedup_assets.reports.explain_pair import explain_pair
from dedup_assets.reports.originals import original_bytes
from dedup_assets.reports.queries.markdown import markdown_rows
from dedup_assets.reports.queries.neighbours import Neighbour, neighbours, similarity
from dedup_assets.reports.queries.passages import Passage, PassageChange, find_passages, passage_change_pages
from dedup_assets.reports.queries.relations import Relation, relations_by_document
from dedup_assets.reports.search.results import PAGE_SIZE, SearchResults, search
from dedup_assets.reports.stats import Stats, stats
from dedup_assets.settings import normalise_owner
from dedup_assets.store.sql.bulk import batched
from dedup_assets.store.views import Selection, document_rows

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa
    from datasketch import LeanMinHash

_log = logging.getLogger("dedup_assets.corpus")

_VIEWS: dict[str, Callable[[Home, int, str | None], Iterator[list[Any]]]] = {
    "index": change_pages,
    "payables": handoff.payable_pages,
    "passages": passage_change_pages,
}


class CorpusReader:
    """The base of `Corpus`. It changes no document."""

    def __init__(self, home: Home, feed: str) -> None:
        self._home, self._feed = home, feed

    def rows(
        self,
        *sources: str | os.PathLike[str],
        owner: str | None = None,
        one_per_group: bool = False,
        keep: Keep | None = None,
    ) -> "pa.Table":
        """Reads the own rows of these data sets, or of all, each text once. A warning says how many are left out."""
        from dedup_assets.tabular.arrow_writing import to_arrow

        query = RowsQuery([os.fspath(each) for each in sources], Selection(owner_named(owner)), one_per_group, keep)
        with chosen_rows(self._home, query) as chosen:
            _warn_left_out(chosen.note(), chosen.left_out.total())
            return to_arrow(chosen.parts)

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
        return neighbours(self._home, subject_named(subject), owner_named(owner), limit, self._feed)

    def similarity(self, subject: UploadSource, other: UploadSource, *, owner: str | None = None) -> float:
        """Says how alike any two documents or files are, from 0 to 1."""
        return similarity(self._home, subject_named(subject), subject_named(other), owner_named(owner), self._feed)

    def relations(self, document_id: str) -> list[Relation]:
        """Lists what the document contains, answers or replaces, and what does so to it."""
        key = self._row(document_id).id
        with self._home.ledger.read() as connection:
            return relations_by_document(connection, [key])[key]

    def explain(
        self, subject: UploadSource, other: UploadSource | None = None, *, owner: str | None = None
    ) -> Explanation:
        """Says what became of a file. It takes a path, its bytes, a link, a source id or any id of ours.

        Given an `other` too, it says why the two are one document, or where they differ.
        """
        if other is not None:
            return explain_pair(self._home, subject_named(subject), subject_named(other), owner_named(owner))
        return explain(self._home, subject_named(subject), owner_named(owner))

    def search(
        self, query: str, *, owner: str | None = None, page: int = 1, limit: int = PAGE_SIZE, update: bool = True
    ) -> SearchResults:
        """Finds documents by their text and deliveries by their names. `update` brings the index up to date first."""
        if update:
            update_index(self._home)
        return search(self._home, query, owner_named(owner), page, limit)

    def stats(self, *, owner: str | None = None) -> Stats:
        return stats(self._home, Selection(owner_named(owner)))

    def audit(self, *, owner: str | None = None, since: date | None = None, until: date | None = None) -> Audit:
        """Lists likely double payments in history and invoices. `since` and `until` go by the invoices' dates."""
        return audit(self._home, Selection(owner_named(owner), since, until))

    def table(
        self, name: TableName, *, owner: str | None = None, one_per_group: bool = False, keep: Keep | None = None
    ) -> "pa.Table":
        """Reads all rows into memory. Metadata and other values of no fixed shape are JSON text.

        `one_per_group` gives the document of each group that `keep` names, by default the earliest, and every invoice
        with a number of its own. A warning is logged with the number of documents that it leaves out.
        """
        from dedup_assets.reports.arrow import to_table

        query = tables.TableQuery(name, Selection(owner_named(owner)), one_per_group, keep=keep)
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
        query = tables.TableQuery(name, Selection(owner_named(owner)), one_per_group, keep=keep)
        return batched(chain.from_iterable(tables.pages(self._home, query, _warn_left_out)), size)

    def reviews(self, *, owner: str | None = None) -> list[entities.Review]:
        return entities.open_reviews(self._home, Selection(owner_named(owner)))

    def passages(self, passage_ids: Iterable[str], *, owner: str | None = None) -> list[Passage]:
        """Loads passages with their places, in the order given. It leaves out those that have gone or are another's."""
        if isinstance(passage_ids, str):
            raise UsageError("passages takes a list of ids")
        wanted = list(passage_ids)
        found = find_passages(self._home, set(wanted), owner_named(owner))
        return [found[each] for each in wanted if each in found]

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
        return chain.from_iterable(_VIEWS[view](self._home, after, owner_named(owner)))

    def _row(self, document_id: str) -> Any:
        with self._home.ledger.read() as connection:
            return entities.find_documents(connection, [document_id])[0]


def _warn_left_out(note: str, count: int) -> None:
    if count:
        _log.warning(note)


def owner_named(owner: str | None) -> str | None:
    """Spells an owner as the ledger does. None stays None, which selects every owner."""
    return owner and normalise_owner(owner)
