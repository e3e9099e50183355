"""Reads what is typed into terms. Any input is a query, and only its words ever reach the database."""

import re

from dedup_assets.store.search.terms import SearchTerm
from dedup_assets.text.search.words import words

MOST_WORDS = 64
QUOTES = '"“”„«»「」『』＂'

_SHORTEST_PREFIX = 2
_PIECE = re.compile(rf"[{QUOTES}](?P<quoted>[^{QUOTES}]*)[{QUOTES}]?\*?|[^\s{QUOTES}]+")


def parse(typed: str) -> list[SearchTerm]:
    """Gives a term for each phrase in quotation marks, and for each other stretch without a space.

    A `*` at its end makes a term's last word a prefix. Words after the first MOST_WORDS are left out.
    """
    terms, room = [], MOST_WORDS
    for piece in _PIECE.finditer(typed):
        if found := words(piece[0])[:room]:
            term = SearchTerm(tuple(found), quoted=piece["quoted"] is not None)
            terms.append(as_prefix(term) if piece[0].rstrip(QUOTES).endswith("*") else term)
            room -= len(found)
    return list(dict.fromkeys(terms))


def as_prefix(term: SearchTerm) -> SearchTerm:
    """Makes the last word a prefix, unless it is one character, for which no index is kept."""
    return term._replace(prefix=len(term.words[-1]) >= _SHORTEST_PREFIX)
