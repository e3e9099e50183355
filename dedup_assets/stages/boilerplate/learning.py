"""Learns from the new documents of sources, in samples that the workers share."""

from collections import defaultdict
from collections.abc import Mapping
from itertools import groupby
from operator import attrgetter
from typing import NamedTuple

from sqlalchemy import Connection

from dedup_assets.formats import type_name
from dedup_assets.home import Home
from dedup_assets.stages.boilerplate import queries
from dedup_assets.stages.boilerplate.bodies import PackedTexts
from dedup_assets.stages.boilerplate.queries import BoilerplateSource, SourceDocument
from dedup_assets.stages.jobs import map_texts
from dedup_assets.store.schema.similarity import placements, sources
from dedup_assets.store.sql.bulk import batched_by_weight
from dedup_assets.text.boilerplate import content_paragraphs
from dedup_assets.text.boilerplate_learning import MIN_DOCUMENTS, SampledDocument, learn_model

RECENT, RECENT_CHARACTERS = 256, 2_000_000
"""A sample of few new documents is filled up with the latest before them."""
SAMPLE, SAMPLE_CHARACTERS = 1_000, 16_000_000

_WORTH_WORKERS = 32_000_000
"""In characters. Each worker may have to load numba first."""


class _Sample(NamedTuple):
    texts: PackedTexts
    traits: list[tuple[bool, bool]]
    """Whether each document is a web page, and whether it is new."""
    found: Mapping[str, int]
    """What this run has already learned of the source."""


def new_entries(
    home: Home, connection: Connection, due: Mapping[int, BoilerplateSource]
) -> defaultdict[int, dict[str, int]]:
    """Returns what each source's model lacks.

    Each source's latest sample goes first. Its other samples then need not weigh again what that has found.
    """
    recent = queries.documents_in(connection, due, placements.c.position > sources.c.learned - RECENT)
    by_source = [_samples(list(own)[::-1], due[key].learned) for key, own in groupby(recent, attrgetter("source"))]
    found: defaultdict[int, dict[str, int]] = defaultdict(dict)

    def load(documents: list[SourceDocument]) -> _Sample:
        source = due[documents[0].source]
        traits = [(type_name(each.media_type or "") == "html", each.position > source.learned) for each in documents]
        texts = PackedTexts.load(connection, [(each.content, source.id) for each in documents])
        return _Sample(texts, traits, found[source.id])

    for part in slice(1), slice(1, None):
        samples = [sample for own in by_source for sample in own[part]]
        characters = sum(each.length for sample in samples for each in sample)
        learned = list(map_texts(home, _learn, map(load, samples), characters, _WORTH_WORKERS))
        for sample, entries in zip(samples, learned, strict=True):
            known = found[sample[0].source]
            known |= {text: count for text, count in entries.items() if text not in known}
    return found


def _learn(sample: _Sample) -> dict[str, int]:
    texts, models = zip(*sample.texts, strict=True)
    sampled = [
        SampledDocument(content_paragraphs(text), *each) for text, each in zip(texts, sample.traits, strict=True)
    ]
    return learn_model(sampled, {**models[0], **sample.found})


def _samples(latest_first: list[SourceDocument], learned: int) -> list[list[SourceDocument]]:
    """Puts each of a source's documents past the position `learned` into one sample, with its neighbours."""
    new = [each for each in latest_first if each.position > learned]
    samples = list(batched_by_weight(new, attrgetter("length"), SAMPLE, SAMPLE_CHARACTERS))
    if samples and len(samples[-1]) < RECENT:
        # What is left over after full samples is filled up with their documents.
        others = latest_first[len(new) :] or new[: -len(samples[-1])][::-1]
        samples[-1] += next(batched_by_weight(others, attrgetter("length"), RECENT, RECENT_CHARACTERS), [])
    return [sample for sample in samples if len(sample) >= MIN_DOCUMENTS]
