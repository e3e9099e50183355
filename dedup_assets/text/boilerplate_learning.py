"""Learns a boilerplate model: the paragraphs that unrelated documents of one source have in common."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, chain, groupby

from msgspec import Struct
from msgspec.structs import replace

from dedup_assets.text.boilerplate import SHORTEST_SENTENCE, BoilerplateModel, sentences

MIN_DOCUMENTS = 5
LEAST_SHARE = 0.01
COMMON_SHARE = 2 / 3
"""Over half, so that of two alternatives ("approved", "rejected") one at most is ever taken for boilerplate."""
EDGE_RUN, INNER_RUN = 120, 400
"""In characters. A rarer paragraph counts only within so much repeated text, at a document's edge or inside it."""
ENDS = 150
"""In paragraphs. A long document's frame lies this near to its ends, but a web page's menu can be any length."""
SENTENCE_SAMPLE, SENTENCE_SAMPLE_CHARACTERS, SENTENCE_SHARE = 64, 1_000_000, 1 / 4
"""Sentences are many, so they are counted in few documents, of which a large share must hold them."""


class SampledDocument(Struct, gc=False):
    paragraphs: list[str]
    """Without furniture."""
    web_page: bool = False
    new: bool = True
    """False for a document that only fills up the sample."""

    def __post_init__(self) -> None:
        if not self.web_page and len(self.paragraphs) > 2 * ENDS:
            self.paragraphs = self.paragraphs[:ENDS] + self.paragraphs[-ENDS:]


def learn_model(sample: Sequence[SampledDocument], known: BoilerplateModel) -> dict[str, int]:
    """Returns the sample's boilerplate that is not yet known, with the document frequency of each paragraph.

    Revisions of one document count as one between them, so their common text is not boilerplate.
    """
    found = _repeated(sample, known, LEAST_SHARE)
    return found | _repeated_sentences(sample, {**known, **found})


def _repeated_sentences(sample: Sequence[SampledDocument], known: BoilerplateModel) -> dict[str, int]:
    """Learns sentences, for paragraphs whose copies all differ by a page break, a date or a missing blank line."""
    lengths = accumulate(sum(map(len, each.paragraphs)) for each in sample[:SENTENCE_SAMPLE])
    few = sample[: max(MIN_DOCUMENTS, sum(length <= SENTENCE_SAMPLE_CHARACTERS for length in lengths))]
    cut = [replace(each, paragraphs=[s for text in each.paragraphs for s in sentences(text)]) for each in few]
    found = _repeated(cut, known, SENTENCE_SHARE)
    found = {text: count for text, count in found.items() if len(text) >= SHORTEST_SENTENCE}
    unknown = (text for each in few for text in each.paragraphs if text not in known)
    return found if found and not found.keys().isdisjoint(chain.from_iterable(map(sentences, unknown))) else {}


def _repeated(sample: Sequence[SampledDocument], known: BoilerplateModel, share: float) -> dict[str, int]:
    least = max(MIN_DOCUMENTS, share * len(sample))
    counts = _document_frequencies(sample)
    repeated = {text for text, count in counts.items() if count >= least}
    # Bare figures recur by chance, and are what a reader acts on.
    candidates = {text for text in repeated if text not in known and any(map(str.isalpha, text))}
    if not candidates:
        return {}
    common = _common(sample, counts)
    holders = [document for document in sample if not candidates.isdisjoint(document.paragraphs)]
    frames = [dict.fromkeys(_frame(document.paragraphs, repeated, common)) for document in holders]
    framing = Counter(chain.from_iterable(frames))
    votes = {text: 0.0 for text, count in framing.items() if count >= least and text in candidates}
    if not votes:
        return {}
    from dedup_assets.text.revisions import family_sizes

    voters = [(each, frame) for each, frame in zip(holders, frames, strict=True) if not votes.keys().isdisjoint(frame)]
    sizes = family_sizes(["\n".join(each.paragraphs) for each, _ in voters], [each.web_page for each, _ in voters])
    for (_, frame), size in zip(voters, sizes, strict=True):
        for text in filter(votes.__contains__, frame):
            votes[text] += 1 / size
    return {text: counts[text] for text, total in votes.items() if round(total, 6) >= least}


def _document_frequencies(documents: Iterable[SampledDocument]) -> Counter[str]:
    return Counter(chain.from_iterable(set(document.paragraphs) for document in documents))


def _common(sample: Sequence[SampledDocument], counts: Counter[str]) -> set[str]:
    """Returns what most new documents hold, so that a change is seen at once; if they are few, most of all."""
    new = [document for document in sample if document.new]
    if MIN_DOCUMENTS <= len(new) < len(sample):
        return _common(new, _document_frequencies(new))
    return {text for text, count in counts.items() if count >= COMMON_SHARE * len(sample)}


def _frame(paragraphs: list[str], repeated: set[str], common: set[str]) -> Iterator[str]:
    """Yields the repeated paragraphs that are more than a stock phrase, or values that others happen to have."""
    runs = [(is_repeated, list(run)) for is_repeated, run in groupby(paragraphs, repeated.__contains__)]
    for at, (is_repeated, run) in enumerate(runs):
        if is_repeated:
            long = sum(map(len, run)) >= (EDGE_RUN if at in (0, len(runs) - 1) else INNER_RUN)
            yield from (text for text in run if text in common or (long and "\t" not in text))
