"""Screens every document cheaply for invoices. It may pass what is no invoice, but must not stop one that is."""

from dedup_assets.records import Structure

OPENING_PAGES = 3
"""An invoice starts within these, which allows for a cover letter."""
_HEAD, _TOP = 3500, 600
_MAX_BLOCKS = 300
_MIN_LINES = 4
_MAX_HITS = 8

# One pass leaves plain searching: lower case, one digit, one mark within figures, and `l` as OCR's `i`.
_SIMPLE = bytes.maketrans(b"ABCDEFGHIJKLMNOPQRSTUVWXYZl123456789,/-", b"abcdefghijkimnopqrstuvwxyzi000000000...")


def _stems(words: str) -> list[bytes]:
    return [word.encode().translate(_SIMPLE) for word in words.split("|")]


_COMMON_TITLES = _stems("invoi|inv0|receipt|rechnung|factur|factuu|faktu|fattu")
_TITLES = _COMMON_TITLES + _stems(
    "bill |bill\n|bill:|bill#|credit n|credit m|creditn|kredit|fee note|gutschrift|quittung|honorar|avoir|reçu|"
    "nota d|nota cr|fatur|recibo|ricevuta|parcella|"
    "lasku|kvitt|doklad|száml|i n v|r e c h|f a c|請求|領収|发票"
)
_TOTALS = _stems("tota|summe|suma|balance due|amount due")
_ENDS_COMPOUNDS = frozenset(_stems("invoi|receipt|rechnung|factuu|faktu|gutschrift|summe"))
_EINVOICE_NAMES = b"Invoice", b"CreditNote", b"CrossIndustryDocument", b"FatturaElettronica"


def may_be_invoice(structure: Structure) -> bool:
    """Whether the opening has a short line with a word for invoice, or is a short text with a total and a time."""
    parts, room = [], _HEAD
    for block in structure.blocks[:_MAX_BLOCKS]:
        if room <= 0 or block.page > OPENING_PAGES:
            break
        parts.append(block.text[:room])
        room -= len(block.text) + 1
    head = "\n".join(parts)
    if len(parts) < _MIN_LINES and head.count("\n") < _MIN_LINES - 1:
        return False
    text = head.encode(errors="replace").translate(_SIMPLE)
    if b"0.00" not in text:
        # With neither a decimal amount nor a date in figures, only a plain title at the top earns a closer look.
        text, stems = text[:_TOP], _COMMON_TITLES
    else:
        stems = _TITLES + _TOTALS if room > 0 and (b"0:00" in text or b"0h00" in text) else _TITLES
    return any(stem in text and _in_short_line(text, stem) for stem in stems)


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
