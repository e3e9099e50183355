"""Compares the pages of two invoices, word by word."""

import re
from collections.abc import Iterator
from difflib import SequenceMatcher
from itertools import accumulate

from dedup_assets.invoices.comparison.alignment import Hunk, Tokens, align, find_hunks, find_swaps, pair_up
from dedup_assets.invoices.comparison.sides import InvoiceSide
from dedup_assets.invoices.comparison.words import normalise_words
from dedup_assets.invoices.contents import PageCell, Zone
from dedup_assets.invoices.invoice import Discrepancy
from dedup_assets.invoices.spelling import DIGITS_AS_LETTERS, ocr_key
from dedup_assets.invoices.suppliers import normalise_supplier

_MAX_SPECK = 3
"""OCR makes up to so many characters of a speck or a logo, and doubts them."""
_MAX_MISREAD = 300
_RESEMBLES = 0.6


def compare_pages(a: InvoiceSide, b: InvoiceSide) -> Iterator[Discrepancy]:
    scanned = a.scanned or b.scanned
    aliased = normalise_supplier(a.invoice.supplier or "") != normalise_supplier(b.invoice.supplier or "")
    ours, theirs = (_without_supplier(side) if aliased else side.tokens for side in (a, b))
    align(ours, theirs, scanned=scanned)
    for one, other in _pair_hunks(find_hunks(ours), find_hunks(theirs), scanned=scanned):
        hunks = [(side, hunk, opposite) for side, hunk, opposite in ((a, one, b), (b, other, a)) if hunk]
        if one and other and _is_misread(one, other):
            continue
        if notices := [notice for side, hunk, _ in hunks if (notice := side.notice(hunk.cells))]:
            yield from notices
        elif one and other and one.sure and other.sure and not (scanned and _lacks_a_letter(one, other)):
            yield a.changed(one.text, other.text, one.start.zone or other.start.zone, one.start.page)
        else:
            for side, hunk, opposite in hunks:
                # OCR makes characters of specks, and misses one that stands alone.
                speck = (not hunk.sure and len(hunk.written) <= _MAX_SPECK) or (
                    opposite.scanned and len(hunk.text) == 1
                )
                if hunk.lengthens and hunk.start.zone is Zone.ITEMS and not scanned:
                    yield side.only("has the item", hunk.text, "other_lines", hunk.start.page)
                elif not speck:
                    yield side.extra_cells(hunk.cells)
    for cell, other_cell in find_swaps(ours, theirs):
        if cell.zone is not Zone.ENCLOSURE:
            yield a.changed(_row_text(a, cell), _row_text(b, other_cell), cell.zone, cell.page)
            return
        yield a.only("has in that place", cell.text, page=cell.page)


def _without_supplier(side: InvoiceSide) -> Tokens:
    """The tokens but for the supplier's name, for two names that the settings make one supplier."""
    name = side.invoice.supplier or ""
    words = {word for word, _ in normalise_words(name, None)}
    return [token for token in side.tokens if not (token.value in words and name in token.cell.text)]


def _pair_hunks(ours: list[Hunk], theirs: list[Hunk], *, scanned: bool) -> list[tuple[Hunk | None, Hunk | None]]:
    """Each hunk with the other file's in the same place, if it has one. Those that only respell each other are gone."""
    respelled = pair_up(ours, theirs, lambda hunk: [ocr_key(hunk.written)], lambda a, b: scanned or _respells(a, b))
    gone = {hunk for pair in respelled for hunk in pair}
    ours, theirs = ([hunk for hunk in hunks if hunk not in gone] for hunks in (ours, theirs))
    partners = dict(pair_up(ours, theirs, lambda hunk: hunk.places, lambda a, b: True))
    gone = set(partners.values())
    return [*((hunk, partners.get(hunk)) for hunk in ours), *((None, hunk) for hunk in theirs if hunk not in gone)]


def _respells(a: Hunk, b: Hunk) -> bool:
    """Whether words were only joined, or only parted. A scanner's text layer also puts `1` and `0` into words."""
    if a.written == b.written:
        one, other = (set(accumulate(len(token.written) for token in hunk.tokens)) for hunk in (a, b))
        return one < other or other < one
    wordy = any(re.fullmatch(r"[^\W\d]{3,}", hunk.written) for hunk in (a, b))
    return wordy and a.written.translate(DIGITS_AS_LETTERS) == b.written.translate(DIGITS_AS_LETTERS)


def _is_misread(a: Hunk, b: Hunk) -> bool:
    """Whether the two resemble each other, and differ only where OCR doubts its reading."""
    one, other = ocr_key(a.written), ocr_key(b.written)
    longest = max(len(one), len(other))
    for hunk, opposite in ((a, other), (b, one)) if longest <= _MAX_MISREAD else ():
        sure = [ocr_key(token.written) for token in hunk.tokens if token.cell.sure]
        if len(sure) < len(hunk.tokens) and all(word in opposite for word in sure):
            return longest <= _MAX_SPECK or SequenceMatcher(None, one, other).ratio() >= _RESEMBLES
    return False


def _lacks_a_letter(a: Hunk, b: Hunk) -> bool:
    """Whether one lacks a letter. Even confident OCR drops one, but so does `Martin` for `Martina`: both are kept."""
    short, long = sorted((a.written, b.written), key=len)
    wordy = long.isalpha() and _MAX_SPECK < len(short) < _MAX_MISREAD
    return wordy and any(long[:at] + long[at + 1 :] == short for at in range(len(long)))


def _row_text(side: InvoiceSide, cell: PageCell) -> str:
    return " ".join(each.text for each in side.contents.cells if each.row == cell.row)
