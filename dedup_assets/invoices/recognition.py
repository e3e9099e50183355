"""Screens every document cheaply for invoices. It may pass what is no invoice, but must not stop one that is."""

import re
from collections import defaultdict
from itertools import groupby, islice
from operator import attrgetter

from dedup_assets.invoices.invoice import PAYABLE, InvoiceKind
from dedup_assets.invoices.kinds import TITLES
from dedup_assets.records import Structure
from dedup_assets.text.folding import fold

_COVER_PAGES, _LONG_FILE, _COVER_PAGES_IF_LONG = 7, 30, 2
_HEAD, _TOP = 3500, 600
_MAX_BLOCKS = 300
_MIN_LINES = 4
_MAX_HITS = 8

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
    if not (b"0.0" in text or (whole and any(stem in text for stem in _TOTALS))):
        # With no amount and no date in figures, only a plain title at the top earns a closer look.
        text, stems = text[:_TOP], _COMMON_TITLES
    else:
        words = _TITLES.keys() & text.translate(_UNPUNCTUATED).split()
        stems = [*_COMMON_TITLES, *_STATEMENT, *(stem for word in words for stem in _TITLES[word])]
        stems += _TOTALS if whole and any(sign in text for sign in _PAYMENT_SIGNS) else []
    if any(stem in text and _in_short_line(text, stem) for stem in stems):
        return True
    spaced = (match[0].replace(b" ", b"") for match in _LETTER_SPACED.finditer(text, 0, _TOP))
    return any(stem in heading for heading in spaced for stem in (*_COMMON_TITLES, *_TITLES) if len(stem) > 3)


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
        if words <= 6 or (words <= 14 and b"0" in text[at : at + 40]):
            return True
    return False
