"""Learns a boilerplate model: the paragraphs that unrelated documents of one source have in common."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import chain, groupby

from msgspec import Struct

from dedup_assets.text.boilerplate import Model

FEWEST_DOCUMENTS = 5
LEAST_SHARE = 0.01
COMMON_SHARE, LONG_RUN = 0.2, 300
"""A rarer paragraph counts only at a document's edge, or in so many repeated characters: else it is a stock phrase."""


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
    repeated = {text for text, count in counts.items() if count >= least}
    common = {text for text in repeated if counts[text] >= COMMON_SHARE * len(sample)}
    suspects = {text for text in repeated if text not in known and _has_words(text)}
    holders = [document for document in sample if not suspects.isdisjoint(document.paragraphs)]
    frames = [dict.fromkeys(_frame(document.paragraphs, repeated, common)) for document in holders]
    framing = Counter(chain.from_iterable(frames))
    votes = {text: 0.0 for text, count in framing.items() if count >= least and text in suspects}
    if not votes:
        return {}
    from dedup_assets.text.revisions import family_sizes

    voters = [(each, frame) for each, frame in zip(holders, frames, strict=True) if not votes.keys().isdisjoint(frame)]
    sizes = family_sizes(["\n".join(each.paragraphs) for each, _ in voters], [each.web_page for each, _ in voters])
    for (_, frame), size in zip(voters, sizes, strict=True):
        for text in filter(votes.__contains__, frame):
            votes[text] += 1 / size
    return {text: counts[text] for text, total in votes.items() if round(total, 6) >= least}


def _frame(paragraphs: list[str], repeated: set[str], common: set[str]) -> Iterator[str]:
    runs = [(is_repeated, list(run)) for is_repeated, run in groupby(paragraphs, repeated.__contains__)]
    for at, (is_repeated, run) in enumerate(runs):
        if is_repeated:
            framing = at in (0, len(runs) - 1) or sum(map(len, run)) >= LONG_RUN
            yield from run if framing else filter(common.__contains__, run)


def _has_words(paragraph: str) -> bool:
    """Bare figures recur by chance, and are what a reader acts on."""
    return any(map(str.isalpha, paragraph))
