"""Finds the words that only one of two files' pages have, in linear time and whatever their order.

Equal rows match first, then equal cells, then equal phrases and words. What is left forms hunks, and the shared
words around a hunk say where it stands.
"""

from collections import defaultdict, deque
from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby, pairwise, product
from typing import TypeVar

from dedup_assets.invoices.comparison.words import WordToken
from dedup_assets.invoices.contents import PageCell, Zone
from dedup_assets.invoices.kinds import KIND_OF_TITLE
from dedup_assets.invoices.spelling import ocr_key
from dedup_assets.invoices.stamps import is_stamp, is_timestamp

T = TypeVar("T")
Tokens = list[WordToken]

_CONTEXT = 2
"""Hunks are in the same place if so many shared words before them, or after them, are equal."""
_PHRASES = 4, 2, 1
"""Longer phrases match first, so that of a word that occurs twice the right one is left."""
_MAX_PEELINGS = 50


@dataclass(eq=False)
class Hunk:
    """Consecutive words that the other file lacks."""

    tokens: Tokens
    places: list[Hashable]
    """Keys that it shares with a hunk in the same place. An enclosure has none."""
    lengthens: bool
    """It shares a cell with words that both files have."""

    @property
    def start(self) -> PageCell:
        return self.tokens[0].cell

    @property
    def cells(self) -> list[PageCell]:
        return list(dict.fromkeys(token.cell for token in self.tokens))

    @property
    def text(self) -> str:
        return " ".join(cell.text for cell in self.cells)

    @property
    def written(self) -> str:
        return letters(self.tokens)

    @property
    def sure(self) -> bool:
        return any(token.cell.sure for token in self.tokens)


def align(a: Tokens, b: Tokens, *, scanned: bool) -> None:
    """Marks the tokens that both have as shared, and those of stamps as such."""
    keys: list[Callable[[Tokens], Hashable]] = [lambda tokens: tuple(token.value for token in tokens)]
    if scanned:
        keys.append(lambda tokens: ocr_key(letters(tokens)))
    for split, key in product((by_row, by_cell), keys):
        _match(split(_unmatched(a)), split(_unmatched(b)), key)
    for tokens in (a, b):
        mark_stamps(tokens)
    for key, length in product(keys, _PHRASES):
        _match(_phrases(a, length), _phrases(b, length), key)
    for ours, theirs in (a, b), (b, a):
        _match(_hyphenated(ours), _phrases(theirs, 1), letters)
    # A stamp may share a cell with the title, as in `COPY INVOICE`. OCR joins it to whatever stands beside it.
    for cell in by_cell(a) + by_cell(b):
        own, titled = _unmatched(cell), letters(token for token in cell if token.shared) in KIND_OF_TITLE
        if (titled or scanned) and is_stamp([token.value for token in own], cell[0].cell.text):
            for token in own:
                token.stamp = True


def pair_up(
    ours: Iterable[T], theirs: Iterable[T], keys: Callable[[T], Iterable[Hashable]], fits: Callable[[T, T], bool]
) -> Iterator[tuple[T, T]]:
    """Pairs each of ours with the first of theirs that shares a key, is still free and fits."""
    waiting: dict[Hashable, deque[T]] = defaultdict(deque)
    for other in theirs:
        for key in keys(other):
            waiting[key].append(other)
    taken: dict[int, T] = {}
    for one in ours:
        candidates = (waiting[key].popleft() for key in keys(one) for _ in range(len(waiting[key])))
        if found := next((each for each in candidates if id(each) not in taken and fits(one, each)), None):
            taken[id(found)] = found
            yield one, found


def mark_stamps(tokens: Tokens) -> None:
    """Marks the cells that are a stamp. If a stamp has no date, the very next cell may be that."""
    undated = False
    for cell in by_cell(tokens):
        values, text = [token.value for token in cell], cell[0].cell.text
        stamp = cell[0].unmatched and (is_stamp(values, text) or (undated and is_timestamp(values, text)))
        undated = stamp and not any(map(str.isdigit, text))
        for token in cell:
            token.stamp = stamp


def find_hunks(tokens: Tokens) -> list[Hunk]:
    unstamped = [token for token in tokens if not token.stamp]
    shared = [token for token in unstamped if token.shared]
    hunks, passed = [], 0
    for (is_shared, enclosed), group in groupby(
        unstamped, lambda each: (each.shared, each.cell.zone is Zone.ENCLOSURE)
    ):
        members = list(group)
        if is_shared:
            passed += len(members)
            continue
        before, after = shared[max(passed - _CONTEXT, 0) : passed], shared[passed : passed + _CONTEXT]
        context = {"after": before, "before": after}
        if before and before[-1].cell.row == members[0].cell.row:
            context["label"] = before[-1:]
        places = ((name, *(ocr_key(each.value) for each in words)) for name, words in context.items())
        edges = *product(before[-1:], members[:1]), *product(after[:1], members[-1:])
        lengthens = any(each.cell is word.cell and each.value.isalpha() for each, word in edges)
        hunks.append(Hunk(members, [] if enclosed else list(places), lengthens))
    return hunks


def find_swaps(a: Tokens, b: Tokens) -> list[tuple[PageCell, PageCell]]:
    """The cells of shared words that have changed places between rows, as two prices can. Wrapping never swaps words.

    Of the pairs of neighbours that only one file has, those are kept whose two words are both paired anew in the other.
    """
    in_a, in_b = _neighbours(a), _neighbours(b)
    only_a, only_b = in_a.keys() - in_b.keys(), in_b.keys() - in_a.keys()
    for _ in range(_MAX_PEELINGS):
        peeled = _paired_anew(only_a, only_b), _paired_anew(only_b, only_a)
        if peeled == (only_a, only_b):
            following = {pair[0]: cell for pair, cell in in_b.items() if pair in only_b}
            return [(cell, following[pair[0]]) for pair, cell in in_a.items() if pair in only_a]
        only_a, only_b = peeled
    return []


def letters(tokens: Iterable[WordToken]) -> str:
    return "".join(token.written for token in tokens)


def by_row(tokens: Tokens) -> list[Tokens]:
    return [list(group) for _, group in groupby(tokens, lambda token: token.cell.row)]


def by_cell(tokens: Tokens) -> list[Tokens]:
    return [list(group) for _, group in groupby(tokens, lambda token: id(token.cell))]


def _unmatched(tokens: Tokens) -> Tokens:
    return [token for token in tokens if token.unmatched]


def _match(a: list[Tokens], b: list[Tokens], key: Callable[[Tokens], Hashable]) -> None:
    """Marks groups with equal keys as shared. Groups may overlap, and a token is matched only once."""
    free = (group for group in a if _unmatched(group) == group)
    for one, other in pair_up(free, b, lambda group: [key(group)], lambda _, group: _unmatched(group) == group):
        for token in one + other:
            token.shared = True


def _phrases(tokens: Tokens, length: int) -> list[Tokens]:
    """Every stretch of so many unmatched words. An enclosure has only long ones, so that none matches by chance."""
    own = [token for token in _unmatched(tokens) if length > 2 or token.cell.zone is not Zone.ENCLOSURE]
    return [own[at : at + length] for at in range(len(own) - length + 1)]


def _hyphenated(tokens: Tokens) -> list[Tokens]:
    """The two halves of each word that is broken at the end of a line. Other cells may stand between them."""
    halves = pairwise(_unmatched(tokens))
    return [[a, b] for a, b in halves if a.cell.text.endswith("-") and b.cell.row == a.cell.row + 1]


def _neighbours(tokens: Tokens) -> dict[tuple[str, str], PageCell]:
    """Each two shared words that stand next to each other, with the second's cell."""
    return {
        (left.value, right.value): right.cell
        for left, right in pairwise(token for token in tokens if not token.stamp)
        if left.shared and right.shared and left.cell.row == right.cell.row
    }


def _paired_anew(pairs: set[tuple[str, str]], others: set[tuple[str, str]]) -> set[tuple[str, str]]:
    lefts, rights = {left for left, _ in others}, {right for _, right in others}
    return {(left, right) for left, right in pairs if left in lefts and right in rights}
