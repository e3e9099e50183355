"""Loads documents' texts with their sources' boilerplate models. Nothing here imports numpy or numba."""

from collections.abc import Collection, Iterator
from contextlib import suppress
from urllib.parse import urlsplit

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


def load_texts_and_models(
    connection: Connection, places: Collection[tuple[int, int | None]]
) -> Iterator[tuple[NormalisedText, BoilerplateModel]]:
    """Yields the text and the boilerplate model for each pair of content and source."""
    texts = blobs.load_packed(connection, blobs.texts, {content for content, _ in places})
    models = queries.load_models(connection, {source for _, source in places})
    omitted = mail_queries.omitted_spans(connection, texts)
    for content, source in places:
        text = blobs.unpack_text(texts[content]) if content in texts else NormalisedText("")
        # A mail that has just been normalised again has the spans of its earlier text.
        if content in omitted and omitted[content].text_digest == digest(text.text):
            text.omitted = omitted[content].spans
        yield text, models.get(source, {})


def load_bodies(connection: Connection, documents: Collection[int]) -> dict[int, tuple[str, str]]:
    """Returns each document's text and body. All are held in memory, so ask for a page at a time."""
    places = queries.content_and_source(connection, documents)
    found = load_texts_and_models(connection, places.values())
    return {key: (text.text, body(text, model)) for key, (text, model) in zip(places, found, strict=True)}
