"""Loads documents' texts with their sources' boilerplate models. Nothing here imports numpy or numba."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from typing import Self
from urllib.parse import urlsplit

from msgspec import Struct
from sqlalchemy import Connection

from dedup_assets.ids import digest
from dedup_assets.records import NormalisedText
from dedup_assets.stages.boilerplate import mail_queries, queries
from dedup_assets.store import blobs
from dedup_assets.text.boilerplate import BoilerplateModel, body


def source_name(feed: str, *links: str | None) -> str:
    """Names the source of a document: the host of its first web link, else its feed."""
    for link in links:
        if link and link.startswith(("http://", "https://")):
            with suppress(ValueError):
                return (urlsplit(link).hostname or feed).removeprefix("www.")
    return feed


def source_id(owner: str, name: str) -> int:
    return int.from_bytes(bytes.fromhex(digest(owner, name))[:8], signed=True)


class PackedTexts(Struct):
    """Gives the text and the boilerplate model for each pair of content and source. Until then it is cheap to send."""

    places: list[tuple[int, int | None]]
    texts: dict[int, bytes]
    models: dict[int | None, dict[str, int]]
    omitted: dict[int, mail_queries.Omitted]

    @classmethod
    def load(cls, connection: Connection, places: Collection[tuple[int, int | None]]) -> Self:
        texts = blobs.load_packed(connection, blobs.texts, {content for content, _ in places})
        models = queries.load_models(connection, {source for _, source in places})
        return cls(list(places), texts, models, mail_queries.omitted_spans(connection, texts))

    def __iter__(self) -> Iterator[tuple[NormalisedText, BoilerplateModel]]:
        for content, source in self.places:
            text = blobs.unpack_text(self.texts[content]) if content in self.texts else NormalisedText("")
            # A mail that has just been normalised again has the spans of its earlier text.
            if (omitted := self.omitted.get(content)) and omitted.text_digest == digest(text.text):
                text.omitted = omitted.spans
            yield text, self.models.get(source, {})


def load_bodies(connection: Connection, documents: Collection[int]) -> dict[int, tuple[str, str]]:
    """Returns each document's text and body. All are held in memory, so ask for a page at a time."""
    places = queries.content_and_source(connection, documents)
    found = PackedTexts.load(connection, places.values())
    return {key: (text.text, body(text, model)) for key, (text, model) in zip(places, found, strict=True)}
