"""Tells revisions of one document from different documents in one frame.

Both have most of their text in common. But a different document has passages of its own, where a revision has
changed words, filled-in blanks or a short rider.
"""

from collections.abc import Sequence

import numpy as np

from dedup_assets.text.similarity.minhash import Hashes, minhash_texts

PASSAGE = 6
"""In shingles. A changed word alters only three."""
MOST_PASSAGES = 128
"""A longer text is judged by this many, evenly spread."""
LEAST_OWN_SHARE, LEAST_OWN_SHARE_OF_A_WEB_PAGE, AMPLE_OWN_SHARE = 0.04, 0.02, 0.25
OWN_WORDS, OWN_WORDS_OF_A_WEB_PAGE = 66, 18
"""What sets a document apart between those shares. Web pages are known for large frames around little text."""


def family_sizes(texts: Sequence[str], web_pages: Sequence[bool]) -> list[int]:
    """Counts each text's revisions, itself included: the texts that share its rarest passages."""
    signed = minhash_texts(texts, shingles_only=True)
    everyones = np.concatenate([signed.shingle_set(at) for at in range(len(texts))])
    distinct, counts = np.unique(everyones, return_counts=True)
    passages = [_passages(signed.in_reading_order(at)) for at in range(len(texts))]
    # Searching in order is many times as fast.
    asked, places = np.unique(np.concatenate(passages).ravel(), return_inverse=True)
    holders = counts[distinct.searchsorted(asked)][places].reshape(-1, PASSAGE)
    # The second most common shingle speaks for a passage, since any text has a stock phrase here and there.
    commonness = np.split(np.sort(holders, axis=1)[:, -2], np.cumsum(list(map(len, passages)))[:-1])
    sizes = []
    for length, own, web_page in zip(np.diff(signed.offsets).tolist(), commonness, web_pages, strict=True):
        if length < PASSAGE:
            sizes.append(1)
            continue
        words = OWN_WORDS_OF_A_WEB_PAGE if web_page else OWN_WORDS
        least = LEAST_OWN_SHARE_OF_A_WEB_PAGE if web_page else LEAST_OWN_SHARE
        needed = min(max(words / length, least), AMPLE_OWN_SHARE)
        sizes.append(int(np.sort(own)[int(needed * len(own))]))
    return sizes


def _passages(shingles: Hashes) -> Hashes:
    whole = shingles[: len(shingles) // PASSAGE * PASSAGE].reshape(-1, PASSAGE)
    return whole[:: -(-len(whole) // MOST_PASSAGES) or 1]
