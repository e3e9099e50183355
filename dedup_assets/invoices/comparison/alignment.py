"""Finds the words that only one of two files' pages have, in linear time and whatever their order.

Equal rows cancel first, then equal cells, then equal phrases and words. What is left forms runs, and the shared
words around a run say where it stands.
"""

from collections import Counter, deque
from collections.abc import Callable, Hashable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby, pairwise, product
from typing import NamedTuple

from dedup_assets.invoices.comparison.wording import Cell, Wording, Zone
from dedup_assets.invoices.comparison.words import shape, words_of
from dedup_assets.invoices.kinds import KIND_OF_TITLE
from dedup_assets.invoices.stamps import is_date, is_stamp

Spelling = Callable[[list["Token"]], Hashable]

_CONTEXT = 2
"""Runs are in the same place if so many shared words before them, or after them, are equal."""
_PHRASES = 4, 2, 1
"""Longer phrases cancel first, so that of a word that occurs twice the right one is left."""
_MAX_PEELINGS = 50


@dataclass(eq=False, slots=True)
class Token:
    """A word in its cell."""

    value: str
    written: str
    cell: Cell
    shared: bool = False
    stamp: bool = False

    @property
    def own(self) -> bool:
        return not (self.shared or self.stamp)


class Run(NamedTuple):
    """Words in a row that the other file lacks."""

    tokens: list[Token]
    places: list[Hashable]
    lengthens: bool
    """It shares a cell with words that both files have."""

    @property
    def cells(self) -> list[Cell]:
        return list(dict.fromkeys(token.cell for token in self.tokens))

    @property
    def text(self) -> str:
        return " ".join(cell.text for cell in self.cells)

    @property
    def written(self) -> str:
        return _letters(self.tokens)


def tokens_of(wording: Wording, currency: str | None) -> list[Token]:
    return [
        Token(*word, cell)
        for cell in wording.cells
        for word in words_of(cell.text, currency, month_first=wording.month_first)
    ]


def align(a: list[Token], b: list[Token], *, scanned: bool) -> None:
    """Marks the tokens that both have as shared, and those of stamps as such."""
    spellings: list[Spelling] = [lambda tokens: tuple(token.value for token in tokens)]
    if scanned:
        spellings.append(lambda tokens: shape(_letters(tokens)))
    for unit in (_rows, _cells):
        for spelling in spellings:
            _cancel(unit(a), unit(b), spelling)
    for tokens in (a, b):
        mark_stamps(tokens)
    for spelling in spellings:
        for length in _PHRASES:
            _cancel_phrases(a, b, length, spelling)
    _cancel(_hyphenated(a), _phrases(b, 1), _letters)
    _cancel(_phrases(a, 1), _hyphenated(b), _letters)
    for tokens in (a, b):
        _mark_stamps_within_cells(tokens, scanned=scanned)


def mark_stamps(tokens: list[Token]) -> None:
    """A stamp is a cell of its own. If it has no date, the very next cell may be that."""
    undated = False
    for _, group in groupby(tokens, lambda token: id(token.cell)):
        cell = list(group)
        values, text = [token.value for token in cell], cell[0].cell.text
        stamp = cell[0].own and (is_stamp(values, text) or (undated and is_date(values, text)))
        undated = stamp and not any(map(str.isdigit, text))
        for token in cell:
            token.stamp = stamp


def runs_of(tokens: list[Token]) -> list[Run]:
    shared = [token for token in tokens if token.shared and not token.stamp]
    runs, passed = [], 0
    unstamped = (token for token in tokens if not token.stamp)
    for (own, _), group in groupby(unstamped, lambda token: (token.own, token.cell.zone is Zone.ENCLOSURE)):
        members = list(group)
        if not own:
            passed += len(members)
            continue
        before, after = shared[max(passed - _CONTEXT, 0) : passed], shared[passed : passed + _CONTEXT]
        places: list[Hashable] = [("after", *map(_shape, before)), ("before", *map(_shape, after))]
        if before and before[-1].cell.row == members[0].cell.row:
            places.append(("label", _shape(before[-1])))
        lengthens = any(
            each.cell is word.cell and each.value.isalpha()
            for each, word in [*product(before[-1:], members[:1]), *product(after[:1], members[-1:])]
        )
        runs.append(Run(members, places, lengthens))
    return runs


def exchanged(a: list[Token], b: list[Token]) -> Iterator[tuple[Token, Token]]:
    """Shared words that have changed places between rows, as two prices can. Wrapping never exchanges words.

    Of the pairs of neighbours that only one file has, those are kept whose two words are both paired anew in the other.
    """
    in_a, in_b = _neighbours(a), _neighbours(b)
    only_a, only_b = in_a.keys() - in_b.keys(), in_b.keys() - in_a.keys()
    for _ in range(_MAX_PEELINGS):
        peeled = _paired_anew(only_a, only_b), _paired_anew(only_b, only_a)
        if peeled == (only_a, only_b):
            following = {pair[0]: token for pair, token in in_b.items() if pair in only_b}
            yield from ((token, following[pair[0]]) for pair, token in in_a.items() if pair in only_a)
            return
        only_a, only_b = peeled


def _letters(tokens: list[Token]) -> str:
    return "".join(token.written for token in tokens)


def _hyphenated(tokens: list[Token]) -> list[list[Token]]:
    """The two halves of each word that is broken at the end of a line. Other cells may stand between them."""
    halves = pairwise(token for token in tokens if token.own)
    return [[a, b] for a, b in halves if a.cell.text.endswith("-") and b.cell.row == a.cell.row + 1]


def _shape(token: Token) -> str:
    return shape(token.value)


def _own_groups(tokens: Iterable[Token], key: Callable[[Token], Hashable]) -> list[list[Token]]:
    return [list(group) for _, group in groupby((token for token in tokens if token.own), key)]


def _rows(tokens: list[Token]) -> list[list[Token]]:
    return _own_groups(tokens, lambda token: token.cell.row)


def _cells(tokens: list[Token]) -> list[list[Token]]:
    return _own_groups(tokens, lambda token: id(token.cell))


def _cancel(a: Sequence[list[Token]], b: Sequence[list[Token]], spelling: Spelling) -> None:
    common = Counter(map(spelling, a)) & Counter(map(spelling, b))
    for groups in (a, b):
        left = common.copy()
        for group in groups:
            if left[key := spelling(group)] > 0:
                left[key] -= 1
                for token in group:
                    token.shared = True


def _cancel_phrases(a: list[Token], b: list[Token], length: int, spelling: Spelling) -> None:
    waiting: dict[Hashable, deque[list[Token]]] = {}
    for phrase in _phrases(b, length):
        waiting.setdefault(spelling(phrase), deque()).append(phrase)
    for phrase in _phrases(a, length):
        candidates = waiting.get(spelling(phrase))
        while candidates and all(token.own for token in phrase):
            if all(token.own for token in candidates[0]):
                for token in (*phrase, *candidates[0]):
                    token.shared = True
            candidates.popleft()


def _phrases(tokens: list[Token], length: int) -> list[list[Token]]:
    """Every stretch of so many words that nothing has cancelled. One word of an enclosure cancels none by chance."""
    own = [token for token in tokens if token.own and (length > 2 or token.cell.zone is not Zone.ENCLOSURE)]
    return [own[at : at + length] for at in range(len(own) - length + 1)]


def _mark_stamps_within_cells(tokens: list[Token], *, scanned: bool) -> None:
    """As in `COPY INVOICE`, but not `Copy paper`. OCR joins a stamp to whatever stands beside it."""
    for _, group in groupby(tokens, lambda token: id(token.cell)):
        cell = list(group)
        own = [token for token in cell if token.own]
        titled = "".join(token.written for token in cell if token.shared) in KIND_OF_TITLE
        if own and (titled or scanned) and is_stamp([token.value for token in own], cell[0].cell.text):
            for token in own:
                token.stamp = True


def _neighbours(tokens: list[Token]) -> dict[tuple[str, str], Token]:
    """Each two shared words that stand side by side, with the second's token."""
    return {
        (left.value, right.value): right
        for left, right in pairwise(token for token in tokens if not token.stamp)
        if left.shared and right.shared and left.cell.row == right.cell.row
    }


def _paired_anew(pairs: set[tuple[str, str]], others: set[tuple[str, str]]) -> set[tuple[str, str]]:
    lefts, rights = {left for left, _ in others}, {right for _, right in others}
    return {(left, right) for left, right in pairs if left in lefts and right in rights}
