"""Chooses cuts by content, so that a text is cut in the same places wherever it stands.

Each start of a paragraph or sentence has a strength: its rank, and then a hash of its first letters. The strongest
becomes a cut, then the next strongest, and so on, unless a cut is too near already. A choice depends only on the
stronger starts nearby, so an edit moves the cuts around it and no others.
"""

import re
import unicodedata
from array import array
from bisect import bisect_left, bisect_right
from collections.abc import Container, Iterator, Sequence
from heapq import merge
from itertools import accumulate, chain, islice, pairwise
from operator import sub
from zlib import crc32

from dedup_assets.text.long_texts import paragraphs_of
from dedup_assets.text.passages.typography import CURLY_QUOTES

SHORTEST_SHARE = 0.21
"""Of the limit: the least distance between two cuts. Passages are nearly twice as long on average."""
_DISCOUNT = 20
"""A sentence or row counts for so many characters less, down to half: it takes more fragments to say something."""

_PARAGRAPH, _HEADING = 1 << 64, 2 << 64
"""Ranks. A paragraph has its own only after a finished sentence: else it is likely the next item, row or line."""
_STOPS = ".!?।؟。！？"
_CLOSING = "\"')\\]”’»"
_SENTENCE_END = re.compile(
    # No full stop after an initial, a list's number or a title ends a sentence, nor one before a small letter.
    rf"[{_STOPS}](?:(?<=[。！？])[。！？」』）{_CLOSING}]*+ ?(?=\S)"
    rf"|(?<!\b\w\.)(?<!^\d\d\.)(?<!\b(?:Mr|Ms|Dr|St|No|vs|cf)\.)(?<!\b(?:Mrs|Fig)\.)[{_CLOSING}]*+ (?=[^a-zà-ÿа-я\s]))"
)
_WEAKER_ENDS = tuple(
    map(re.compile, (r"\n\n", _SENTENCE_END.pattern, r"[\n\t]+", r"[,;:] +|[、，；]", r"\s+", r"(?s)."))
)
"""For what is still too long, the best first."""
_NOT_LETTERS = bytes(code for code in range(128) if not chr(code).isalpha()) + CURLY_QUOTES.encode()
_OPENING, _LETTERS = 100, 20
"""The characters after a start that are hashed, and the bytes of letters among them that come first."""
_SORTED_AT_ONCE = 1 << 16


def cut(text: str, limit: int, headings: Container[int] = ()) -> Iterator[tuple[int, int]]:
    """Yields the start and the end of each passage. Only white space lies between them, and none exceeds the limit.

    `headings` has the offsets of the paragraphs that are headings.
    """
    shortest = int(limit * SHORTEST_SHARE)
    cuts = _strongest_cuts(text, shortest, headings) if len(text) >= 2 * shortest else []
    for start, end in pairwise([0, *cuts, len(text)]):
        end = start + len(text[start:end].rstrip())
        while end - start > limit:
            at = _forced_cut(text, start, end, shortest, limit)
            yield from _trimmed(text, start, at)
            start = at
        yield from _trimmed(text, start, end)


def _strongest_cuts(text: str, shortest: int, headings: Container[int]) -> list[int]:
    offsets, strengths = _starts(text, headings)
    lengths = map(sub, chain(islice(offsets, 1, None), [len(text)]), offsets)
    distances = array("d", accumulate((max(each - _DISCOUNT, each / 2) for each in lengths), initial=0))
    whole = distances.pop()
    free = bytearray(len(offsets))
    candidates = range(bisect_left(distances, shortest), bisect_right(distances, whole - shortest))
    free[candidates.start : candidates.stop] = b"\1" * len(candidates)
    cuts = []
    shares = (candidates[at : at + _SORTED_AT_ONCE] for at in range(0, len(candidates), _SORTED_AT_ONCE))
    ordered = [array("q", sorted(share, key=strengths.__getitem__, reverse=True)) for share in shares]
    for each in merge(*ordered, key=strengths.__getitem__, reverse=True):
        if free[each]:
            cuts.append(offsets[each])
            at = distances[each]
            first, last = bisect_right(distances, at - shortest), bisect_left(distances, at + shortest)
            free[first:last] = bytes(last - first)
    return sorted(cuts)


def _starts(text: str, headings: Container[int]) -> tuple[Sequence[int], list[int]]:
    """Returns the offset and the strength of each start. A heading, a row and lines of code stay whole."""
    offsets, strengths = array("q"), []
    at, after_heading, after_sentence = 0, False, False
    for paragraph in paragraphs_of(text):
        is_heading = at in headings
        if not after_heading:
            offsets.append(at)
            strengths.append((_HEADING if is_heading else _PARAGRAPH if after_sentence else 0) + _hash(text, at))
        if not (is_heading or "\t" in paragraph or "\n" in paragraph):
            for found in _SENTENCE_END.finditer(paragraph):
                offsets.append(start := at + found.end())
                strengths.append(_hash(text, start))
        at, after_heading, after_sentence = at + len(paragraph) + 2, is_heading, paragraph[-1:] in _STOPS
    return offsets, strengths


def _hash(text: str, at: int) -> int:
    """Figures, case and punctuation change most, so they only break ties, as between the rows of a log."""
    opening = text[at : at + _OPENING].encode(errors="replace")
    return crc32(opening.translate(None, _NOT_LETTERS)[:_LETTERS].lower()) << 32 | crc32(opening)


def _forced_cut(text: str, start: int, end: int, shortest: int, limit: int) -> int:
    """Returns the strongest of the best kind of ends within the limit. It leaves no short passage if it can."""
    latest = min(start + limit, end - shortest)
    spans = [(pattern, start + shortest, latest) for pattern in _WEAKER_ENDS]
    # A short passage is better than a broken sentence.
    spans[2:2] = [(pattern, start + 1, start + limit) for pattern in _WEAKER_ENDS[:2]]
    for pattern, first, last in spans:
        ends = (found.end() for found in pattern.finditer(text, first, last))
        if found := [(_hash(text, at), at) for at in ends if not unicodedata.category(text[at]).startswith("M")]:
            return max(found)[1]
    return latest


def _trimmed(text: str, start: int, end: int) -> Iterator[tuple[int, int]]:
    """Leaves out the white space at the end, and blank lines at the start. Code keeps its indent."""
    if passage := text[start:end].rstrip():
        yield start + len(passage) - len(passage.lstrip("\n")), start + len(passage)
