"""The test that every document pays for. It may pass what is no invoice, but must not stop one that is."""

from dedup_assets.records import Structure

OPENING_PAGES = 3
"""An invoice starts within these, which allows for a cover letter."""
_HEAD, _TOP = 4000, 600
_MAX_BLOCKS = 300
_MIN_LINES = 4
_MAX_HITS = 8

# One pass leaves plain searching: lower case, one digit, one mark within figures, and `l` as OCR's `i`.
_SIMPLE = bytes.maketrans(b"ABCDEFGHIJKLMNOPQRSTUVWXYZl123456789,/-", b"abcdefghijkimnopqrstuvwxyzi000000000...")


def _stems(words: str) -> list[bytes]:
    return [word.encode().translate(_SIMPLE) for word in words.split("|")]


_COMMON_TITLES = _stems("invoi|receipt|rechnung|fact|fakt|fatt")
_TITLES = _COMMON_TITLES + _stems(
    "bill|credit n|credit m|creditn|kredit|fee note|gutschrift|quittung|honorar|avoir|reçu|nota |fatur|recibo|ricevuta|"
    "parcella|lasku|kvitt|doklad|száml|i n v|r e c h|f a c|請求|領収|发票"
)
_TOTALS = _stems("tota|summe|suma")
_NO_TITLES = tuple(_stems("facto|fact |facts|factual|billi|bills|fatty"))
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
        stems = _TITLES + _TOTALS if room > 0 and b"0:00" in text else _TITLES
    return any(stem in text and _in_short_line(text, stem) for stem in stems) and not _covers_files(structure)


def may_be_einvoice(xml: bytes) -> bool:
    head = xml[: 4 * _HEAD].replace(b"\0", b"")
    return any(name in head for name in _EINVOICE_NAMES)


def is_mail(structure: Structure) -> bool:
    return structure.media_type.startswith(("message/", "application/vnd.ms-outlook"))


def _covers_files(structure: Structure) -> bool:
    """A mail with attachments, which `unseen` lists as bare digests, is their cover note whatever it repeats."""
    return is_mail(structure) and any(len(each) == 64 and each.isalnum() for each in structure.unseen)


def _in_short_line(text: bytes, stem: bytes) -> bool:
    """A heading has few words, and a label has a figure soon after it; a line of prose has neither."""
    at = -1
    for _ in range(_MAX_HITS):
        if (at := text.find(stem, at + 1)) < 0:
            return False
        if text.startswith(_NO_TITLES, at) or text.endswith((b"manu", b"arti", b"satis"), 0, at):
            continue
        start, end = text.rfind(b"\n", 0, at) + 1, text.find(b"\n", at)
        words = len(text[start : end if end >= 0 else None].split())
        if words <= 6 or (words <= 14 and b"0" in text[at : at + 40]):
            return True
    return False
