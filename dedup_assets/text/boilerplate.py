"""Applies a boilerplate model to a document.

Boilerplate is of two kinds. Furniture, such as a menu, frames the content and is left out of the body. Stock text,
such as a warning or a clause, is content that a source repeats: it is left out of fingerprints only.
"""

from collections.abc import Mapping
from itertools import filterfalse, groupby, pairwise

from dedup_assets.records import Normalised
from dedup_assets.text.furniture import learned_furniture

Model = Mapping[str, int]
"""The paragraphs and sentences that a source repeats, each with the number of sampled documents that held it."""

SHORTEST_INNER_RUN = 40
"""In characters. Less than this in mid-text is a heading or a value, however many documents have it too."""
SHORTEST_SENTENCE = 40
"""In characters. Only so long a sentence is taken out of a paragraph."""
TOO_LITTLE = 60
"""In characters. So short a text says too little about what a document is."""


def body(normalised: Normalised, model: Model) -> str:
    """The text without furniture. Stock text stays, and a document that is nothing but furniture keeps that."""
    if not model and not normalised.furniture:
        return normalised.text
    paragraphs = own_paragraphs(normalised)
    furniture = learned_furniture(paragraphs, model)
    kept = [each for at, each in enumerate(paragraphs) if at not in furniture] if furniture else paragraphs
    return "\n\n".join(kept or paragraphs) or normalised.text


def compared_text(normalised: Normalised, model: Model) -> str:
    """What a document is fingerprinted on: its text without furniture and stock text, unless too little is left."""
    if not model and not normalised.furniture:
        return normalised.text
    paragraphs = own_paragraphs(normalised)
    for kept in (_without_sentences(_without(paragraphs, model), model), paragraphs):
        if len(text := "\n\n".join(kept)) >= TOO_LITTLE:
            return text
    return normalised.text


def own_paragraphs(normalised: Normalised) -> list[str]:
    """Those that neither markup nor running heads give away."""
    if not normalised.furniture:
        return normalised.paragraphs()
    paragraphs, own = normalised.paragraphs(), []
    for before, at in pairwise([-1, *sorted(normalised.furniture), len(paragraphs)]):
        own += paragraphs[before + 1 : at]
    return own


def sentences(paragraph: str) -> list[str]:
    """A row of a table is not cut."""
    return [paragraph] if "\t" in paragraph else paragraph.replace(". ", ".\n").split("\n")


def _without_sentences(paragraphs: list[str], model: Model) -> list[str]:
    if not model:
        return paragraphs
    # All are cut in one go first, since most documents hold no learned sentence.
    prose = "\n".join([each for each in paragraphs if len(each) >= SHORTEST_SENTENCE and "\t" not in each])
    learned = {each for each in filter(model.__contains__, sentences(prose)) if len(each) >= SHORTEST_SENTENCE}
    if not learned:
        return paragraphs
    kept = [
        " ".join(filterfalse(learned.__contains__, sentences(each))) if ". " in each or each in learned else each
        for each in paragraphs
    ]
    return list(filter(None, kept))


def _without(paragraphs: list[str], model: Model) -> list[str]:
    if model.keys().isdisjoint(paragraphs):
        return paragraphs
    runs = [(learned, list(run)) for learned, run in groupby(paragraphs, model.__contains__)]
    kept = []
    for at, (learned, run) in enumerate(runs):
        if not learned or (0 < at < len(runs) - 1 and sum(map(len, run)) < SHORTEST_INNER_RUN):
            kept += run
    return kept
