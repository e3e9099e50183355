"""Marks that a copy may lose, but cannot move: bold type, the place of a link, a heading in red or green.

Most are a matter of style. But if each of two files has one that the other lacks, they may show another choice.
"""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

Emphasis = dict[str, frozenset[tuple[int, str]]]
"""By format and kind of mark: the number of letters and digits before each, and its value."""


class Mark(NamedTuple):
    kind: str
    value: str = ""


BOLD, LINK = Mark("bold"), Mark("link")


def find(media_type: str, pieces: Iterable[str | Mark]) -> Emphasis:
    """`pieces` are a file's text, with a mark wherever one begins."""
    found = defaultdict(set)
    position = 0
    for piece in pieces:
        if isinstance(piece, Mark):
            found[f"{media_type} {piece.kind}"].add((position, piece.value))
        else:
            position += count_letters(piece)
    return {kind: frozenset(places) for kind, places in found.items()}


def agree(one: Emphasis, other: Emphasis) -> bool:
    return all(one[kind] <= other[kind] or one[kind] >= other[kind] for kind in one.keys() & other.keys())


def count_letters(text: str) -> int:
    """With digits. No layout or encoding changes the count."""
    return sum(map(str.isalnum, unicodedata.normalize("NFKC", text)))
