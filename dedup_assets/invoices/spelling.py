"""Keys under which texts are equal in spite of their spacing, or of OCR's usual slips."""

import re

from dedup_assets.text.folding import fold

_DIGITS_IN_WORD = re.compile(r"(?<=[a-z])[01]{1,3}(?=[a-z#: ]|$)|(?<![\w.,/-])[01](?=[a-z]{4})")
_DOUBLED_LETTER = re.compile(r"([a-z])\1+")
_LOOK_ALIKES = str.maketrans("oilszbgq", "01152899")
DIGITS_AS_LETTERS = str.maketrans("01", "ol")


def compact(text: str) -> str:
    """The letters and digits alone, folded."""
    return "".join(filter(str.isalnum, fold(text)))


def restore_letters(folded: str) -> str:
    """Undoes OCR's `bi11` and `t0tal`, at the same length. That spoils codes, so it serves only to find labels."""
    return _DIGITS_IN_WORD.sub(lambda match: match[0].translate(DIGITS_AS_LETTERS), folded)


def ocr_key(folded: str) -> str:
    """A key that is equal for `rn` and `m`, `O` and `0`, `l` and `ll`, and with or without a point."""
    plain = "".join(filter(str.isalnum, folded)).replace("rn", "m")
    return _DOUBLED_LETTER.sub(r"\1", plain).translate(_LOOK_ALIKES)
