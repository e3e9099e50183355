"""One spelling for words that differ only in case and accents."""

import re
import unicodedata

# Letters that Unicode does not build from a base and an accent, and marks that fonts swap freely.
_PLAIN = dict(zip("ßøæœłđðþıº‐‑‒–—−’‘´`", "soaolddti°------''''", strict=True))


class _Folding(dict[int, str]):
    def __missing__(self, code: int) -> str:
        letter = chr(code).lower()[0]
        if letter.isspace():
            plain = " "
        elif letter in _PLAIN:
            plain = _PLAIN[letter]
        else:
            base, *marks = list(unicodedata.normalize("NFKD", letter))
            plain = base.lower()[0] if base < "\u0530" and all(map(unicodedata.combining, marks)) else letter
        self[code] = plain
        return plain


_FOLDING = _Folding()


def fold(text: str) -> str:
    """Lower case without accents. The length stays, so a match in the result is a span of `text` too."""
    return text.translate(_FOLDING)


def with_letters(folded: str) -> str:
    """Undoes OCR's `bi11` and `t0tal`, at the same length. It spoils codes, so it serves only to find labels."""
    pattern = r"(?<=[a-z])[01]{1,3}(?=[a-z#: ]|$)|(?<![\w.,/-])[01](?=[a-z]{4})"
    return re.sub(pattern, lambda match: match[0].replace("0", "o").replace("1", "l"), folded)


def compact(text: str) -> str:
    """The letters and digits alone, folded."""
    return "".join(filter(str.isalnum, fold(text)))
