"""How the pages of two invoices differ, word by word."""

import re
from collections.abc import Hashable, Iterator
from difflib import SequenceMatcher
from itertools import accumulate

from dedup_assets.invoices.comparison.alignment import Run, Token, align, exchanged, runs_of, tokens_of
from dedup_assets.invoices.comparison.difference import Difference, changed, only_in
from dedup_assets.invoices.comparison.links import is_payment_link
from dedup_assets.invoices.comparison.wording import Wording, Zone
from dedup_assets.invoices.comparison.words import shape, words_of
from dedup_assets.invoices.invoice import Invoice
from dedup_assets.invoices.stamps import is_notice
from dedup_assets.invoices.suppliers import normalise_supplier

_MAX_SPECK = 3
"""OCR makes up to so many characters of a speck or a logo, and doubts them."""
_MAX_MISREAD = 300
_RESEMBLES = 0.6
_DIGIT_FOR_LETTER = str.maketrans("10", "lo")


def page_differences(a: Invoice, first: Wording, b: Invoice, second: Wording) -> Iterator[Difference]:
    scanned = a.evidence.ocr or b.evidence.ocr
    ours, theirs = tokens_of(first, a.currency), tokens_of(second, b.currency)
    if normalise_supplier(a.supplier or "") != normalise_supplier(b.supplier or ""):
        ours, theirs = _without_supplier(ours, a), _without_supplier(theirs, b)
    align(ours, theirs, scanned=scanned)
    for one, other in _side_by_side(runs_of(ours), runs_of(theirs), scanned=scanned):
        if one and other and _misread(one, other):
            continue
        warnings = [found for side, run in enumerate((one, other)) if run and (found := warning(side, run))]
        if warnings:
            yield from warnings
        elif one and other and _sure(one) and _sure(other) and not (scanned and _lacks_a_letter(one, other)):
            cell = one.tokens[0].cell
            yield changed(one.text, other.text, cell.zone or other.tokens[0].cell.zone, cell.page)
        else:
            for side, run in enumerate((one, other)):
                if run and run.lengthens and run.tokens[0].cell.zone is Zone.ITEMS and not scanned:
                    yield only_in(side, "has the item", run.text, "other_lines", run.tokens[0].cell.page)
                elif run and not _is_speck(run, overlooked=(a, b)[1 - side].evidence.ocr):
                    yield addition(side, run)
    for one_word, other_word in exchanged(ours, theirs):
        cell = one_word.cell
        if cell.zone is Zone.ENCLOSURE:
            yield only_in(0, "has in that place", cell.text, page=cell.page)
        else:
            yield changed(_row_of(one_word, first), _row_of(other_word, second), cell.zone, cell.page)
            return


def warning(side: int, run: Run) -> Difference | None:
    """A notice or a payment link among the words that only one file has."""
    for cell in run.cells:
        if is_notice(cell.text, enclosed=cell.zone is Zone.ENCLOSURE):
            return only_in(side, "says", cell.text, "other_reference", cell.page)
        if is_payment_link(cell.text):
            return only_in(side, "has the payment link", cell.text, "other_payment_link", cell.page)
    return None


def addition(side: int, run: Run) -> Difference:
    cell = run.tokens[0].cell
    return only_in(side, "encloses" if cell.zone is Zone.ENCLOSURE else "says", run.text, page=cell.page)


def _without_supplier(tokens: list[Token], invoice: Invoice) -> list[Token]:
    """For two names that the settings make one supplier."""
    name = {word.value for word in words_of(invoice.supplier or "", None)}
    return [token for token in tokens if not (token.value in name and (invoice.supplier or "") in token.cell.text)]


def _side_by_side(ours: list[Run], theirs: list[Run], *, scanned: bool) -> Iterator[tuple[Run | None, Run | None]]:
    """Each run with the other file's in the same place, if it has one. Those that only respell each other are gone."""
    unmatched = dict(enumerate(theirs))

    def pair_off(runs: list[Run], *, by_place: bool) -> Iterator[tuple[Run, Run | None]]:
        def keys(run: Run) -> list[Hashable]:
            if by_place:
                return [] if run.tokens[0].cell.zone is Zone.ENCLOSURE else run.places
            return [shape(run.written)]

        index: dict[Hashable, list[int]] = {}
        for at in reversed(unmatched):
            for key in keys(unmatched[at]):
                index.setdefault(key, []).append(at)
        for run in runs:
            found = None
            for waiting in (index.get(key, []) for key in keys(run)):
                while waiting and found is None:
                    at = waiting.pop()
                    if at in unmatched and (by_place or scanned or _respelled(run, unmatched[at])):
                        found = unmatched.pop(at)
            yield run, found

    left = [run for run, respelling in pair_off(ours, by_place=False) if respelling is None]
    yield from pair_off(left, by_place=True)
    yield from ((None, run) for run in unmatched.values())


def _respelled(a: Run, b: Run) -> bool:
    """Whether words were only joined, or only parted. A scanner's text layer also puts `1` and `0` into words."""
    if a.written == b.written:
        one, other = (set(accumulate(len(token.written) for token in run.tokens)) for run in (a, b))
        return one < other or other < one
    wordy = any(re.fullmatch(r"[^\W\d]{3,}", run.written) for run in (a, b))
    return wordy and a.written.translate(_DIGIT_FOR_LETTER) == b.written.translate(_DIGIT_FOR_LETTER)


def _sure(run: Run) -> bool:
    return any(token.cell.sure for token in run.tokens)


def _misread(a: Run, b: Run) -> bool:
    """Whether the two resemble each other, and differ only where OCR doubts its reading."""
    one, other = shape(a.written), shape(b.written)
    if max(len(one), len(other)) > _MAX_MISREAD:
        return False
    for run, opposite in ((a, other), (b, one)):
        sure = [shape(token.written) for token in run.tokens if token.cell.sure]
        if len(sure) < len(run.tokens) and all(word in opposite for word in sure):
            return max(len(one), len(other)) <= _MAX_SPECK or SequenceMatcher(None, one, other).ratio() >= _RESEMBLES
    return False


def _lacks_a_letter(a: Run, b: Run) -> bool:
    """OCR drops one now and then, however sure it is. But so does `Martin` for `Martina`, so both files are kept."""
    short, long = sorted((a.written, b.written), key=len)
    wordy = long.isalpha() and _MAX_SPECK < len(short) < _MAX_MISREAD
    return wordy and any(long[:at] + long[at + 1 :] == short for at in range(len(long)))


def _is_speck(run: Run, *, overlooked: bool) -> bool:
    """`overlooked` says that the file which lacks it was read by OCR, which misses a character that stands alone."""
    return (not _sure(run) and len(run.written) <= _MAX_SPECK) or (overlooked and len(run.text) == 1)


def _row_of(token: Token, wording: Wording) -> str:
    return " ".join(cell.text for cell in wording.cells if cell.row == token.cell.row)
