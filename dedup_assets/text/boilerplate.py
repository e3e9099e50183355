"""Applies a boilerplate model to a document.

Boilerplate is of two kinds. Furniture, such as a menu, frames the content and is left out of the body. Stock text,
such as a warning or a clause, is content that a source repeats: it is left out of fingerprints only.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, groupby, islice
from operator import itemgetter

from dedup_assets.records import NormalisedText, Span
from dedup_assets.text.furniture import learned_furniture
from dedup_assets.text.long_texts import is_long, join_lazily, paragraphs_of

BoilerplateModel = Mapping[str, int]
"""The paragraphs and sentences that a source repeats, each with the number of sampled documents that held it."""

SHORTEST_INNER_RUN = 40
"""In characters. Less than this in mid-text is a heading or a value, however many documents have it too."""
SHORTEST_SENTENCE = 40
"""In characters. Only so long a sentence is taken out of a paragraph."""
TOO_LITTLE = 60
"""In characters. So short a text says too little about what a document is."""


def body(normalised: NormalisedText, model: BoilerplateModel) -> str:
    """Returns the text without furniture. Stock text stays, and a document of nothing but furniture keeps that."""
    if not (
        normalised.furniture
        or normalised.omitted
        or (model and (is_long(normalised.text) or learned_furniture(normalised.paragraphs(), model)))
    ):
        return normalised.text
    return "\n\n".join([normalised.text[start:end] for start, end in body_spans(normalised, model)])


def body_spans(normalised: NormalisedText, model: BoilerplateModel) -> list[Span]:
    """Returns where the body's paragraphs stand in the text. Neighbours that are not in the model share a span."""
    text, spans, may_grow = normalised.text, list[Span](), False
    for start, end in content_spans(normalised):
        is_own = text[start:end] not in model
        joins = is_own and may_grow and text[spans[-1][1] : start] == "\n\n"
        spans.append((spans.pop()[0] if joins else start, end))
        may_grow = is_own
    learned = learned_furniture([normalised.text[start:end] for start, end in spans], model) if model else set()
    return [span for at, span in enumerate(spans) if at not in learned] or spans or [(0, len(normalised.text))]


def outside(text: str, spans: list[Span]) -> list[Span]:
    """Returns where the rest of a text stands, without the white space around each stretch."""
    edges = [0, *chain.from_iterable(spans), len(text)]
    gaps = ((start, text[start:end]) for start, end in zip(edges[::2], edges[1::2], strict=True))
    return [(at + len(gap) - len(gap.lstrip()), at + len(gap.rstrip())) for at, gap in gaps if gap.strip()]


def fingerprint_text(normalised: NormalisedText, model: BoilerplateModel) -> str:
    """Returns what is fingerprinted: the text without furniture and stock text, unless too little is left."""
    if not (model or normalised.furniture or normalised.omitted):
        return normalised.text
    if len(text := join_lazily("\n\n", _without_stock_text(_content(normalised), model))) < TOO_LITTLE:
        text = join_lazily("\n\n", _content(normalised))
    return text if len(text) >= TOO_LITTLE else normalised.text


def content_paragraphs(normalised: NormalisedText) -> list[str]:
    """Returns the paragraphs without the furniture that needs no model. What is omitted from one may split it."""
    return list(_content(normalised))


def _content(normalised: NormalisedText) -> Iterable[str]:
    if not (normalised.furniture or normalised.omitted):
        return paragraphs_of(normalised.text) if normalised.text else ()
    return (normalised.text[start:end] for start, end in content_spans(normalised))


def content_spans(normalised: NormalisedText) -> Iterator[Span]:
    """Yields where each of the content's paragraphs stands in the text."""
    furniture, omitted, end = set(normalised.furniture), normalised.omitted, -2
    for at, paragraph in enumerate(paragraphs_of(normalised.text) if normalised.text else ()):
        start, end = end + 2, end + 2 + len(paragraph)
        if at in furniture:
            continue
        if not omitted:
            yield start, end
            continue
        within = omitted[bisect_right(omitted, start, key=itemgetter(1)) : bisect_left(omitted, end, key=itemgetter(0))]
        edges = [start, *chain.from_iterable(within), end]
        for first, last in zip(edges[::2], edges[1::2], strict=True):
            if (piece := normalised.text[first:last]).strip():
                yield first + (first > start) * (len(piece) - len(piece.lstrip())), first + len(piece.rstrip())


def sentences(paragraph: str) -> list[str]:
    """Splits a paragraph at its full stops. A row of a table stays whole."""
    return [paragraph] if "\t" in paragraph else paragraph.replace(". ", ".\n").split("\n")


def _without_stock_text(paragraphs: Iterable[str], model: BoilerplateModel) -> Iterator[str]:
    """Yields what is left of each paragraph without the model's paragraphs and long sentences."""
    short: list[str] = []
    """A run of the model's paragraphs that stays unless the text ends with it."""
    for at, (learned, run) in enumerate(groupby(paragraphs, model.__contains__)):
        rest = chain(() if learned else short, run)
        if learned:
            short = list(islice(rest, SHORTEST_INNER_RUN))
            short = short if at and sum(map(len, short)) < SHORTEST_INNER_RUN else []
        else:
            for pieces in map(sentences, rest):
                if kept := [each for each in pieces if len(each) < SHORTEST_SENTENCE or each not in model]:
                    yield " ".join(kept)
