"""Screens every document cheaply for invoices. It may pass what is no invoice, but must not stop one that is."""

import re
from collections import defaultdict
from itertools import groupby, islice
from operator import attrgetter, itemgetter

from toolz import groupby as grouped
from toolz import valmap

from dedup_assets.invoices.invoice import PAYABLE, InvoiceKind
from dedup_assets.invoices.kinds import TITLES
from dedup_assets.records import Structure
from dedup_assets.text.folding import fold

_COVER_PAGES, _LONG_FILE, _COVER_PAGES_IF_LONG = 7, 30, 2
_HEAD, _TOP = 3500, 600
_MAX_BLOCKS = 300
_MIN_LINES = 4
_MAX_HITS = 8
_TITLE_WORDS, _LABEL_WORDS = 6, 14

# One pass leaves plain searching: lower case, one digit, one mark within figures, and `l` as OCR's `i`.
_SIMPLE = bytes.maketrans(b"ABCDEFGHIJKLMNOPQRSTUVWXYZl123456789,/-", b"abcdefghijkimnopqrstuvwxyzi000000000...")
_UNPUNCTUATED = bytes.maketrans(b".0:#()", b"      ")


def _stems(words: str) -> list[bytes]:
    return [word.encode().translate(_SIMPLE) for word in words.split("|")]


def _titles_by_first_word() -> dict[bytes, set[bytes]]:
    """The titles of what may be an invoice or quote one, in each of their spellings."""
    kinds = *(PAYABLE - {InvoiceKind.CORRECTION}), InvoiceKind.REMINDER, InvoiceKind.PRO_FORMA
    found = defaultdict(set)
    for title in {title.strip() for kind in kinds for title in TITLES[kind].split(",")} - {"draft", "entwurf"}:
        spellings = title, title.upper(), title.title(), title.replace("'", "’"), fold(title), title.replace(" ", "")
        for stem in _stems("|".join(spellings)):
            found[stem.translate(_UNPUNCTUATED).split()[0]].add(stem)
    return dict(found)


_COMMON_TITLES = _stems("invoi|inv0|receipt|rechnung|factur|factuu|faktu|fattu")
_TITLES = _titles_by_first_word()
_BY_START = valmap(
    tuple, grouped(itemgetter(slice(4)), [stem for stem in (*_COMMON_TITLES, *_TITLES) if len(stem) > 3])
)
_STATEMENT = _stems("statement")
_TOTALS = _stems("tota|summe|suma|gesamt|razem|celkem|yhteens|balance due|amount due|to pay|te betalen|att betala")
_PAYMENT_SIGNS = _stems("0:00|0h00|iban|bank|due|vat|tax|gst|mwst|ust|tva|iva|btw|moms|dph|alv|bill")
_LETTER_SPACED = re.compile(rb"(?<!\S)(?:\S\S? {1,2}){3}[^\n]{0,40}")
_ENDS_COMPOUNDS = frozenset(_stems("invoi|receipt|rechnung|factuu|faktu|gutschrift|summe"))
_EINVOICE_NAMES = b"Invoice", b"CreditNote", b"CrossIndustryDocument", b"FatturaElettronica"


def opening_pages(structure: Structure) -> int:
    """An invoice starts within so many pages, which allows for a fax sheet, a letter and an approval slip."""
    return 1 + (_COVER_PAGES if len(structure.page_sizes) <= _LONG_FILE else _COVER_PAGES_IF_LONG)


def may_be_invoice(structure: Structure) -> bool:
    """Whether one of the opening pages has a short line with a word for invoice, or a total and a sign of payment."""
    last = opening_pages(structure)
    for number, blocks in groupby(structure.blocks, key=attrgetter("page")):
        if number > last:
            break
        parts, room = [], _HEAD
        for block in islice(blocks, _MAX_BLOCKS):
            parts.append(block.text[:room])
            if (room := room - len(block.text) - 1) <= 0:
                break
        if _may_open_invoice("\n".join(parts), whole=room > 0):
            return True
        if not number:
            break
    return False


def _may_open_invoice(head: str, whole: bool) -> bool:
    if head.count("\n") < _MIN_LINES - 1:
        return False
    text = head.encode(errors="replace").translate(_SIMPLE)
    if b"00" not in text:
        return False
    spaced = b"\n".join(_LETTER_SPACED.findall(text, 0, _TOP)).replace(b" ", b"")
    if any(spaced.startswith(_BY_START.get(spaced[at : at + 4], ()), at) for at in range(len(spaced))):
        return True
    # Titles and labels stand in short lines, of which prose has few.
    short = b"\n".join([line for line in text.split(b"\n") if len(line.split(None, _LABEL_WORDS)) <= _LABEL_WORDS])
    words = _TITLES.keys() & short.translate(_UNPUNCTUATED).split()
    titles = [*_COMMON_TITLES, *_STATEMENT, *(stem for word in words for stem in _TITLES[word])]
    if any(stem in short and _in_short_line(short, stem) for stem in titles):
        # With no amount and no date in figures, only a plain title at the top earns a closer look.
        has_figures = b"0.0" in text or (whole and any(stem in text for stem in _TOTALS))
        if has_figures or any(_in_short_line(text[:_TOP], stem) for stem in _COMMON_TITLES):
            return True
    has_total = whole and any(stem in short and _in_short_line(short, stem) for stem in _TOTALS)
    return has_total and any(sign in text for sign in _PAYMENT_SIGNS)


def may_be_einvoice(xml: bytes) -> bool:
    head = xml[: 4 * _HEAD].replace(b"\0", b"")
    return any(name in head for name in _EINVOICE_NAMES)


def _in_short_line(text: bytes, stem: bytes) -> bool:
    """Whether the stem is in a heading, which has few words, or in a label, which a figure soon follows."""
    at = -1
    for _ in range(_MAX_HITS):
        if (at := text.find(stem, at + 1)) < 0:
            return False
        if text[at - 1 : at].isalpha() and stem not in _ENDS_COMPOUNDS:
            continue
        start, end = text.rfind(b"\n", 0, at) + 1, text.find(b"\n", at)
        words = len(text[start : end if end >= 0 else None].split())
        if words <= _TITLE_WORDS or (words <= _LABEL_WORDS and b"0" in text[at : at + 40]):
            return True
    return False
