"""What the white space of typed text says: which line breaks only wrap prose, and which spaces make columns."""

import re
from collections.abc import Sequence
from itertools import pairwise

from dedup_assets.formats.model import BREAK, HYPHENATION, PROSE_BREAK, TIGHT_WRAP, WRAP
from dedup_assets.text.spelling import UNSPACED

ITEM = re.compile(r"\s*(?:[•▪◦*+–-]|\(?(?:\d{1,3}(?:\.\d{1,3})*|[a-zA-Z]|[ivx]{2,4})[.)]|\d{1,3}(?:\.\d{1,3})+)\s")
"""The bullet or number of a list item."""
NARROWEST_COLUMN = 30
"""In characters. Nobody wraps prose at less."""
RAGGED = 0.75
"""A line is full if the next word would take it past this share of the longest. Proportional type varies so much."""

_CODE = re.compile(r"(?:^|\s)(?:--|#|//|/\*|%|;|>)|[={}|\\]")
"""Signs of a comment, a quotation or a program, where the end of a line ends something."""
_WORD = re.compile(r"(?<!\S)\W{0,2}[^\W\d_]")
_SENTENCE_END = re.compile(r"[.!?:][\"'”’)\]]*(?:\s|$)|[。！？]")
_ENDS_SENTENCE = re.compile(r"[.!?。！？][\"'”’)\]]*$")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_SPACE = re.compile(r"\s+")
_WIDE_GAP = re.compile(r"(?<![.!?])\s\s|[^\S \xa0]")
"""But for the two spaces that some type after a sentence."""
_COLUMN_GAP = {False: re.compile(r"\s{5}|\t\s*\t"), True: re.compile(r"\s{3}|\t")}
"""Too wide for a slip in prose, by whether the paragraph has further lines to line up with."""


def is_prose(text: str) -> bool:
    """Whether the text is mostly words, in sentences."""
    return bool(_SENTENCE_END.search(text)) and _is_wordy(text)


def _is_wordy(text: str) -> bool:
    sample = text[:400]
    words = len(_WORD.findall(sample))
    return (words >= 3 and words >= 0.6 * len(sample.split())) or 2 * len(_UNSPACED.findall(sample)) > len(sample) > 5


def break_after(paragraph: str, prose: bool) -> str:
    return PROSE_BREAK if prose and _ENDS_SENTENCE.search(paragraph.rstrip()[-5:]) else BREAK


def wraps(lines: Sequence[str], lengths: Sequence[float]) -> list[bool]:
    """For each line of a paragraph of prose but the last, whether it ends only because it is full."""
    if max(map(len, lines)) < (NARROWEST_COLUMN // 2 if _UNSPACED.search(lines[0]) else NARROWEST_COLUMN):
        return [False] * (len(lines) - 1)
    least = RAGGED * max(lengths)
    return [
        length * (1 + first_word_length(following) / len(line)) > least
        and _is_wordy(line)
        and not (_CODE.search(line) or _CODE.match(following.lstrip()) or following.lstrip().startswith("•"))
        for (line, following), length in zip(pairwise(lines), lengths, strict=False)
    ]


def first_word_length(line: str) -> int:
    """The characters that the line above would need to take this line's first word."""
    word = line.split(maxsplit=1)[0]
    return 2 if _UNSPACED.match(word) else len(word) + 1


def joint(line: str, following: str, wrapped: bool, prose: bool) -> str:
    """What stands between two lines that are stripped. A `HYPHENATION` takes the place of the first one's hyphen."""
    if line.endswith("-") and line[-2:-1].isalpha() and following[0].isalpha() and (wrapped or following[0].islower()):
        return HYPHENATION
    if not wrapped:
        return break_after(line, prose)
    return TIGHT_WRAP if line[-1] in "-–—/" or _UNSPACED.search(line[-1] + following[0]) else WRAP


class ColumnSpacing:
    """Finds the lines whose spaces put values into columns. It must be given a document's lines in order."""

    def __init__(self) -> None:
        self._in_table = False

    def spacing(self, line: str, prose: bool, among_others: bool) -> str:
        """The gaps of a stripped line if it is such a row, and else nothing."""
        wide = _WIDE_GAP.search(line)
        self._in_table = bool(wide and (self._in_table or not prose or _COLUMN_GAP[among_others].search(line)))
        return f"gaps of {', '.join(map(_width, _SPACE.findall(line)))}" if self._in_table else ""


def _width(gap: str) -> str:
    return repr(gap) if gap.strip(" ") else str(len(gap))
