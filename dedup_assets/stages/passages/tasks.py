"""Cuts documents: a few in this process, and many in the workers."""

import logging
from collections.abc import Sequence
from typing import NamedTuple

import msgspec

from dedup_assets import ids
from dedup_assets.store import blobs
from dedup_assets.store.publishing.passages import Cut
from dedup_assets.text.passages.placing import placed_passages
from dedup_assets.text.passages.typography import without_typography
from dedup_assets.workers import Failure, Workers

_log = logging.getLogger(__name__)

_WORTH_WORKERS = 500_000
"""In characters. Fewer are cut sooner than workers start."""


class CuttingTask(NamedTuple):
    document: int
    document_id: str
    owner: str
    body: str
    structure: bytes | None
    limit: int


def cut_documents(workers: Workers, tasks: Sequence[CuttingTask]) -> dict[int, list[Cut]]:
    """Returns each document's passages, in the tasks' order. One whose structure fails gets no pages or headings."""
    sizes = [len(task.body) for task in tasks]
    # One document is cut no sooner in a worker, and its body would be copied there and back.
    is_shared = sum(sizes) - max(sizes, default=0) > _WORTH_WORKERS
    results = workers.map(_try, tasks, sizes) if is_shared else ((each, _try(each)) for each in tasks)
    found = {}
    for task, result in results:
        if isinstance(result, Failure):
            _log.warning("The passages of %s lack their pages and headings: %s", task.document_id, result.detail)
            result = _cut(task._replace(structure=None))
        found[task.document] = result
    return {task.document: found[task.document] for task in tasks}


def _try(task: CuttingTask) -> list[Cut] | Failure:
    try:
        return _cut(task)
    except Exception as error:
        return Failure("crashed", type(error).__name__)


def _cut(task: CuttingTask) -> list[Cut]:
    structure = blobs.unpack_structure(task.structure) if task.structure else None
    # Files without an owner may be anybody's, so they share no passage.
    holder = task.owner or f"\0{task.document_id}"
    cuts = []
    for text, page, headings in placed_passages(task.body, structure, task.limit):
        passage_id = ids.passage_id(holder, without_typography(text))
        cuts.append(Cut(passage_id, task.owner, text, page or None, msgspec.json.encode(headings).decode()))
    return cuts
