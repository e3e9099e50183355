"""The same story through each library, with its own in-memory store. Only their tests import them."""

import json

import pytest

from dedup_assets import Corpus, DedupError
from dedup_assets_tests.makers import edited, prose

DRAFT = prose(1, 800)


def vector(text):
    return [text.count(letter) - len(text) / 14 for letter in "bdgklmnprstv"]


class LangChain:
    def __init__(self):
        from langchain_core.embeddings import Embeddings
        from langchain_core.vectorstores import InMemoryVectorStore

        from dedup_assets.integrations import langchain

        self.module, self.embedded = langchain, (embedded := [])

        class Counting(Embeddings):
            def embed_documents(self, texts):
                embedded.extend(texts)
                return list(map(vector, texts))

            def embed_query(self, text):
                return vector(text)

        self.store = InMemoryVectorStore(Counting())

    def load(self, corpus, owner):
        return [(each.page_content, each.metadata) for each in self.module.PassageLoader(corpus, owner=owner).load()]

    def texts(self):
        return sorted(each["text"] for each in self.store.store.values())

    def search(self, corpus, text, owner):
        hits = self.module.with_places(corpus, self.store.similarity_search(text, k=2), owner=owner)
        return [each.metadata for each in hits if each.page_content == text]


class LlamaIndex:
    def __init__(self):
        from llama_index.core import MockEmbedding, VectorStoreIndex

        from dedup_assets.integrations import llamaindex

        self.module, self.embedded = llamaindex, (embedded := [])

        class Counting(MockEmbedding):
            def _get_text_embedding(self, text):
                embedded.append(text)
                return vector(text)

            def _get_query_embedding(self, query):
                return vector(query)

        self.store = VectorStoreIndex([], embed_model=Counting(12))

    def load(self, corpus, owner):
        return [(each.text, each.metadata) for each in self.module.PassageReader(corpus, owner=owner).load_data()]

    def texts(self):
        return sorted(self.store.docstore.get_node(key).text for key in self.store.vector_store.data.embedding_dict)

    def search(self, corpus, text, owner):
        hits = self.store.as_retriever(similarity_top_k=2).retrieve(text)
        return [
            each.metadata
            for each in self.module.WithPlaces(corpus, owner=owner).postprocess_nodes(hits)
            if each.text == text
        ]


@pytest.fixture
def corpus(tmp_path):
    with Corpus(tmp_path / "home") as corpus:
        yield corpus


@pytest.mark.parametrize("library", [LangChain, LlamaIndex])
def test_a_store_stays_in_step_and_embeds_each_passage_once(library, corpus):
    draft = corpus.add(DRAFT.encode(), owner="acme", name="draft").document_id
    corpus.add(DRAFT.encode(), owner="globex")
    named, nameless, shared = library(), library(), library()

    def sync():
        texts = sorted(text for text, _ in named.load(corpus, "acme"))
        results = [
            each.module.sync(corpus, each.store, owner="acme", name=name)
            for each, name in ((named, "x"), (nameless, None))
        ]
        assert named.texts() == nameless.texts() == texts and results[0] == results[1]
        return results[0].added, results[0].removed

    first, _ = sync()
    assert first > 5 and sync() == (0, 0)
    final = corpus.add(edited(DRAFT, 1, 1).encode(), owner="acme", name="final").document_id
    assert sync() == (1, 0)
    text = next(text for text, metadata in named.load(corpus, "acme") if len(json.loads(metadata["places"])) == 2)
    (hit,) = named.search(corpus, text, "acme")
    assert [place["document_id"] for place in json.loads(hit["places"])] == [draft, final]
    corpus.delete(draft)
    assert sync() == (0, 1)
    assert [each["source"] for each in named.search(corpus, text, "acme")] == ["final"]
    assert len(named.embedded) == len(nameless.embedded) == first + 1 and text in named.embedded

    assert named.search(corpus, text, "globex") == []
    assert shared.module.sync(corpus, shared.store, owner=None).added == 2 * first
    assert [each["owner"] for each in shared.search(corpus, text, "globex")] == ["globex"]

    emptied = library()
    assert emptied.module.sync(corpus, emptied.store, owner="acme", name="x").added == first
    corpus.delete(final)
    assert named.search(corpus, text, "acme") == []


def test_a_store_without_lookup_needs_a_name_and_survives_a_crash(corpus):
    from langchain_core.vectorstores import VectorStore

    from dedup_assets.integrations.langchain import sync

    class Appending(VectorStore):
        similarity_search = from_texts = None

        def __init__(self):
            self.ids, self.crashes = [], True

        def add_documents(self, documents, ids):
            self.ids += ids
            if self.crashes:
                raise OSError

        def delete(self, ids):
            self.ids = [each for each in self.ids if each not in ids]

    corpus.add(DRAFT.encode())
    store = Appending()
    with pytest.raises(DedupError, match="give it a name"):
        sync(corpus, store, owner="default")
    with pytest.raises(OSError):
        sync(corpus, store, owner="default", name="x")
    store.crashes = False
    assert sync(corpus, store, owner="default", name="x").added == len(store.ids) == len(corpus.table("passages"))
    assert sync(corpus, store, owner="default", name="x").added == 0


def test_a_store_that_has_no_table_until_its_first_entry(corpus):
    class Lazy(list):
        def known(self, passage_ids):
            if not self:
                raise ValueError("no such collection")
            return set(self) & set(passage_ids)

        def add(self, passages):
            self.extend(each.passage_id for each in passages)

    corpus.add(DRAFT.encode())
    for store in (Lazy(), Lazy()):
        assert corpus.sync(store, owner="default", name="x").added == len(store)
        assert sorted(store) == sorted(corpus.frame("passages").passage_id)
