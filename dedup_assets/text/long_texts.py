"""Splitting and joining texts of millions of pieces, where a list of them all would be many times the text's size."""

from collections.abc import Iterable, Iterator
from itertools import islice

_CHARACTERS_AT_ONCE = 1 << 16
_PIECES_AT_ONCE = 4_096


def split_lazily(text: str, separator: str) -> Iterator[str]:
    """Yields what `text.split` returns, for a separator of one character."""
    start = 0
    while (end := text.find(separator, start + _CHARACTERS_AT_ONCE)) >= 0:
        yield from text[start:end].split(separator)
        start = end + 1
    yield from text[start:].split(separator)


def join_lazily(separator: str, pieces: Iterable[str]) -> str:
    remaining, joined = iter(pieces), []
    while some := list(islice(remaining, _PIECES_AT_ONCE)):
        joined.append(separator.join(some))
    return separator.join(joined)
