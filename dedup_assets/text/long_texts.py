"""Splitting and joining texts of millions of pieces, where a list of them all would be many times the text's size."""

import re
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice

_CHARACTERS_AT_ONCE = 1 << 16
_PIECES_AT_ONCE = 4_096
_WORD_START = re.compile(r"\s(?=\S)")
_LINE_START = re.compile(r"\n")
_PARAGRAPH_START = re.compile(r"(?<!\n)\n\n")


def is_long(text: str) -> bool:
    return len(text) > _CHARACTERS_AT_ONCE


def stretches(text: str, border: re.Pattern[str] = _WORD_START) -> Iterator[str]:
    """Cuts a long text into stretches that add up to it. Each but the last ends with a match of `border`."""
    start = 0
    while found := border.search(text, start + _CHARACTERS_AT_ONCE):
        yield text[start : found.end()]
        start = found.end()
    yield text[start:]


def split_lazily(text: str, separator: str) -> Iterator[str]:
    """Yields what `text.split` returns, for a separator of one character."""
    start = 0
    while (end := text.find(separator, start + _CHARACTERS_AT_ONCE)) >= 0:
        yield from text[start:end].split(separator)
        start = end + 1
    yield from text[start:].split(separator)


def words_of(text: str) -> Iterable[str]:
    """Gives what `text.split()` returns."""
    return chain.from_iterable(map(str.split, stretches(text))) if is_long(text) else text.split()


def lines_of(text: str) -> Iterable[str]:
    """Gives what `text.splitlines()` returns."""
    if not is_long(text):
        return text.splitlines()
    return chain.from_iterable(map(str.splitlines, stretches(text, _LINE_START)))


def paragraphs_of(text: str) -> Iterable[str]:
    """Gives what splitting at two line breaks returns."""

    def paragraphs() -> Iterator[str]:
        for stretch in stretches(text, _PARAGRAPH_START):
            *whole, last = stretch.split("\n\n")
            yield from whole
        yield last

    return paragraphs() if is_long(text) else text.split("\n\n")


def single_spaced(text: str) -> str:
    """Returns the words of a text with a space between them."""
    return join_lazily(" ", words_of(text)) if is_long(text) else " ".join(text.split())


def substitute(pattern: re.Pattern[str], replacement: Callable[[re.Match[str]], str], text: str) -> str:
    """Returns what `pattern.sub` does, which lists all its pieces first."""

    def pieces() -> Iterator[str]:
        end = 0
        for found in pattern.finditer(text):
            yield text[end : found.start()] + replacement(found)
            end = found.end()
        yield text[end:]

    return join_lazily("", pieces()) if is_long(text) else pattern.sub(replacement, text)


def join_lazily(separator: str, pieces: Iterable[str]) -> str:
    remaining, joined = iter(pieces), []
    while some := list(islice(remaining, _PIECES_AT_ONCE)):
        joined.append(separator.join(some))
    return separator.join(joined)
