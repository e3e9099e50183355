"""Finds where the lines of a file's blocks stand in its normalised text."""

from array import array
from bisect import bisect_right
from itertools import accumulate

from dedup_assets.records import Span
from dedup_assets.text.long_texts import join_lazily, words_of
from dedup_assets.text.spelling import normalise_spelling

_SLACK = 32
"""The most characters that normalising puts before a line, as in `[comment: `."""


class LineLocator:
    """Is given all lines in the order in which they were normalised. White space is ignored on both sides."""

    def __init__(self, text: str) -> None:
        self._letters = join_lazily("", words_of(text))
        self._letters_before = array("q", accumulate(map(len, words_of(text)), initial=0))
        self._starts, end = array("q"), 0
        for word in words_of(text):
            self._starts.append(start := text.index(word, end))
            end = start + len(word)
        self._at, self._slack = 0, _SLACK

    def next_span(self, line: str) -> Span | None:
        """Returns the next line's span in the text, or None if the line is blank or not there."""
        if not (letters := "".join(normalise_spelling(line).split())):
            return None
        # A hyphen at the end of a line may have gone.
        stem = letters.removesuffix("-") or letters
        start = self._letters.find(stem, self._at, self._at + self._slack + len(stem))
        if start < 0:
            self._slack += len(letters)
            return None
        self._at = start + len(letters if self._letters.startswith(letters, start) else stem)
        self._slack = _SLACK
        return self._offset(start), self._offset(self._at - 1) + 1

    def _offset(self, letter: int) -> int:
        word = bisect_right(self._letters_before, letter) - 1
        return self._starts[word] + letter - self._letters_before[word]
