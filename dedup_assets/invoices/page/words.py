"""Looks up the words of a line: at each word, the longest phrase that the vocabulary knows."""

import re
from collections import defaultdict
from functools import lru_cache
from typing import NamedTuple

from dedup_assets.invoices.currencies import IN_USE, SIGNS
from dedup_assets.invoices.invoice import PAYABLE, InvoiceKind
from dedup_assets.invoices.kinds import RECEIPTS, TITLES
from dedup_assets.invoices.page.vocabulary import Term
from dedup_assets.invoices.spelling import restore_letters
from dedup_assets.text.folding import fold

_WORD = re.compile(r"(?<![^\W\d])(?>[^\W\d_]+)(?!_+[^\W_])|[#№]")
_COMPOUND_TITLE = re.compile(r"\w{3,}(?<!be)(?<!um)(?<!ver)(?<!an)(rechnung|factuur|faktura)$")
_HEADS = "nummer", "numero", "datum", "nr"
"""Whatever is joined to the front of these, the whole is a number or a date."""
_MAX_WORDS, _MAX_LETTERS = 6, 40
_UNKNOWN, _FILLER = frozenset({Term.UNKNOWN}), frozenset({Term.FILLER})


class Word(NamedTuple):
    """A word or a phrase, and what it means."""

    start: int
    end: int
    terms: frozenset[Term]
    kind: InvoiceKind | None = None
    """The kind of document that it names, if it names one."""

    def means(self, *terms: Term) -> bool:
        return not self.terms.isdisjoint(terms)


def _key(phrase: str) -> str:
    """OCR mixes up `i` and `l`, and no two words of the vocabulary differ by that alone."""
    return "".join(_WORD.findall(fold(phrase.replace("_", " ")))).replace("l", "i")


def _lexicon() -> dict[str, frozenset[Term]]:
    meanings = defaultdict(set)
    for term in Term:
        for phrase in term.value.split():
            meanings[_key(phrase)].add(term)
    for key, kind in _TITLES.items():
        meanings[key] |= {Term.TITLE, Term.INVOICE} if kind in PAYABLE else {Term.TITLE}
    for title in RECEIPTS.split(","):
        meanings[_key(title)].add(Term.RECEIPT)
    return {key: frozenset(terms) for key, terms in meanings.items() if key}


_TITLES = {_key(title): kind for kind, titles in TITLES.items() for title in titles.split(",")}
_LEXICON = _lexicon()
_BEGINNINGS = {key[:length] for key in _LEXICON for length in range(1, len(key))}
_ONE_LETTER_OFF = {key[:at] + "?" + key[at + 1 :]: key for key in sorted(_LEXICON) for at in range(len(key))}
_IN_PHRASES = {_key(word) for term in Term for word in term.value.replace("_", " ").split()}
_MONEY = {_key(each) for each in (*SIGNS, *IN_USE)}


def is_known(folded_word: str) -> bool:
    """Whether the word is one of which captions are made."""
    key = folded_word.replace("l", "i")
    return key in _IN_PHRASES or bool(_parts(key))


def find_words(folded: str, ocr: bool) -> list[Word]:
    text = restore_letters(folded) if ocr else folded
    found = list(_WORD.finditer(text))
    words: list[Word] = []
    for at, match in enumerate(found):
        if words and match.start() < words[-1].end:
            continue
        key, end = _longest_phrase(text, found[at : at + _MAX_WORDS])
        words.append(Word(match.start(), end, *_meaning(key, ocr)))
    return words


def _longest_phrase(text: str, following: list[re.Match[str]]) -> tuple[str, int]:
    """The key and the end of the longest known phrase that starts with the first word, or else of that word."""
    phrase, end = "no" if following[0][0] in "#№" else following[0][0].replace("l", "i"), following[0].end()
    best = phrase, end
    for match in following[1:]:
        if phrase not in _BEGINNINGS or text[end : match.start()].strip(" .-/'°&("):
            break
        phrase, end = phrase + match[0].replace("l", "i"), match.end()
        if phrase in _LEXICON:
            best = phrase, end
    return best


@lru_cache(maxsize=8192)
def _meaning(key: str, ocr: bool) -> tuple[frozenset[Term], InvoiceKind | None]:
    if key not in _LEXICON and (len(key) < 3 or key in _MONEY):
        return _FILLER, None
    parts = _parts(key) or (ocr and _repaired(key)) or _head(key)
    terms = frozenset().union(*(_LEXICON.get(part, _UNKNOWN) for part in parts or [key]))
    kind = next((_TITLES[part] for part in parts if part in _TITLES), None)
    if parts != [key] and (len(parts) > 1 or key.endswith("s")):
        terms -= {Term.TITLE, Term.QUOTING, Term.NEUTRAL, Term.FILLER, Term.TO, Term.FROM}
    return terms or _UNKNOWN, kind or (InvoiceKind.INVOICE if Term.INVOICE in terms else None)


def _parts(key: str, depth: int = 2) -> list[str]:
    """The known words that make up a compound (`Bruttogesamtbetrag`), or that OCR ran together."""
    if key in _LEXICON:
        return [key]
    if len(key) > 5 and key.endswith("s") and key[:-1] in _LEXICON:
        return [key[:-1]]
    shortest = 3 if key.isascii() else 2
    for cut in range(len(key) - 2, shortest - 1, -1) if depth and len(key) < _MAX_LETTERS else ():
        if key[:cut] in _LEXICON:
            for rest in key[cut:], key[cut:].removeprefix("s"):
                if (len(rest) >= shortest or rest in ("nr", "no")) and (others := _parts(rest, depth - 1)):
                    return [key[:cut], *others]
    return []


def _repaired(key: str) -> list[str]:
    blurred = (key[:at] + "?" + key[at + 1 :] for at in range(len(key)) if 5 <= len(key) < _MAX_LETTERS)
    return [_ONE_LETTER_OFF[each] for each in blurred if each in _ONE_LETTER_OFF][:1]


def _head(key: str) -> list[str]:
    """A compound that is known only by its end: `Mietrechnung` is an invoice, and `Zählernummer` some number."""
    if len(key) < _MAX_LETTERS and (title := _COMPOUND_TITLE.match(key)):
        return [title[1]]
    return next(([key, head] for head in _HEADS if key.endswith(head)), [])
