"""Learns a boilerplate model: the paragraphs that unrelated documents of one source have in common."""

from collections import Counter
from collections.abc import Sequence
from itertools import chain

from msgspec import Struct

from dedup_assets.text.boilerplate import Model

FEWEST_DOCUMENTS = 5
LEAST_SHARE = 0.01


class Sampled(Struct, gc=False):
    paragraphs: list[str]
    """Without furniture."""
    web_page: bool = False


def learn(sample: Sequence[Sampled], known: Model) -> dict[str, int]:
    """The sample's boilerplate that is not yet known, with the number of documents that hold each paragraph.

    Revisions of one document count as one between them, so their common text is not boilerplate.
    """
    least = max(FEWEST_DOCUMENTS, LEAST_SHARE * len(sample))
    counts = Counter(chain.from_iterable(set(document.paragraphs) for document in sample))
    repeated = {text for text, count in counts.items() if count >= least and text not in known and _has_words(text)}
    if not repeated:
        return {}
    from dedup_assets.text.revisions import family_sizes

    holders = [document for document in sample if not repeated.isdisjoint(document.paragraphs)]
    sizes = family_sizes(["\n".join(each.paragraphs) for each in holders], [each.web_page for each in holders])
    votes: dict[str, float] = {}
    for document, size in zip(holders, sizes, strict=True):
        for text in dict.fromkeys(filter(repeated.__contains__, document.paragraphs)):
            votes[text] = votes.get(text, 0) + 1 / size
    return {text: counts[text] for text, total in votes.items() if round(total, 6) >= least}


def _has_words(paragraph: str) -> bool:
    """Bare figures recur by chance, and are what a reader acts on."""
    return any(map(str.isalpha, paragraph))
