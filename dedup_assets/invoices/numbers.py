"""Invoice numbers: their one spelling, placeholders, and what OCR may have made of them."""

import re
import unicodedata
from itertools import groupby

from dedup_assets.invoices.spelling import compact

_DASHES = str.maketrans(dict.fromkeys("‐‑‒–—−\xad", "-"))
_LOOK_ALIKES = str.maketrans("oqdiljzsbg", "0001112586")
_CONFUSED_DIGITS = {"0": "689", "1": "7", "3": "589", "5": "368", "6": "058", "7": "1", "8": "03569", "9": "038"}
_PLACEHOLDERS = ("draft", "entwurf", "brouillon", "borrador", "bozza", "concept", "pending", "tbd", "tba", "tbc")
_MAX_LENGTH = 64


def normalise_number(text: str) -> str | None:
    """The number trimmed and in upper case, or None for a placeholder: `N/A`, `DRAFT-1`, `2026-XXXX`, `{{number}}`."""
    number = " ".join(unicodedata.normalize("NFKC", text).translate(_DASHES).upper().split())
    plain = compact(number)
    real = (
        len(number) <= _MAX_LENGTH
        and any(c.isdigit() and c != "0" for c in plain)
        and not (len(plain) > 5 and set(plain) == {"9"})
        and not plain.startswith(_PLACEHOLDERS)
        and not plain.endswith((*_PLACEHOLDERS, "xxx"))
        and not any(mark in number for mark in ("{", "<", "??", "##", "**"))
    )
    return number if real else None


def is_iban(text: str) -> bool:
    """Whether the text has the shape and the check digits of an IBAN."""
    plain = compact(text)
    if not re.fullmatch(r"[a-z]{2}[0-9]{2}[a-z0-9]{11,30}", plain):
        return False
    return int("".join(str(int(c, 36)) for c in plain[4:] + plain[:4])) % 97 == 1


def loose_key(number: str) -> str:
    """The number without separators and leading zeros, as people retype it. It finds reviews, never copies."""
    runs = ("".join(run) for _, run in groupby(compact(number), str.isdigit))
    return "".join(run.lstrip("0") for run in runs)


def skeleton(number: str) -> str:
    """A key that is equal for numbers that differ only in look-alikes, separators or a doubled character."""
    return "".join(character for character, _ in groupby(compact(number).translate(_LOOK_ALIKES)))


def misreadings(number: str) -> set[str]:
    """The skeletons of the numbers that OCR could have read as this one, allowing for one wrong digit."""
    plain = compact(number).translate(_LOOK_ALIKES)
    swapped = (plain[:at] + d + plain[at + 1 :] for at, c in enumerate(plain) for d in _CONFUSED_DIGITS.get(c, ""))
    return {skeleton(each) for each in (plain, *swapped)}
