"""Seeded input for the benchmarks. Every word is invented."""

from collections.abc import Iterator
from functools import cache

import numpy as np

VOCABULARY = 50_000
LETTERS = "etaoinshrdlcumwfgypbvkjxqz"
SENTENCE, PARAGRAPH = 16, 64
"""In words."""


@cache
def _language() -> tuple[np.ndarray, np.ndarray]:
    """Words by rank, the common ones short, and their cumulative frequencies under Zipf's law."""
    rng = np.random.default_rng(0)
    weights = 0.87 ** np.arange(len(LETTERS))
    letters = rng.choice(list(LETTERS), (VOCABULARY, 16), p=weights / weights.sum())
    lengths = 2 + np.log10(np.arange(VOCABULARY) + 1).astype(int) + rng.integers(0, 3, VOCABULARY)
    words = np.array(["".join(row[:length]) for row, length in zip(letters, lengths, strict=True)], object)
    frequencies = np.cumsum(1 / (np.arange(VOCABULARY) + 2.7))
    return words, frequencies / frequencies[-1]


def texts(count: int, words: int = 330, near_share: float = 0.1, seed: int = 1) -> Iterator[str]:
    """Documents of about `words` words (330 make 2 KB). `near_share` of them are a recent one with 1 to 3% changed."""
    rng = np.random.default_rng(seed)
    vocabulary, cumulative = _language()
    recent: list[np.ndarray] = []
    for _ in range(count):
        if recent and rng.random() < near_share:
            ranks = recent[rng.integers(len(recent))].copy()
            changed = rng.integers(0, len(ranks), 1 + int(len(ranks) * rng.uniform(0.01, 0.03)))
            ranks[changed] = rng.integers(0, VOCABULARY, len(changed))
        else:
            ranks = np.searchsorted(cumulative, rng.random(int(words * rng.uniform(0.5, 1.5))))
            recent = [*recent[-999:], ranks]
        yield _prose(vocabulary[ranks].tolist())


def megabytes(size: float, seed: int = 1) -> list[str]:
    """Documents of about 2 KB, `size` MB in all."""
    made, left = [], size * 1e6
    for text in texts(int(left), seed=seed):
        made.append(text)
        if (left := left - len(text)) <= 0:
            break
    return made


def _prose(words: list[str]) -> str:
    sentences = [" ".join(words[at : at + SENTENCE]).capitalize() + "." for at in range(0, len(words), SENTENCE)]
    step = PARAGRAPH // SENTENCE
    return "\n\n".join(" ".join(sentences[at : at + step]) for at in range(0, len(sentences), step))
