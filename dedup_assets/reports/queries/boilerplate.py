"""What is left out of one source's documents, as its model and its latest documents show."""

from collections import Counter
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import Connection, select

from dedup_assets.stages.boilerplate.bodies import PackedTexts
from dedup_assets.stages.boilerplate.queries import load_models
from dedup_assets.store.documents import LIVE
from dedup_assets.store.schema.documents import documents
from dedup_assets.store.schema.intake import contents
from dedup_assets.store.schema.similarity import placements, sources
from dedup_assets.store.views import Selection
from dedup_assets.text.boilerplate import SHORTEST_INNER_RUN, body_spans, content_spans, fingerprint_text, outside

_SAMPLE, _SAMPLE_CHARACTERS = 50, 2_000_000
_SOURCES = select(*sources.c["id", "owner", "name", "placed"], sources.c.model.is_not(None).label("has_learned"))


class BoilerplateKind(StrEnum):
    MARKED = "marked"
    """Furniture by its own file: markup, a running head, a mail's signature or quotation."""
    LEARNED = "learned"
    """Furniture that the source repeats."""
    STOCK = "stock"


class Paragraph(NamedTuple):
    text: str
    kind: BoilerplateKind
    documents: int
    """How many of the sampled documents it was left out of."""


def list_sources(connection: Connection, owner: str | None, offset: int, size: int) -> list[Any]:
    """Lists the sources that have had documents, the largest first."""
    found = _SOURCES.where(sources.c.placed > 0, *Selection(owner).of(sources))
    found = found.order_by(sources.c.placed.desc(), *sources.c["owner", "name"])
    return list(connection.execute(found.offset(offset).limit(size)))


def find_source(connection: Connection, source: int) -> Any:
    return connection.execute(_SOURCES.filter_by(id=source)).first()


def left_out(connection: Connection, source: int) -> tuple[list[Paragraph], int]:
    """Returns the paragraphs, the commonest first, and how many documents were sampled."""
    sample = _latest(connection, source)
    counts: Counter[tuple[str, BoilerplateKind]] = Counter()
    for normalised, model in PackedTexts.load(connection, [(content, source) for content in sample]):
        text, body, content = normalised.text, body_spans(normalised, model), set(content_spans(normalised))
        framing = (part.strip() for start, end in outside(text, body) for part in text[start:end].split("\n\n"))
        learned = {text[start:end] for start, end in content.difference(body)} & model.keys()
        signed = set(fingerprint_text(normalised, model).split("\n\n"))
        stock = {paragraph for start, end in body if (paragraph := text[start:end]) in model} - signed
        counts.update((each, BoilerplateKind.MARKED) for each in set(filter(None, framing)) - learned)
        counts.update((each, BoilerplateKind.LEARNED) for each in learned)
        counts.update((each, BoilerplateKind.STOCK) for each in stock)
    # So long a paragraph is left out wherever it stands. A shorter one may be a heading, which stays.
    met = {text for text, _ in counts}
    for text in load_models(connection, [source]).get(source, ()):
        if len(text) >= SHORTEST_INNER_RUN and text not in met:
            counts[text, BoilerplateKind.STOCK] = 0
    found = [Paragraph(text, kind, count) for (text, kind), count in counts.items()]
    return sorted(found, key=lambda each: (-each.documents, each.text)), len(sample)


def _latest(connection: Connection, source: int) -> list[int]:
    """Returns the contents of a source's latest live documents, as many as can be read quickly."""
    latest = (
        select(contents.c.id, contents.c.length)
        .join_from(placements, documents, documents.c.id == placements.c.document)
        .join(contents, contents.c.id == documents.c.content)
        .where(placements.c.source == source, LIVE)
        .order_by(placements.c.position.desc())
        .limit(_SAMPLE)
    )
    sample, left = [], _SAMPLE_CHARACTERS
    for content, length in connection.execute(latest).all():
        if length <= left:
            sample.append(content)
            left -= length
    return sample
