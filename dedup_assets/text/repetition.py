"""Learns a boilerplate model: the paragraphs that unrelated documents of one source have in common."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

import numpy as np

from dedup_assets.records import Normalised
from dedup_assets.text.boilerplate import Model, own_paragraphs
from dedup_assets.text.minhash import sign

FEWEST_DOCUMENTS = 5
LEAST_SHARE = 0.02
OWN_SHINGLES, OWN_SHARE = 20, 0.04
"""A document stands apart from others when they lack both this many of its shingles and this share."""


def learn(sample: Sequence[Normalised], known: Model) -> dict[str, int]:
    """The sample's boilerplate that is not yet known, with the number of documents that hold each paragraph.

    Revisions of one document count as one between them, so their common text is not boilerplate.
    """
    paragraphs = [own_paragraphs(document) for document in sample]
    least = max(FEWEST_DOCUMENTS, LEAST_SHARE * len(sample))
    counts = Counter(chain.from_iterable(map(set, paragraphs)))
    repeated = {text for text, count in counts.items() if count >= least and text not in known and _has_words(text)}
    if not repeated:
        return {}
    votes = dict.fromkeys(repeated, 0.0)
    for held, family in zip(paragraphs, _family_sizes(["\n".join(each) for each in paragraphs]), strict=True):
        for text in repeated.intersection(held):
            votes[text] += 1 / family
    enough = max(FEWEST_DOCUMENTS, LEAST_SHARE * len(sample)) - 1e-6
    found = dict.fromkeys(text for text in chain.from_iterable(paragraphs) if votes.get(text, 0) >= enough)
    return {text: counts[text] for text in found}


def _has_words(paragraph: str) -> bool:
    """Bare figures recur by chance, and are what a reader acts on."""
    return any(map(str.isalpha, paragraph))


def _family_sizes(texts: list[str]) -> list[int]:
    """For each text, how many of them are revisions of it, itself included: how many share its rarest part."""
    signed = sign(texts)
    sets = [signed.shingle_set(at) for at in range(len(texts))]
    _, where, holders = np.unique(np.concatenate(sets), return_inverse=True, return_counts=True)
    sizes = []
    for shared_by in np.split(holders[where], np.cumsum([len(each) for each in sets[:-1]])):
        rank = min(max(OWN_SHINGLES, int(OWN_SHARE * len(shared_by))), len(shared_by) // 2)
        sizes.append(int(np.partition(shared_by, rank)[rank]) if len(shared_by) else 1)
    return sizes
