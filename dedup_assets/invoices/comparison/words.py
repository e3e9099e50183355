"""Splits text into words in one spelling. Case, accents, punctuation and the invoice's own currency are dropped."""

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from dedup_assets.invoices.amounts import Figure, find_figures
from dedup_assets.invoices.currencies import decimals_of, find_currencies
from dedup_assets.invoices.dates import Order, find_dates
from dedup_assets.invoices.spelling import fold
from dedup_assets.invoices.suppliers import SPELLED_OUT

_PIECE = re.compile(r"\d+|[^\W\d_]+|\S")
_LEGAL_FORM = re.compile(rf"\b(?:{'|'.join(SPELLED_OUT).replace('ae', 'ae?')})\b")
_DOTTED = re.compile(r"\b[a-z](?:\.[a-z]){1,4}\b")
_COMPACT_DATE = re.compile(r"(20\d\d)(0[1-9]|1[0-2])([0-3]\d)")
_LOOK_ALIKES = str.maketrans("oilszbgq", "01152899")
_DOUBLED_LETTER = re.compile(r"([a-z])\1+")


class Word(NamedTuple):
    value: str
    """What it means: `2026-08-14` for any spelling of that date, `1284` for `1.284,00`, `ltd` for `Limited`."""
    written: str
    """Its letters and digits as they stand, by which words that were joined or parted are recognised."""


def words_of(text: str, currency: str | None, *, month_first: bool = False) -> list[Word]:
    text = unicodedata.normalize("NFC", text)
    folded, words, at = fold(text), [], 0
    spans = sorted(_respelled(text, folded, currency, month_first), key=lambda span: (span[0], -span[1]))
    for start, end, word in spans:
        if start >= at:
            words += _plain_words(folded[at:start]) + ([word] if word else [])
            at = end
    return words + _plain_words(folded[at:])


def shape(written: str) -> str:
    """The same for texts that differ by OCR's usual slips: `rn` for `m`, `O` for `0`, `l` for `ll`, a lost point."""
    plain = "".join(filter(str.isalnum, written)).replace("rn", "m")
    return _DOUBLED_LETTER.sub(r"\1", plain).translate(_LOOK_ALIKES)


def _respelled(
    text: str, folded: str, currency: str | None, month_first: bool
) -> Iterator[tuple[int, int, Word | None]]:
    """The span of each date, amount, currency and legal form. They may overlap."""
    for date in find_dates(folded) if sum(map(str.isdigit, text)) > 2 else ():
        day = date.settle(Order.MONTH_FIRST if month_first else Order.DAY_FIRST)
        yield date.start, date.end, Word(str(day), "".join(filter(str.isalnum, folded[date.start : date.end])))
    for figure in find_figures(folded):
        if word := _amount(figure, folded, decimals_of(currency)):
            yield figure.start, figure.end, word
    for start, end, codes in find_currencies(text):
        if currency in codes:
            yield start, end, None
    for match in _DOTTED.finditer(folded):
        yield *match.span(), Word(match[0].replace(".", ""), match[0].replace(".", ""))
    for match in _LEGAL_FORM.finditer(folded):
        short = SPELLED_OUT.get(match[0]) or SPELLED_OUT[match[0].replace("schrank", "schraenk")]
        yield *match.span(), Word(short, match[0].replace(" ", ""))


def _amount(figure: Figure, folded: str, decimals: int) -> Word | None:
    """None for bare digits: they may be a code, whose leading zeros count, and whose hyphen is no sign."""
    signed = figure.negative and (bool(figure.decimal_mark) or folded[: figure.start][-2:] in ("-", " -"))
    value = figure.value(decimals, ".")
    if value is None or (figure.digits.isdigit() and not signed):
        return None
    sign = "-" * signed
    written = re.sub(r"\D(?=\d{3})", "", figure.digits).replace(",", ".")
    return Word(f"{sign}{abs(value).normalize():f}", sign + written)


def _plain_words(folded: str) -> list[Word]:
    """Ticks, signs and the marks that other scripts set on letters are words too."""
    pieces = (each for each in _PIECE.findall(folded) if each == "%" or unicodedata.category(each[0])[0] in "LNMS")
    return [
        Word("-".join(date.groups()) if (date := _COMPACT_DATE.fullmatch(each)) else each, each)
        for each in pieces
        if each not in "|^`~"
    ]
