"""The bodies of stored documents, and the models that they are made with. Nothing here loads numpy or numba."""

from collections.abc import Collection, Iterator
from urllib.parse import urlsplit

from sqlalchemy import Connection

from dedup_assets.ids import digest
from dedup_assets.records import Normalised
from dedup_assets.stages.boilerplate import queries
from dedup_assets.store import blobs
from dedup_assets.text.boilerplate import Model, body

_NO_TEXT = Normalised("")


def source_name(feed: str, *links: str | None) -> str:
    """The host of the first web link, else the feed."""
    for link in links:
        if link and link.startswith(("http://", "https://")):
            try:
                return (urlsplit(link).hostname or feed).removeprefix("www.")
            except ValueError:
                continue
    return feed


def source_id(owner: str, name: str) -> int:
    return int.from_bytes(bytes.fromhex(digest(owner, name))[:8], signed=True)


def texts_and_models(
    connection: Connection, places: Collection[tuple[int, int | None]]
) -> Iterator[tuple[Normalised, Model]]:
    """For each (content, source) in turn."""
    texts = blobs.load_packed(connection, blobs.texts, {content for content, _ in places})
    models = queries.load_models(connection, {source for _, source in places})
    for content, source in places:
        yield blobs.unpack_text(texts[content]) if content in texts else _NO_TEXT, models.get(source, {})


def bodies(connection: Connection, documents: Collection[int]) -> dict[int, tuple[str, str]]:
    """By row id, each document's text and body. All are held in memory, so ask for a page at a time."""
    places = queries.whereabouts(connection, documents)
    found = texts_and_models(connection, places.values())
    return {key: (text.text, body(text, model)) for key, (text, model) in zip(places, found, strict=True)}
