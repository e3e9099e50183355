"""A file's text as sentences and as rows, which is how notices are sought in it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, islice, pairwise
from operator import attrgetter
from typing import NamedTuple

from dedup_assets.invoices.amounts import Figure, find_figures
from dedup_assets.invoices.contents import PageCell
from dedup_assets.records import Block, Kind
from dedup_assets.text.dates import find_dates
from dedup_assets.text.folding import fold

INVOICE_WORD = (
    r"(?:invoices?|inv\b|bills?|\w*rechnung(?:en|s)?|rechn\b|re(?=[.-]+ ?nr)|rg\b|factur[ae]s?|fact\b|fra\b|"
    r"\w*factu(?:ur|ren)|fattur[ae]|fatt\b|faturas?|faktur\w{1,3}|lasku\w{0,3})"
)
"""A pattern for the word `invoice`, folded, in the languages that the reader knows."""

_MAX_LINES = 5_000
_MAX_SENTENCE = 600
_WRAPPED_WORDS = 5
_GAP = re.compile(r"\s{3,}|[\t|•·]")
_SENTENCE_END = re.compile(r"(?<=[.!?;]) (?=[^\W\d])")
_ABBREVIATION = re.compile(r"\b(?:\w|no|nos|nr|nro|num|inv|ref|re|rg|rechn|fact|fatt|fra|doc|orig|incl|inkl)\.$", re.I)
_OPEN_END = re.compile(r"(?:\b[^\W\dA-Z]+|,|\b(?:No|Nr)\.|\b(?:Rechnung|Invoice))$")


class Sentence(NamedTuple):
    """A sentence, a heading or a cell, with single spaces. A span of `folded` is a span of `text` too."""

    text: str
    folded: str
    page: int

    @classmethod
    def of(cls, text: str, page: int) -> "Sentence":
        spaced = " ".join(text[:_MAX_SENTENCE].split())
        return cls(spaced, fold(spaced), page)


def any_of(*phrases: str) -> re.Pattern[str]:
    """Compiles patterns that match whole words of folded text. OCR may have lost a space between two words."""
    pattern = re.sub(r"(?<=[a-z)]) (?=[a-z(])", " ?", "|".join(phrases))
    return re.compile(rf"(?<![a-z])(?:{pattern})(?![a-z])")


def sentences_of(blocks: Iterable[Block]) -> list[Sentence]:
    """The sentences of the blocks in reading order, each whole although it wraps. Struck-out text is left out."""
    lines = ((line, each.page) for each in blocks if each.kind is not Kind.DELETED for line in each.text.split("\n"))
    cells = ((cell.strip(), page) for line, page in islice(lines, _MAX_LINES) for cell in _GAP.split(line))
    found: list[Sentence] = []
    for cell, page in cells:
        for at, piece in enumerate(_SENTENCE_END.split(cell) if cell else ()):
            last = found[-1] if found and found[-1].page == page else None
            if last and (_ABBREVIATION.search(last.text[-8:]) if at else _wraps(last.text, piece)):
                found[-1] = Sentence.of(f"{last.text} {piece}", page)
            else:
                found.append(Sentence.of(piece, page))
    return found


def rows_of(cells: Sequence[PageCell]) -> list[list[Sentence]]:
    """The cells that stand at one height, from left to right."""
    return [[Sentence.of(cell.text, cell.page) for cell in row] for _, row in groupby(cells, attrgetter("row"))]


def labelled_values(rows: Sequence[Sequence[Sentence]]) -> Iterator[Sentence]:
    """Yields each cell, joined to the value that stands beside it or, in a table's head, below it."""
    for row, below in pairwise([*rows, []]):
        is_head = len(row) == len(below) and not any(has_digit(cell.text) for cell in row)
        for at, cell in enumerate(row):
            values = () if has_digit(cell.text) else row[at + 1 : at + 3]
            # A currency may have a cell of its own.
            beside = values if values and len(values[0].text) <= 3 and not has_digit(values[0].text) else values[:1]
            if beside:
                yield Sentence.of(" ".join(each.text for each in (cell, *beside)), cell.page)
            if is_head:
                yield Sentence.of(f"{cell.text} {below[at].text}", cell.page)
            yield cell


def has_digit(text: str) -> bool:
    return any(map(str.isdigit, text))


def without_dates(folded: str) -> str:
    """The text with spaces in place of its dates, at the same length."""
    for found in find_dates(folded) if has_digit(folded) else ():
        folded = folded[: found.start].ljust(found.end) + folded[found.end :]
    return folded


def prices_in(folded: str) -> list[Figure]:
    """The figures that are written like money: with two decimals, or as in `12,-`."""
    return [figure for figure in find_figures(without_dates(folded)) if figure.decimal_mark or figure.whole]


def _wraps(line: str, following: str) -> bool:
    """Whether a line of prose goes on in the next. What is written like a stamp or a label starts afresh."""
    if not line.count(" ") + 1 >= _WRAPPED_WORDS or len(line) + len(following) >= _MAX_SENTENCE:
        return False
    if following[0].islower():
        return line[-1] not in ".!?"
    stands_alone = ":" in following or (following.isupper() and not has_digit(following))
    return not stands_alone and bool(_OPEN_END.search(line[-30:]))
