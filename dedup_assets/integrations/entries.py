"""A passage as an entry of a vector store, whichever library writes it."""

import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any, Protocol, TypeVar

import msgspec

from dedup_assets.corpus import Corpus
from dedup_assets.reports.queries.passages import Passage


class _Described(Protocol):
    @property
    def metadata(self) -> Mapping[str, Any]: ...


Hit = TypeVar("Hit", bound=_Described)


def entry_id(passage_id: str) -> str:
    """Returns a UUID, since several stores take no other ids."""
    return str(uuid.uuid5(uuid.NAMESPACE_URL, f"dedup-assets:{passage_id}"))


def entry_ids(passage_ids: Iterable[str]) -> list[str]:
    return [entry_id(each) for each in passage_ids]


def lasting_metadata(passage: Passage) -> dict[str, Any]:
    """Returns what never changes about a passage."""
    return {"passage_id": passage.passage_id, "owner": passage.owner or ""}


def full_metadata(passage: Passage) -> dict[str, Any]:
    """Adds the first place in flat values, and all places as JSON, since many stores take no lists."""
    first = passage.places[0]
    return lasting_metadata(passage) | {
        "document_id": first.document_id,
        "source": first.source_id,
        "page": first.page or 0,
        "headings": " > ".join(first.headings),
        "places": msgspec.json.encode(passage.places).decode(),
    }


def all_passages(corpus: Corpus, owner: str | None) -> Iterator[Passage]:
    for page in corpus.pages("passages", owner=owner):
        yield from page


def placed(corpus: Corpus, hits: Sequence[Hit], owner: str | None) -> Iterator[tuple[Hit, dict[str, Any]]]:
    """Yields each hit that is a live passage of the owner, with its metadata as it is now."""
    wanted = [str(hit.metadata.get("passage_id")) for hit in hits]
    found = {each.passage_id: each for each in corpus.passages(wanted, owner=owner)}
    for hit, passage_id in zip(hits, wanted, strict=True):
        if passage_id in found:
            yield hit, {**hit.metadata, **full_metadata(found[passage_id])}
