"""The test that every document pays for. It may pass what is no invoice, but must not stop one that is."""

from dedup_assets.records import Structure

OPENING_PAGES = 3
"""An invoice starts within these, which allows for a cover letter."""
_HEAD = 6000
_MIN_LINES, _MIN_DIGITS = 4, 8
_MAX_HITS = 8

# One pass puts letters in lower case and makes every digit a zero, so that the rest is plain searching.
_SIMPLE = bytes.maketrans(b"ABCDEFGHIJKLMNOPQRSTUVWXYZ123456789l", b"abcdefghijkimnopqrstuvwxyz000000000i")
_STEMS = [
    stem.encode().translate(_SIMPLE)
    for stem in (
        *("invoi", "receipt", "credit note", "total", "totaal", "amount due", "rechnung", "gutschrift", "summe"),
        *("factu", "fattur", "fatur", "faktur", "lasku", "suma", "celkem", "számla", "請求", "領収", "发票"),
    )
]
_EINVOICE_NAMES = b"Invoice", b"CreditNote", b"CrossIndustryDocument", b"FatturaElettronica"


def may_be_invoice(structure: Structure) -> bool:
    """Whether the opening has several lines, some digits, and a short line with a word for invoice or total."""
    parts, room = [], _HEAD
    for block in structure.blocks:
        if room <= 0 or block.page > OPENING_PAGES:
            break
        parts.append(block.text[:room])
        room -= len(block.text) + 1
    head = "\n".join(parts)
    if head.count("\n") < _MIN_LINES - 1:
        return False
    text = head.encode(errors="replace").translate(_SIMPLE)
    if text.count(b"0") < _MIN_DIGITS:
        return False
    # A mail that carries files is their cover note, however much of an invoice it repeats.
    covers_files = is_mail(structure) and any(member.skip is None for member in structure.members)
    return not covers_files and any(stem in text and _in_short_line(text, stem) for stem in _STEMS)


def may_be_einvoice(xml: bytes) -> bool:
    head = xml[:_HEAD].replace(b"\0", b"")
    return any(name in head for name in _EINVOICE_NAMES)


def is_mail(structure: Structure) -> bool:
    return structure.media_type.startswith(("message/", "application/vnd.ms-outlook"))


def _in_short_line(text: bytes, stem: bytes) -> bool:
    """A heading has few words, and a label has a figure soon after it; a line of prose has neither."""
    at = -1
    for _ in range(_MAX_HITS):
        if (at := text.find(stem, at + 1)) < 0:
            return False
        start, end = text.rfind(b"\n", 0, at) + 1, text.find(b"\n", at)
        line = text[start : end if end >= 0 else None].split()
        if len(line) <= 5 or (len(line) <= 14 and b"0" in text[at : at + 40]):
            return True
    return False
