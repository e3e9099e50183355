"""Passages as LlamaIndex documents, and an index on any of its vector stores kept in step with them.

Everywhere, an `owner` of None is every owner.
"""

from collections.abc import Iterator, Sequence
from typing import Any

from dedup_assets.actions.handoff.stores import SyncResult
from dedup_assets.corpus import Corpus
from dedup_assets.integrations.entries import all_passages, entry_id, entry_ids, full_metadata, lasting_metadata, placed
from dedup_assets.reports.queries.passages import Passage

try:
    from llama_index.core import Document, VectorStoreIndex
    from llama_index.core.postprocessor.types import BaseNodePostprocessor
    from llama_index.core.readers.base import BaseReader
    from llama_index.core.schema import NodeRelationship, NodeWithScore, QueryBundle, RelatedNodeInfo, TextNode
except ImportError as error:
    raise ImportError("this needs a package: pip install 'dedup-assets[llamaindex]'") from error

_FOR_PROMPTS = {"source", "page", "headings"}


class PassageReader(BaseReader):
    """Gives a document for each distinct passage. They need no splitter."""

    def __init__(self, corpus: Corpus, *, owner: str | None) -> None:
        self._corpus, self._owner = corpus, owner

    def lazy_load_data(self) -> Iterator[Document]:
        for passage in all_passages(self._corpus, self._owner):
            yield Document(id_=entry_id(passage.passage_id), text=passage.text, **_described(full_metadata(passage)))


def sync(corpus: Corpus, index: VectorStoreIndex, *, owner: str | None, name: str | None = None) -> SyncResult:
    """Embeds the passages that the index lacks, and deletes those that have gone. See `Corpus.sync`."""
    return corpus.sync(_Store(index), owner=owner, name=name)


class WithPlaces(BaseNodePostprocessor):
    """Gives a search's hits their places. It drops those that have gone since the last sync, or are another owner's."""

    _corpus: Corpus
    _owner: str | None

    def __init__(self, corpus: Corpus, *, owner: str | None) -> None:
        super().__init__()
        self._corpus, self._owner = corpus, owner

    def _postprocess_nodes(
        self, nodes: list[NodeWithScore], query_bundle: QueryBundle | None = None
    ) -> list[NodeWithScore]:
        return [
            NodeWithScore(node=hit.node.model_copy(update=_described(metadata)), score=hit.score)
            for hit, metadata in placed(self._corpus, nodes, self._owner)
        ]


def _described(metadata: dict[str, Any]) -> dict[str, Any]:
    """Returns a node's fields for this metadata. None of it is embedded, so a vector depends on the text alone."""
    return {
        "metadata": metadata,
        "excluded_embed_metadata_keys": list(metadata),
        "excluded_llm_metadata_keys": [key for key in metadata if key not in _FOR_PROMPTS],
    }


class _Store:
    def __init__(self, index: VectorStoreIndex) -> None:
        self._index = index

    def known(self, passage_ids: Sequence[str]) -> set[str] | None:
        if not self._index.vector_store.stores_text:
            held = set(self._index.index_struct.nodes_dict.values())
            return {each for each in passage_ids if entry_id(each) in held}
        try:
            return {each.metadata["passage_id"] for each in self._index.vector_store.get_nodes(entry_ids(passage_ids))}
        except NotImplementedError:
            return None

    def add(self, passages: Sequence[Passage]) -> None:
        nodes = []
        for passage in passages:
            key = entry_id(passage.passage_id)
            # Every store can delete by source, and only some by node. So each node is its own source.
            source = {NodeRelationship.SOURCE: RelatedNodeInfo(node_id=key)}
            nodes.append(
                TextNode(id_=key, text=passage.text, relationships=source, **_described(lasting_metadata(passage)))
            )
        self._index.insert_nodes(nodes)

    def remove(self, passage_ids: Sequence[str]) -> None:
        try:
            self._index.delete_nodes(entry_ids(passage_ids), delete_from_docstore=True)
        except NotImplementedError:
            for key in entry_ids(passage_ids):
                self._index.delete_ref_doc(key, delete_from_docstore=True)
