"""Folds case and accents, so that words which differ only in those are spelled alike."""

import unicodedata

# Letters that Unicode does not build from a base and an accent, and marks that fonts swap freely.
_PLAIN = dict(zip("ßøæœłđðþıº‐‑‒–—−’‘´`", "soaolddti°------''''", strict=True))


class _FoldingTable(dict[int, str]):
    """A table for `str.translate` that works each character out when it first meets it."""

    def __missing__(self, code: int) -> str:
        letter = chr(code).lower()[0]
        base, *marks = list(unicodedata.normalize("NFKD", letter))
        plain = base.lower()[0] if base < "\u0530" and all(map(unicodedata.combining, marks)) else letter
        self[code] = " " if letter.isspace() else _PLAIN.get(letter, plain)
        return self[code]


_TABLE = _FoldingTable()


def fold(text: str) -> str:
    """The text in lower case without accents. Its length stays, so a match in the result is a span of `text` too."""
    return text.translate(_TABLE)
