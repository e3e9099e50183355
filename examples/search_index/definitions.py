"""A Dagster project of one's own: the pipeline under a key prefix, and a vector index of its passages after it.

pip install -r examples/search_index/requirements.txt
dagster dev -f examples/search_index/definitions.py
"""

import uuid
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cache

import dagster as dg
import numpy as np
from filelock import FileLock
from huggingface_hub import hf_hub_download
from onnxruntime import InferenceSession
from qdrant_client import QdrantClient, models
from tokenizers import CompiledTokenizer, Tokenizer, Truncation

from dedup_assets import Corpus, Passage, build_definitions, load_settings

MODEL, DIMENSIONS, MOST_TOKENS = "Xenova/all-MiniLM-L6-v2", 384, 512
COLLECTION = "passages"

settings = load_settings()
# The index follows the asset `passages`, so the job has to hold that.
settings = settings.model_copy(update={"passages": settings.passages.model_copy(update={"every_run": True})})


@cache
def load_model() -> tuple[CompiledTokenizer, InferenceSession]:
    """Downloads 24 MB the first time."""
    tokenizer = Tokenizer.from_file(hf_hub_download(MODEL, "tokenizer.json")).compile()
    return tokenizer, InferenceSession(hf_hub_download(MODEL, "onnx/model_quantized.onnx"))


def embed(text: str) -> list[float]:
    """The mean of the tokens' vectors."""
    tokenizer, model = load_model()
    tokens = np.array([tokenizer.encode(text, padding=None, truncation=Truncation(MOST_TOKENS)).ids], dtype=np.int64)
    inputs = {"input_ids": tokens, "attention_mask": np.ones_like(tokens), "token_type_ids": np.zeros_like(tokens)}
    return model.run(None, inputs)[0][0].mean(axis=0).tolist()


def point_id(passage_id: str) -> str:
    return str(uuid.uuid5(uuid.NAMESPACE_URL, passage_id))


class Index:
    """The three methods that `Corpus.sync` needs of a store. Texts and places stay in the corpus."""

    def __init__(self, client: QdrantClient) -> None:
        self.client = client

    def known(self, passage_ids: Sequence[str]) -> set[str]:
        points = self.client.retrieve(COLLECTION, [point_id(each) for each in passage_ids])
        return {point.payload["passage_id"] for point in points}

    def add(self, passages: Sequence[Passage]) -> None:
        points = [
            models.PointStruct(
                id=point_id(each.passage_id),
                vector=embed(each.text),
                payload={"passage_id": each.passage_id, "owner": each.owner},
            )
            for each in passages
        ]
        self.client.upsert(COLLECTION, points)

    def remove(self, passage_ids: Sequence[str]) -> None:
        self.client.delete(COLLECTION, [point_id(each) for each in passage_ids])


@contextmanager
def open_qdrant() -> Iterator[QdrantClient]:
    """Qdrant without a server, in a folder that one process at a time may open."""
    with FileLock(settings.home / "qdrant.lock"), closing(QdrantClient(path=str(settings.home / "qdrant"))) as client:
        if not client.collection_exists(COLLECTION):
            client.create_collection(COLLECTION, models.VectorParams(size=DIMENSIONS, distance=models.Distance.COSINE))
        yield client


@dg.asset(
    deps=[dg.AssetKey(["inbox", "passages"])],
    automation_condition=dg.AutomationCondition.any_deps_updated().since_last_handled()
    & ~dg.AutomationCondition.in_progress(),
)
def search_index() -> dg.MaterializeResult:
    """One vector per distinct passage. It follows the changes, not the days, so a day's second run costs nothing."""
    with Corpus(settings=settings) as corpus, open_qdrant() as client:
        result = corpus.sync(Index(client), owner=None, name="search_index")
    return dg.MaterializeResult(metadata={"embedded": result.added, "removed": result.removed})


def search(question: str, owner: str = "default", limit: int = 5) -> list[Passage]:
    """One owner's passages that are nearest in meaning, the best first, each with its places."""
    owned = models.Filter(must=[models.FieldCondition(key="owner", match=models.MatchValue(value=owner))])
    with Corpus(settings=settings) as corpus, open_qdrant() as client:
        hits = client.query_points(COLLECTION, embed(question), query_filter=owned, limit=limit).points
        return corpus.passages([hit.payload["passage_id"] for hit in hits], owner=owner)


follow = dg.AutomationConditionSensorDefinition(
    "follow_changes", target=[search_index], default_status=dg.DefaultSensorStatus.RUNNING
)

defs = dg.Definitions.merge(
    build_definitions(settings, key_prefix="inbox"),
    dg.Definitions(assets=[search_index], sensors=[follow], executor=dg.in_process_executor),
)
