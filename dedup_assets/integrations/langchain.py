"""Passages as LangChain documents, and any of its vector stores kept in step with them.

Everywhere, an `owner` of None is every owner.
"""

from collections.abc import Iterator, Sequence

from dedup_assets.actions.handoff.stores import SyncResult
from dedup_assets.corpus import Corpus
from dedup_assets.integrations.entries import all_passages, entry_id, entry_ids, full_metadata, lasting_metadata, placed
from dedup_assets.reports.queries.passages import Passage

try:
    from langchain_core.document_loaders import BaseLoader
    from langchain_core.documents import Document
    from langchain_core.vectorstores import VectorStore
except ImportError as error:
    raise ImportError("this needs a package: pip install 'dedup-assets[langchain]'") from error


class PassageLoader(BaseLoader):
    """Gives a document for each distinct passage. They need no splitter."""

    def __init__(self, corpus: Corpus, *, owner: str | None) -> None:
        self._corpus, self._owner = corpus, owner

    def lazy_load(self) -> Iterator[Document]:
        for passage in all_passages(self._corpus, self._owner):
            yield Document(passage.text, id=entry_id(passage.passage_id), metadata=full_metadata(passage))


def sync(corpus: Corpus, store: VectorStore, *, owner: str | None, name: str | None = None) -> SyncResult:
    """Embeds the passages that the store lacks, and deletes those that have gone. See `Corpus.sync`."""
    return corpus.sync(_Store(store), owner=owner, name=name)


def with_places(corpus: Corpus, hits: Sequence[Document], *, owner: str | None) -> list[Document]:
    """Gives a search's hits their places. It drops those that have gone since the last sync, or are another owner's."""
    return [hit.model_copy(update={"metadata": metadata}) for hit, metadata in placed(corpus, hits, owner)]


class _Store:
    def __init__(self, store: VectorStore) -> None:
        self._store = store

    def known(self, passage_ids: Sequence[str]) -> set[str] | None:
        try:
            return {each.metadata["passage_id"] for each in self._store.get_by_ids(entry_ids(passage_ids))}
        except NotImplementedError:
            return None

    def add(self, passages: Sequence[Passage]) -> None:
        documents = [
            Document(each.text, id=entry_id(each.passage_id), metadata=lasting_metadata(each)) for each in passages
        ]
        self._store.add_documents(documents, ids=[each.id for each in documents])

    def remove(self, passage_ids: Sequence[str]) -> None:
        self._store.delete(entry_ids(passage_ids))
