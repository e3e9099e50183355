"""Finds labels in a line: at each word, the longest phrase that the vocabulary knows."""

import re
from enum import Enum, auto
from itertools import product

from msgspec import Struct

from dedup_assets.invoices.invoice import InvoiceKind
from dedup_assets.invoices.kinds import RECEIPTS, TITLES
from dedup_assets.invoices.page import vocabulary as words
from dedup_assets.invoices.spelling import fold, with_letters

_WORD = re.compile(r"(?<![^\W\d])(?>[^\W\d_]+)(?!_+[^\W_])|[#№]")
_WORD_BEFORE = re.compile(r"(?<![\w/-])([^\W\d_]+)\.?[ '/-]{0,2}$")
_COMPOUND = re.compile(r"\w{3,}(?<!be)(?<!um)(?<!ver)(?<!an)(rechnung|factuur|faktura)$")
_MAX_WORDS = 6


class Meaning(Enum):
    TITLE = auto()
    NUMBER = auto()
    """It names its document, as `Invoice no.` does."""
    BARE_NUMBER = auto()
    ISSUE_DATE = auto()
    DATE = auto()
    SALE_DATE = auto()
    OTHER_DATE = auto()
    SELLER = auto()
    PAYEE = auto()
    BUYER = auto()
    CONSIGNEE = auto()
    NAME = auto()
    ACCOUNT = auto()
    ORDER = auto()
    CURRENCY = auto()


PARTIES = Meaning.SELLER, Meaning.BUYER, Meaning.CONSIGNEE
_LISTED = [meaning for meaning in Meaning if hasattr(words, meaning.name)]


class Sense(Struct, frozen=True):
    meaning: Meaning
    kind: InvoiceKind | None = None
    """The kind of document that the label names, if it names one."""
    receipt: bool = False


class Label(Struct, frozen=True):
    meaning: Meaning
    kind: InvoiceKind | None
    receipt: bool
    start: int
    end: int
    after: str
    """The word that stands right before it and may change its meaning, as `warranty` does to `date`."""


def key_of(phrase: str) -> str:
    """OCR mixes up `i` and `l`, and no two labels differ by that alone."""
    return "".join("no" if word in "#№" else word for word in _WORD.findall(fold(phrase))).replace("l", "i")


def _keys(phrases: str) -> list[str]:
    return [key_of(phrase) for phrase in phrases.split(",")]


def _lexicon() -> dict[str, Sense]:
    """Labels for number and date are built from each title, in either order: `Invoice no.`, `N° de facture`."""
    receipts = set(_keys(RECEIPTS))
    titles = {key: kind for kind, phrases in TITLES.items() for key in _keys(phrases)}
    named = dict.fromkeys(_keys(words.DOCUMENTS)) | dict.fromkeys(_keys(words.OTHER_TITLES), InvoiceKind.INVOICE)
    joiners = _keys(words.JOINERS)
    lexicon: dict[str, Sense] = {}
    for meaning, nouns in (Meaning.NUMBER, _keys(words.NUMBER_WORDS)), (Meaning.ISSUE_DATE, _keys(words.DATE_WORDS)):
        leading = [noun + joiner for noun, joiner in product(nouns, joiners)]
        trailing = [link + noun for link, noun in product(("", "s"), nouns)]
        for title, kind in (named | titles).items():
            phrases = [each + title for each in leading] + [title + each for each in trailing]
            lexicon |= dict.fromkeys(
                (p for p in phrases if len(p) > 4 or p.endswith("nr")), Sense(meaning, kind, title in receipts)
            )
    lexicon |= dict.fromkeys(_keys(words.NUMBER_WORDS), Sense(Meaning.BARE_NUMBER))
    lexicon |= dict.fromkeys(_keys(words.TILL_NUMBER), Sense(Meaning.NUMBER, receipt=True))
    for meaning in _LISTED:
        lexicon |= dict.fromkeys(_keys(getattr(words, meaning.name)), Sense(meaning))
    return lexicon | {key: Sense(Meaning.TITLE, kind, key in receipts) for key, kind in titles.items()}


_LEXICON = _lexicon()
NEUTRAL = frozenset(words.NEUTRAL.split())
QUOTING = frozenset(words.QUOTING.split())


def find_labels(folded: str, ocr: bool) -> list[Label]:
    text = with_letters(folded) if ocr else folded
    found = list(_WORD.finditer(text))
    keys = [_word_key(word[0]) for word in found]
    labels, at = [], 0
    while at < len(found):
        sense, length = _longest(text, found[at : at + _MAX_WORDS], keys[at : at + _MAX_WORDS])
        if sense:
            start, end = found[at].start(), found[at + length - 1].end()
            before = _WORD_BEFORE.search(text[max(start - 40, 0) : start])
            labels.append(Label(sense.meaning, sense.kind, sense.receipt, start, end, before[1] if before else ""))
        at += length
    return labels


def _word_key(word: str) -> str:
    key = "no" if word in "#№" else word.replace("l", "i")
    compound = key not in _LEXICON and len(word) < 40 and _COMPOUND.match(word)
    return compound[1] if compound else key


def _longest(text: str, found: list[re.Match[str]], keys: list[str]) -> tuple[Sense | None, int]:
    best: tuple[Sense | None, int] = None, 1
    phrase = ""
    for count, (word, key) in enumerate(zip(found, keys, strict=True)):
        if count and text[found[count - 1].end() : word.start()].strip(" .-/'°&("):
            break
        phrase += key
        # In `Invoice INV-7` and `Invoice NO2026`, the last word is the start of the number.
        starts_value = count and re.match(r"[-/_]?\d", text[word.end() : word.end() + 2]) and key not in ("no", "nr")
        if phrase in _LEXICON and not (starts_value and _LEXICON[phrase].meaning is Meaning.NUMBER and len(key) < 4):
            best = _LEXICON[phrase], count + 1
    return best
