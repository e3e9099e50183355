"""Splits text into words in one spelling. Case, accents, punctuation and the invoice's own currency are dropped."""

import re
import unicodedata
from collections.abc import Iterator
from dataclasses import dataclass

from dedup_assets.invoices.amounts import find_figures
from dedup_assets.invoices.contents import PageCell
from dedup_assets.invoices.currencies import decimals_of, find_currencies
from dedup_assets.invoices.spelling import compact
from dedup_assets.invoices.suppliers import SPELLED_OUT
from dedup_assets.text.dates import COMPACT_DATE, DateOrder, find_dates
from dedup_assets.text.folding import fold

_PIECE = re.compile(r"\d+|[^\W\d_]+|\S")
_LEGAL_FORM = re.compile(rf"\b(?:{'|'.join(SPELLED_OUT).replace('ae', 'ae?')}|[a-z](?:\.[a-z]){{1,4}})\b")


@dataclass(eq=False, slots=True)
class WordToken:
    """A word in its cell, and whether the other file has it too."""

    value: str
    """What it means: `2026-08-14` for any spelling of that date, `1284` for `1.284,00`, `ltd` for `Limited`."""
    written: str
    """Its letters and digits as they stand, by which words that were joined or parted are recognised."""
    cell: PageCell
    shared: bool = False
    stamp: bool = False

    @property
    def unmatched(self) -> bool:
        return not (self.shared or self.stamp)


def normalise_words(text: str, currency: str | None, month_first: bool = False) -> Iterator[tuple[str, str]]:
    """The `value` and the `written` form of each word."""
    text = unicodedata.normalize("NFC", text)
    folded, at = fold(text), 0
    spans = sorted(_respellings(text, folded, currency, month_first), key=lambda span: (span[0], -span[1]))
    for start, end, value, written in spans:
        if start >= at:
            yield from _plain_words(folded[at:start])
            if value:
                yield value, written
            at = end
    yield from _plain_words(folded[at:])


def _respellings(
    text: str, folded: str, currency: str | None, month_first: bool
) -> Iterator[tuple[int, int, str, str]]:
    """The span, value and written form of each date, amount, currency and legal form. They may overlap."""
    for date in find_dates(folded):
        day = date.resolve(DateOrder.MONTH_FIRST if month_first else DateOrder.DAY_FIRST)
        yield date.start, date.end, str(day), compact(folded[date.start : date.end])
    for figure in find_figures(folded):
        sign = "-" if figure.negative and (figure.decimal_mark or folded[: figure.start][-2:] in ("-", " -")) else ""
        # Bare digits may be a code, whose leading zeros count, and whose hyphen is no sign.
        if sign or not figure.digits.isdigit():
            value = abs(figure.value("." if decimals_of(currency) else None)).normalize()
            written = re.sub(r"\D(?=\d{3})", "", figure.digits).replace(",", ".")
            yield figure.start, figure.end, f"{sign}{value:f}", sign + written
    yield from ((start, end, "", "") for start, end, codes in find_currencies(text) if currency in codes)
    for match in _LEGAL_FORM.finditer(folded):
        written = compact(match[0])
        yield *match.span(), SPELLED_OUT.get(match[0].replace("schrank", "schraenk"), written), written


def _plain_words(folded: str) -> Iterator[tuple[str, str]]:
    """Splits the rest. Ticks, signs and the marks that other scripts set on letters are words too."""
    for piece in _PIECE.findall(folded):
        if piece == "%" or (unicodedata.category(piece[0])[0] in "LNMS" and piece not in "|^`~"):
            day = piece.startswith("20") and COMPACT_DATE.fullmatch(piece)
            yield "-".join(day.groups()) if day else piece, piece
